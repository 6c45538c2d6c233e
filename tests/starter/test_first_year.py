"""The example for a first programming course, as `grader init` makes it."""

import pytest
from courses import auto_scores, fix_seed, hand_in, run

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.diagnosis.known_answers import read_answers

NAME = "first-year"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("new")
    run(root, "grader", "init", ".", "--example", NAME)
    fix_seed(root)
    run(root, "grader", "release", NAME)
    return root


def test_it_passes_its_audit(root):
    assert "mutants" in run(root, "grader", "audit").lower()


def test_both_styles_earn_everything_and_each_mistake_loses_points(root):
    course = Course.load(root)
    assignment = released(course, NAME)
    known = read_answers(course, assignment)

    def submit(student, answers):
        code = {each.exercise.grade_id: each.code for each in answers}
        folder = hand_in(root, student, {"change": code.pop("change")}, NAME)
        (folder / "till.py").write_text(code.pop("till-py"))
        given = "class OutOfStock(Exception):\n    pass"
        (folder / "shop.py").write_text("\n\n".join([given, *code.values()]))

    right = [each for each in known if each.kind == "right"]
    wrong = [each for each in known if each.kind == "wrong"]
    submit("first", right[::2])
    submit("second", right[1::2])
    for number, mistake in enumerate(wrong):
        submit(f"wrong{number}", [*right[::2], mistake])
    run(root, "grader", "grade", NAME)
    scores = auto_scores(root, NAME)
    points = {cell.grade_id: cell.points for cell in assignment.graded_cells}
    assert scores["first"] == scores["second"] == points
    for number, mistake in enumerate(wrong):
        earned = scores[f"wrong{number}"]
        assert any(earned[test] < points[test] for test in mistake.exercise.tests), mistake.place
