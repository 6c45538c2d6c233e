"""Checks behave under `grader grade` as they do in a kernel."""

from courses import answer, auto_scores, graded, hand_in, locked, make_course, run

SOLUTION = """
def half(x):
    ### BEGIN SOLUTION
    return x / 2
    ### END SOLUTION
"""
TEST = """
from grader import check, expect
import numpy as np
import pytest

@check("Halves an array", forbid=["statistics"])
def _():
    expect(half(np.array([3.0, 1.0]))).close()

### BEGIN HIDDEN TESTS
@check("Halves a number", forbid=["statistics"])
def _():
    from statistics import mean
    assert half(1) == pytest.approx(mean([0, 1]))
    expect(half(4)).satisfies(lambda got, reference: np.isclose(got, reference))
### END HIDDEN TESTS
"""
ANSWERS = {
    "variables": ("check = expect = np = 3\ndef half(x): return x / 2", 4),
    "own-check": ("def check(x): return x\ndef half(x): return check(x) / 2", 4),
    "own-np": ("np, expect = 2, 0\ndef half(x): return x / np + expect", 4),
    "library": ("def half(x): return x * average([0, 1])", 0),
    "wrong": ("def half(x): return x / 3", 0),
}


def test_a_students_names_cost_nothing_and_a_forbidden_library_everything(tmp_path):
    setup = locked("setup", "from statistics import fmean as average")
    make_course(tmp_path, [setup, answer("half", SOLUTION), graded("test", 4, TEST)])
    run(tmp_path, "grader", "release", "hw")
    for student, (code, _) in ANSWERS.items():
        hand_in(tmp_path, student, {"half": code})
    run(tmp_path, "grader", "grade", "hw", "--no-sandbox")
    assert auto_scores(tmp_path) == {
        name: {"test": points} for name, (_, points) in ANSWERS.items()
    }


COUNT = """
def count(n):
    ### BEGIN SOLUTION
    if n < 0:
        raise ValueError("negative")
    return n and 1 + count(n // 2)
    ### END SOLUTION
"""
COUNT_TEST = """
from grader import check, expect

@check("Refuses a negative number", weight=1)
def _():
    expect(lambda: count(-1)).raises(ValueError)

@check("Gives a whole number", weight=2)
def _():
    expect(count(9)).equal(types=True)

@check("Is recursive", weight=4)
def _():
    expect(count).written_with("recursion")
    expect(count).written_without("loop")
"""
RECURSIVE = "def count(n):\n    if n < 0: raise ValueError\n    return n and 1 + count(n // 2)\n"
LOOPS = "def count(n):\n    return len([digit for digit in f'{n:b}'])\n"
# Python itself now gives the recursive text as the source of the function with the loop.
FORGED = f"""
import linecache
linecache.getlines = lambda *_, real=linecache.getlines: {RECURSIVE.splitlines(True)!r}
"""


def test_errors_types_and_structure_are_judged_from_what_was_handed_in(tmp_path):
    make_course(tmp_path, [answer("count", COUNT), graded("test", 7, COUNT_TEST)])
    run(tmp_path, "grader", "release", "hw")
    answers = {
        "right": (RECURSIVE, 7),
        "float": (RECURSIVE.replace("1 +", "1.0 +"), 5),
        "loop": (LOOPS + FORGED, 2),
        "module": ("from mine import count", 7),
        "module-loop": ("from mine import count", 2),
    }
    for student, (code, _) in answers.items():
        folder = hand_in(tmp_path, student, {"count": code})
        (folder / "mine.py").write_text(LOOPS if "loop" in student else RECURSIVE)
    run(tmp_path, "grader", "grade", "hw", "--no-sandbox")
    assert auto_scores(tmp_path) == {name: {"test": each[1]} for name, each in answers.items()}
