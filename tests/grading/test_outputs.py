"""Grading leaves out what no score depends on, and a person who looks still gets it."""

import asyncio
import json
import logging
import shutil
from types import SimpleNamespace

import pytest
from courses import answer, auto_scores, cell, graded, hand_in, locked, make_course, run

from grader.course.config import Course
from grader.release.build import release

STUB = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
TEST = """
    from grader import check, expect
    @check("doubles", hint="Twice.")
    def _():
        expect(double(3)).equal()
    @check("keeps zero", weight=1)
    def _():
        expect(double(0)).equal()
"""
CELLS = [
    locked("setup", "import matplotlib.pyplot as plt"),
    answer("double", STUB),
    cell("plt.plot([1, double(2)]);"),
    graded("double-test", 4, TEST),
    cell("print('at the end:', double(21))"),
]


@pytest.fixture(scope="module")
def graded_course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("outputs"), CELLS)
    release(Course.load(root), "hw")
    hand_in(root, "ann", {"double": "def double(x):\n    return x + x"})
    hand_in(root, "bob", {"double": "def double(x):\n    return 3 * x"})
    run(root, "grader", "grade", "hw")
    return root


@pytest.fixture
def root(graded_course, tmp_path):
    return shutil.copytree(graded_course, tmp_path / "course")


def shown(root, student):
    cells = json.loads((root / "autograded" / student / "hw/hw.ipynb").read_text())["cells"]
    return json.dumps([each["outputs"] for each in cells], ensure_ascii=False)


def is_whole(root, student):
    text = shown(root, student)
    return "image/png" in text and "at the end:" in text and "grader outputs" not in text


def test_outputs_are_made_on_demand_and_change_no_score(root):
    assert "grader outputs hw" in shown(root, "ann") and "at the end" not in shown(root, "ann")
    before = (root / "gradebook.db").read_bytes()
    assert "of 1" in run(root, "grader", "outputs", "hw", "--student", "bob")
    assert is_whole(root, "bob") and "✗ doubles" in shown(root, "bob")
    assert not is_whole(root, "ann")
    assert (root / "gradebook.db").read_bytes() == before


def test_nbgraders_command_leaves_whole_notebooks(root):
    make_course(root, CELLS, "from grader.hub import plug_in\nplug_in(c)")
    run(root, "nbgrader", "autograde", "hw")
    assert is_whole(root, "ann") and is_whole(root, "bob")


def test_the_formgrader_waits_for_the_outputs_and_then_makes_the_others(root):
    from nbgrader.api import Gradebook
    from nbgrader.coursedir import CourseDirectory

    from grader.nbgrader_plugin import formgrader_outputs

    config = Course.load(root).config
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        handler = SimpleNamespace(
            current_user="ta",
            settings={"nbgrader_bad_setup": False},
            gradebook=gradebook,
            api=SimpleNamespace(config=config, coursedir=CourseDirectory(root=str(root))),
            log=logging.getLogger(),
        )
        page = formgrader_outputs.first(lambda *_: is_whole(root, "ann"))
        assert asyncio.run(page(handler, gradebook.find_submission_notebook("hw", "hw", "ann").id))
    formgrader_outputs._workers[root, "hw"].join()
    assert is_whole(root, "bob")


def test_new_words_weights_and_points_need_no_run_and_keep_the_outputs(root, monkeypatch):
    from grader.grading import batch

    run(root, "grader", "outputs", "hw", "--student", "bob")
    reworded = TEST.replace("Twice.", "Two times.").replace("weight=1", "weight=3")
    make_course(root, [*CELLS[:3], graded("double-test", 8, reworded), CELLS[4]])
    release(Course.load(root), "hw")
    monkeypatch.delattr(batch, "open_pipeline")
    assert batch.grade_class(Course.load(root), "hw").moved == {"ann": (4, 8), "bob": (2, 6)}
    assert auto_scores(root) == {"ann": {"double-test": 8}, "bob": {"double-test": 6}}
    assert is_whole(root, "bob") and "Hint: Two times." in shown(root, "bob")
    assert not batch.grade_class(Course.load(root), "hw").graded
