"""Work with full marks that differs from the solution is found by varying the tests' inputs."""

import html
import json
import re

import numpy as np
import pytest
from courses import answer, auto_scores, graded, hand_in, make_course, need, run

from grader.audit.run import audit
from grader.audit.variations import class_search
from grader.audit.variations.changes import variations
from grader.audit.variations.class_search import ClassSearch
from grader.audit.variations.domain import Domain
from grader.course.config import Course
from grader.engine.sandbox import confinement
from grader.grading.batch import grade_class
from grader.record.grades import read_grades
from grader.release.build import release
from grader.reports.class_report.staff_page import write_report


def function(head, body):
    return f"def {head}:\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"


CELLS = [
    answer("centre", function("centre(xs)", "return [x - sum(xs) / len(xs) for x in xs]")),
    graded("centre-tests", 1, "assert centre([5, 1, 3]) == [2, -2, 0]"),
    answer("top", function("top(xs)", "return max(centre(xs))")),
    graded("top-tests", 1, "assert top([5, 1, 3]) == 2\nassert top([4, 8]) == 2"),
    answer("mode", function("mode(xs)", "return max(xs, key=xs.count)")),
    graded("mode-tests", 1, "assert mode([4, 2, 2, 7, 9]) == 2"),
]
RIGHT = {
    "centre": "def centre(xs):\n    mean = sum(xs) / len(xs)\n    return [x - mean for x in xs]",
    "top": "def top(xs):\n    return sorted(centre(xs))[-1]",
    "mode": "def mode(xs):\n    return max(sorted(xs), key=xs.count)",
}
CLASS = {
    "right": {},
    "floor": {"centre": RIGHT["centre"].replace("/", "//")},
    "floor-too": {"centre": "centre = lambda xs: [x - int(sum(xs) / len(xs)) for x in xs]"},
    "in-place": {"mode": "def mode(xs):\n    xs.sort()\n    return max(xs, key=xs.count)"},
    "docked": {"centre": "centre = lambda xs: xs"},
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    need(not confinement.unavailable(), "needs the sandbox")
    course = Course.load(make_course(tmp_path_factory.mktemp("plain"), CELLS))
    release(course, "hw")
    for student, answers in CLASS.items():
        hand_in(course.root, student, RIGHT | answers)
    grade_class(course, "hw")
    return course


def search(course, seconds=600):
    grades = list(read_grades(course, "hw"))
    found = ClassSearch(course, grades[0].assignment)
    for grade in grades:
        found.add(grade)
    return found.findings(seconds)


def test_plain_course_gets_groups_with_an_input_and_nothing_else_changes(course, monkeypatch):
    scores = auto_scores(course.root)
    assert (search(course, 0).tried, search(course, 0).answers) == (0, 13)
    found = search(course)
    # Neither another way with ties, nor a right answer that builds on a wrong one, is listed.
    assert [(spot.exercise.label, spot.authors) for spot in found.spots] == [
        ("centre", ["floor", "floor-too"]),
        ("mode", ["in-place"]),
    ]
    assert found.spots[1].summary == "changes its arguments"
    assert (found.tried, auto_scores(course.root)) == (13, scores)
    monkeypatch.delattr(class_search, "open_lab")
    assert search(course) == found
    assert found.spots[0].check in html.unescape(write_report(course, "hw").read_text())


def test_pasted_test_catches_the_group_and_spares_right_work(course):
    check = search(course).spots[0].check
    exec(f"{RIGHT['centre']}\n{check}", {})
    with pytest.raises(AssertionError):
        exec(f"{CLASS['floor']['centre']}\n{check}", {})


@pytest.mark.slow
def test_audit_lists_the_work_until_the_source_tests_for_it(course):
    printed = run(course.root, "grader", "audit")
    assert "? centre has full marks, yet differs with" in printed
    assert "2 handed in: floor, floor-too" in printed
    path = course.root / "source/hw/hw.ipynb"
    notebook = json.loads(path.read_text())
    check = re.search(r"(?s)floor-too.*?put this in centre-tests:\n(.*?)\n\n", printed)[1]
    notebook["cells"][1]["source"] += f"\n{check}"
    path.write_text(json.dumps(notebook))
    assert [spot.authors for spot in audit(course, "hw").weak_spots] == [["in-place"]]


def test_surviving_mutant_comes_with_an_input_that_shows_it(tmp_path):
    tests = "from grader import check, expect\n@check('a')\ndef _():\n    expect(half(4)).close()"
    cells = [answer("half", function("half(n)", "return n / 2")), graded("tests", 1, tests)]
    findings = audit(Course.load(make_course(tmp_path, cells)), "hw").findings
    spot = next(each.spot for each in findings if each.survivor and "//" in each.survivor.code)
    assert int(re.fullmatch(r"half\((\d+)\)", spot.call)[1]) % 2
    assert "expect(call(half, " in spot.check


def test_variations_stay_within_what_every_test_call_has():
    calls = [
        {"p": np.linspace(0.1, 0.9, n), "y": np.arange(n) % 2, "k": k} for n, k in ((6, 5), (9, 2))
    ]
    domain, rng = Domain(calls), np.random.RandomState(0)
    made = [varied for call in calls for _, varied in variations(call, calls, domain, rng)]
    kept = [varied for varied in made if domain.admits(varied)]
    assert len(made) > len(kept) > 10
    assert len({len(varied["p"]) for varied in kept}) > 4
    for varied in kept:
        assert 0 < varied["k"] <= len(varied["p"]) == len(varied["y"])
        assert set(varied["y"]) <= {0, 1}
        assert list(varied["p"]) == sorted(varied["p"].clip(0, 1))


def test_text_is_varied_unless_it_names_an_option():
    calls = [{"text": f"a cat {n}", "how": how} for n, how in enumerate(("mean", "max", "min"))]
    domain, rng = Domain(calls, repr(("max", "min"))), np.random.RandomState(0)
    made = [varied for _, varied in variations(calls[0], calls, domain, rng)]
    assert len({varied["text"] for varied in made}) > 5
    assert {varied["how"] for varied in made} == {"mean", "max", "min"}


def test_two_classes_do_not_keep_another_argument_from_having_one_row():
    call = {"y": np.array([0, 1, 1, 0, 1]), "new": np.arange(12.0).reshape(6, 2)}
    assert Domain([call]).admits(call | {"new": call["new"][1:2]})
    pointing = call | {"new": call["new"][:2]}
    assert not Domain([pointing]).admits(call | {"new": call["new"][1:2]})
