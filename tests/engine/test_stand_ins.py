"""The solution's function stands in for the student's, however their own code calls that."""

import pytest
from courses import answer, grade_answers, graded, make_course

from grader.course.config import Course
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source

HEAD = "from grader import check, expect\nimport numpy as np\n"
CELLS = [
    answer("hits", "def hits(labels, wanted):\n    return (labels == wanted).nonzero()[0]"),
    graded(
        "hits-tests",
        1,
        f"{HEAD}@check('hits')\ndef _():\n    expect(hits(np.array([4, 1, 1]), 1)).equal()",
    ),
    answer("last", "def last(labels):\n    return hits(labels, 7)[-1]"),
    graded(
        "last-tests",
        1,
        f"{HEAD}@check('last', uses=['hits'])\ndef _():\n"
        "    expect(last(np.array([7, 2, 7, 3]))).equal()",
    ),
]
OFF_BY_ONE = "def hits(items, goal):\n    return [n for n, x in enumerate(items, 1) if x == goal]"


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    course = Course.load(make_course(tmp_path_factory.mktemp("course"), CELLS))
    with open_pipeline(course, from_source(course, "hw"), sandbox="if available") as pipeline:
        yield pipeline


@pytest.mark.parametrize(
    ("use", "earned"),
    [
        ("hits(list(labels), 7)[-1]", 1),
        ("hits(items=labels, goal=7)[-1]", 1),
        ("hits(labels, 7).pop()", 1),
        ("hits(list(labels), 7).pop(0)", 0),
    ],
    ids=["takes a list", "renamed parameters", "returns a list", "a second slip"],
)
def test_one_slip_costs_once_whatever_the_students_version_takes_or_returns(pipeline, use, earned):
    answers = {"hits": OFF_BY_ONE, "last": f"def last(labels):\n    return {use}"}
    assert [score.earned for score in grade_answers(pipeline, answers).result.scores] == [0, earned]
