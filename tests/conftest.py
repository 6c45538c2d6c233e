import shutil

import pytest
from courses import answer, essay, graded, make_course, text

from grader.course.config import Course
from grader.release.build import release

CONFIG = """
    c.Deadlines.timezone = "Europe/Berlin"
    c.Deadlines.percent_per_day = 10
"""


def question(number, name, body, points):
    solution = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION"
    test = f"""
        from grader import check, expect
        @check("{name}")
        def _():
            expect({name}(3)).equal()
    """
    return [
        text(f"## {number}. {name.title()}"),
        answer(name, solution),
        graded(f"{name}-tests", points, test),
    ]


@pytest.fixture(scope="session")
def released_course(tmp_path_factory):
    """`hw` is worth 3 + 5 automatic points. `paper` is worth 3 automatic and 7 by hand."""
    root = tmp_path_factory.mktemp("lms")
    double = question(1, "double", "2 * x", 3)
    make_course(root, [*double, *question(2, "square", "x * x", 5)], CONFIG)
    make_course(root, [*double, text("## 2. Why"), essay("why", 7, "So.")], CONFIG, name="paper")
    for name in ("hw", "paper"):
        release(Course.load(root), name)
    return root


@pytest.fixture
def root(released_course, tmp_path, monkeypatch):
    """A fresh copy of the course, which is also the current folder."""
    shutil.copytree(released_course, tmp_path / "course")
    monkeypatch.chdir(tmp_path / "course")
    return tmp_path / "course"
