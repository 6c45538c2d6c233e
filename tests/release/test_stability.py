"""A release keeps its seed, and drops the cases on which right answers may differ."""

import pytest
from courses import answer, grade_answers, graded, make_course

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.errors import GraderError
from grader.grading.pipeline import open_pipeline
from grader.release.build import release
from grader.release.seeds import seed_for


def course_with(root, solution, inputs, config="c.Grader.seed = 'test'", known=""):
    test = f"""
        from grader import call, check, expect
        import numpy as np
        ### BEGIN HIDDEN TESTS
        @check("Any", cases=40)
        def _(draw):
            expect(call(f, {inputs})).equal()
        ### END HIDDEN TESTS
    """
    code = f"def f(x):\n    ### BEGIN SOLUTION\n    {solution}\n    ### END SOLUTION"
    make_course(root, [answer("f", code), graded("tests", 1, test)], config)
    (root / "source" / "hw.answers.py").write_text(known)
    return Course.load(root)


def test_cases_decided_by_rounding_or_by_a_tie_rule_are_dropped_and_reported(tmp_path):
    last_of_ties = "def f(x):\n    gaps = x[1:] - x[:-1]\n    return int(gaps[1] >= gaps[0])"
    inputs = (
        "np.array([draw.number(0.1, 0.1), draw.number(0.2, 0.2), draw.number(0.3, 0.3)])"
        " if draw.choice([1, 0, 0, 0, 0]) else draw.rng.permutation(9)[:3]"
    )
    solution, known = "return (x[1:] - x[:-1]).argmax()", f"# %% right f\n{last_of_ties}"
    course = course_with(tmp_path, solution, inputs, known=known)
    notes = release(course, "hw")

    assert len(notes) == 1
    assert "cases of 'Any' in tests were dropped: the result jumps with rounding" in notes[0]
    assert "the right answer at hw.answers.py:1 differs" in notes[0]
    rounded = "def f(x):\n    return (x[1:] - x[:-1] + [0, 1e-9]).argmax()"
    with open_pipeline(course, released(course, "hw"), sandbox="if available") as pipeline:
        assert grade_answers(pipeline, {"f": rounded}).result.earned == 1
        assert grade_answers(pipeline, {"f": "def f(x): return 0"}).result.earned == 0


@pytest.mark.parametrize(
    ("solution", "said"),
    [
        ("import random; return random.random()", "40 of the 40 cases of 'Any' in tests were"),
        ("return 1 // x", r"'Any' fails on f\(0\) with ZeroDivisionError"),
    ],
)
def test_a_release_is_refused_if_the_solution_is_unsteady_or_fails(tmp_path, solution, said):
    with pytest.raises(GraderError, match=said):
        release(course_with(tmp_path, solution, "draw.integer(-500, 500)"), "hw")


def test_the_seed_is_random_at_first_and_then_kept_until_the_course_sets_one(tmp_path):
    course = course_with(tmp_path, "return x + 1", "draw.integer(0, 500)", config="")
    assert seed_for(course, "hw") != seed_for(course, "hw")
    release(course, "hw")
    kept = released(course, "hw").pools.seed
    assert seed_for(course, "hw") == kept

    course = course_with(tmp_path, "return x + 1", "draw.integer(0, 500)", "c.Grader.seed = '2031'")
    assert seed_for(course, "hw") == seed_for(course, "hw") != kept
    assert seed_for(course, "hw") != seed_for(course, "other")
