import shutil

import pytest
from courses import answer, cell, essay, graded, hand_in, locked, make_course, text

from grader.course.config import Course
from grader.grading.batch import grade_class
from grader.release.build import release

MODEL = """
    <!-- BEGIN SOLUTION -->
    Large units swamp the distance.

    **Marking scheme**

    - 2 points: large numbers dominate.
    - 2 points: names the cure (1), with a figure (1).
    <!-- END SOLUTION -->
"""
TESTS = """
    from grader import check, expect
    @check("Squares")
    def _():
        expect(square(3)).equal()
"""
CELLS = [
    text("## 1. Square"),
    answer(
        "square", "def square(x):\n    ### BEGIN SOLUTION\n    return x * x\n    ### END SOLUTION"
    ),
    graded("square-tests", 6, TESTS),
    text("## Units"),
    locked("units", "print('accuracy in micrometres', 0.55)"),
    text("## Timing"),
    cell("print('seconds', 12.25)"),
    text("## 2. Why\nWhy is the accuracy in micrometres so low?"),
    essay("why", 4, MODEL),
]
RIGHT, DOUBLED = "def square(x):\n    return x * x", "def square(x):\n    return x * 2"
CLASS = {
    "ann": (RIGHT, "The large numbers dominate the distance, so we should standardise."),
    "bob": (DOUBLED, "I think that the computer was too slow. It took 12.25 seconds."),
    "cat": (
        DOUBLED.replace("x * 2", "x + x"),
        "The large numbers dominate the distance so we should standardise.",
    ),
    "dan": (
        "def square(x):\n    return -x",
        "<script>document.title = 'ran'</script> ![](http://127.0.0.1:9/x.png) No idea.",
    ),
    "eve": (RIGHT, "YOUR ANSWER HERE"),
}


@pytest.fixture(scope="session")
def graded_course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("marking"), CELLS)
    release(Course.load(root), "hw")
    for student, (code, words) in CLASS.items():
        hand_in(root, student, {"square": code, "why": words})
    grade_class(Course.load(root), "hw")
    return root


@pytest.fixture
def klass(graded_course, tmp_path):
    """A copy of a graded class of five, with a test worth 6 and a written answer worth 4."""
    return shutil.copytree(graded_course, tmp_path / "course")
