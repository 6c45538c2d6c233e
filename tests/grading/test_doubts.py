"""Holds and flags that grading meets."""

import json

import pytest
from courses import answer, essay, graded, make_course

from grader.course.config import Course
from grader.grading.pipeline import open_pipeline
from grader.record.result import Hold, HoldKind
from grader.release.build import from_source
from grader.repair.submission import Submission

SOLUTION = "def f(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
HIDDEN = "assert f(1) == 2\n### BEGIN HIDDEN TESTS\nassert f(77) == 154\n### END HIDDEN TESTS"
CELLS = [
    answer("f", SOLUTION),
    graded("f-test", 2, HIDDEN),
    answer("n", "### BEGIN SOLUTION\nimport money\nn = money.rate() + 5\n### END SOLUTION"),
    graded("n-test", 1, "assert n == 5"),
    essay("why", 1, "Because."),
]
MONEY = b"def rate():\n    return 0\n"
RIGHT = {"f": "def f(x):\n    return x + x", "n": "n = 5", "why": "It doubles."}
WRONG = {"f": "def f(x):\n    return x"}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("course"), CELLS)
    (root / "source/hw/money.py").write_bytes(MONEY)
    return Course.load(root)


@pytest.fixture(scope="module")
def pipeline(course):
    with open_pipeline(course, from_source(course, "hw"), sandbox="if available") as pipeline:
        yield pipeline


@pytest.fixture
def grade(pipeline):
    """Files are given as bytes, or as the answers to put into the release."""

    def saved(answers):
        notebook = pipeline.bench.assignment.answered(answers, solved=False).notebooks["hw"]
        return json.dumps(notebook.as_json()).encode()

    def grade(files, decisions={}):  # noqa: B006
        files = {path: saved(x) if isinstance(x, dict) else x for path, x in files.items()}
        return pipeline.grade(Submission(files), "ann", decisions).result

    return grade


def test_a_copy_that_scores_differently_is_held_and_the_decision_obeyed(grade):
    files = {"hw.ipynb": RIGHT | WRONG, "final.ipynb": RIGHT}
    held = grade(files)
    assert held.holds == (Hold(HoldKind.NOTEBOOK, "hw", {"hw.ipynb": 1, "final.ipynb": 3}),)
    assert "'final.ipynb'" in held.repairs[0]
    decided = grade(files, {(HoldKind.NOTEBOOK, "hw"): "final.ipynb"})
    assert decided.earned == 3
    assert list(decided.holds[0].choices.items()) == [("final.ipynb", 3), ("hw.ipynb", 1)]


def test_a_copy_with_another_written_answer_is_held(grade):
    (hold,) = grade({"hw.ipynb": RIGHT, "copy.ipynb": RIGHT | {"why": "It adds."}}).holds
    assert hold.choices == {"hw.ipynb": 3, "copy.ipynb": 3}


@pytest.mark.parametrize(
    "copy", [{}, {"f": RIGHT["f"]}, RIGHT | {"n": "n = 2 + 3"}, RIGHT | {"why": "It\ndoubles. "}]
)
def test_a_copy_that_changes_no_score_is_not_held(grade, copy):
    assert grade({"hw.ipynb": RIGHT, "copy.ipynb": copy}).holds == ()


def test_an_edited_course_file_that_would_score_more_is_held(grade):
    notebook = RIGHT | {"n": "import money\nn = money.rate()"}
    files = {"hw.ipynb": notebook, "money.py": MONEY.replace(b"0", b"5")}
    assert grade(files).holds == (
        Hold(HoldKind.COURSE_FILE, "money.py", {"course": 2, "student": 3}),
    )
    decided = grade(files, {(HoldKind.COURSE_FILE, "money.py"): "student"})
    assert (decided.earned, list(decided.holds[0].choices)) == (3, ["student", "course"])


def test_an_edited_course_file_that_would_not_help_is_not_held(grade):
    assert grade({"hw.ipynb": RIGHT | WRONG, "money.py": MONEY + b"# mine\n"}).holds == ()


@pytest.mark.parametrize(
    ("answers", "cell"),
    [
        ({"f": "import absent as a\ndef f(x):\n    return a.twice(x)"}, "f-test"),
        ({"f": "def f(x):\n    import absent\n    return absent.twice(x)"}, "f-test"),
        ({"f": "from absent import *\ndef f(x):\n    return twice(x)"}, "f-test"),
        ({"f": "import absent\n" + RIGHT["f"], "n": "absent.start()\nn = 5"}, "n-test"),
        ({"f": "import absent\n" + RIGHT["f"], "n": "n = 0\nn = absent.five()"}, "n-test"),
        (WRONG | {"n": "from absent import five\nn = five()"}, "n-test"),
    ],
)
def test_points_lost_to_a_missing_library_are_held(grade, answers, cell):
    result = grade({"hw.ipynb": RIGHT | answers})
    choices = {"accept": result.earned}
    assert result.holds == (Hold(HoldKind.LIBRARY, "absent", choices, (("hw", cell),)),)


@pytest.mark.parametrize(
    "code",
    [
        "from google.colab import drive\n" + WRONG["f"],
        WRONG["f"] + "\nfrom google.colab import drive\ndrive.mount('/content')",
        "import absent\ndef f(x):\n    return mistyped",
        "import absent\n" + RIGHT["f"],
        "def f(x):\n    __import__(f'input_{x}')",
    ],
)
def test_a_missing_library_that_costs_nothing_is_not_held(grade, code):
    assert grade({"hw.ipynb": RIGHT | {"f": code}}).holds == ()


def test_the_instructors_own_notebook_is_flagged(grade, course):
    (flag,) = grade({"hw.ipynb": (course.root / "source/hw/hw.ipynb").read_bytes()}).flags
    assert "f, f-test, n" in flag


@pytest.mark.parametrize(
    "code", ["def f(x):\n    return 2 * x\nassert f(77) == 154", SOLUTION.replace("2 * x", "x + x")]
)
def test_honest_work_that_resembles_it_is_not(grade, code):
    assert grade({"hw.ipynb": RIGHT | {"f": code}}).flags == ()
