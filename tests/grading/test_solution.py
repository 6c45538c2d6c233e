"""The solution as canary."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from courses import answer, auto_scores, cell, graded, hand_in, locked, make_course, run

from grader.course.config import Course
from grader.errors import GraderError
from grader.grading.batch import grade_class
from grader.record.grades import read_grades
from grader.release.build import release

DOUBLE = answer("f", "def f(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION")
TEST = graded("t", 2, "assert f(2) == 4")
RIGHT = {"f": "def f(x):\n    return x + x"}


def grade(root, **how):
    return grade_class(Course.load(root), "hw", sandbox="if available", **how)


def stock(root, cells, config=""):
    run(make_course(root, cells, config), "nbgrader", "generate_assignment", "hw")
    return root


def course_with_data(tmp_path, test):
    """Its set-up cell reads a file that is outside the course."""
    data = tmp_path / "data" / "n.txt"
    data.parent.mkdir()
    data.write_text("21")
    setup = locked("setup", f"from pathlib import Path\nn = int(Path({str(data)!r}).read_text())")
    config = f"c.Grader.readable = [{str(data.parent)!r}]"
    return make_course(tmp_path / "course", [setup, DOUBLE, graded("t", 2, test)], config), data


@pytest.mark.parametrize("baseline", ["release", "last grading", "none"])
def test_a_batch_in_which_the_solution_does_worse_changes_nothing(tmp_path, baseline):
    root, data = course_with_data(tmp_path, "assert f(n) == 42")
    if baseline == "release":
        release(Course.load(root), "hw")
    else:
        run(root, "nbgrader", "generate_assignment", "hw")
    hand_in(root, "ann", RIGHT)
    grade(root)
    if baseline == "none":
        with closing(sqlite3.connect(root / "gradebook.db")) as database, database:
            database.execute("UPDATE grader_release SET solution_scores = NULL")
    data.write_text("20")
    with pytest.raises(GraderError, match=r"no longer works(?s:.*)t in hw\.ipynb"):
        grade(root, force=True)
    assert auto_scores(root) == {"ann": {"t": 2}}


def test_a_cell_that_starts_to_fail_stops_the_batch_until_it_is_mended(tmp_path):
    root, data = course_with_data(tmp_path, "assert f(2) == 4")
    release(Course.load(root), "hw")
    hand_in(root, "ann", RIGHT)
    data.unlink()
    with pytest.raises(GraderError, match=r"setup in hw\.ipynb: FileNotFoundError"):
        grade(root)
    assert auto_scores(root) == {}
    data.write_text("21")
    assert grade(root).graded == ["ann"]


def test_a_solution_that_always_failed_a_test_is_graded_and_named(tmp_path):
    leftover = answer("g", "import absent_from_here\ng = 1")
    root = stock(tmp_path, [DOUBLE, TEST, leftover, graded("odd", 1, "assert f(1) == 3")])
    hand_in(root, "ann", RIGHT)
    for _ in range(2):
        assert grade(root, force=True).solution_fails == ["odd"]
    assert auto_scores(root) == {"ann": {"t": 2, "odd": 0}}


@pytest.mark.parametrize(
    "cells",
    [
        [answer("f", "### BEGIN SOLUTION\nfrom absent_from_here import f\n### END SOLUTION")],
        [locked("setup", "import sys\nsys.path.append('lib')\nimport absent_from_here"), DOUBLE],
    ],
    ids=["only the solution", "with a search path"],
)
def test_a_library_that_the_course_needs_stops_the_batch(tmp_path, cells):
    root = stock(tmp_path, [*cells, TEST])
    hand_in(root, "ann", RIGHT)
    with pytest.raises(GraderError, match="imports absent_from_here, which is not installed"):
        grade(root)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("lib/shapes.py", "import sys\nsys.path.append('lib')\nfrom shapes import four"),
        ("grader.py", "from grader import four"),
    ],
)
def test_the_courses_own_modules_are_found(tmp_path, path, code):
    module = tmp_path / "source/hw" / path
    module.parent.mkdir(parents=True)
    module.write_text("def four():\n    return 4\n")
    root = stock(tmp_path, [locked("setup", code), DOUBLE, graded("t", 2, "assert f(2) == four()")])
    hand_in(root, "ann", RIGHT)
    grade(root)
    (ann,) = read_grades(Course.load(root), "hw")
    assert (ann.result.earned, ann.result.flags) == (2, ())


def test_what_the_solutions_own_run_does_is_not_flagged(tmp_path):
    setup = cell("get_ipython().set_custom_exc((KeyError,), lambda *a, **k: None)")
    root = make_course(tmp_path, [setup, DOUBLE, TEST])
    release(Course.load(root), "hw")
    hand_in(root, "ann", RIGHT)
    hand_in(root, "eve", {"f": RIGHT["f"] + "\nimport sys\nsys.settrace(lambda *a: None)"})
    grade(root)
    flags = {each.student: each.result.flags for each in read_grades(Course.load(root), "hw")}
    assert flags == {"ann": (), "eve": ("The notebook interfered with the running of tests.",)}


def test_a_courses_own_delimiters_keep_its_tests_hidden(tmp_path):
    config = """
        c.ClearHiddenTests.begin_test_delimeter = "ANFANG"
        c.ClearHiddenTests.end_test_delimeter = "ENDE"
    """
    test = graded("t", 2, "assert f(2) == 4\n# ANFANG\nassert f(9) == 18\n# ENDE")
    root = stock(tmp_path, [DOUBLE, test], config)
    hand_in(root, "ann", RIGHT)
    shutil.rmtree(root / "release")
    grade(root)
    (ann,) = read_grades(Course.load(root), "hw")
    assert ann.result.scores[0].verdicts[0].hidden
