import csv
import json
import os
import shutil

import pytest
from courses import answer, auto_scores, essay, graded, hand_in, make_course, run, write_notebook
from nbgrader.api import Gradebook

from grader.course.config import Course
from grader.errors import GraderError
from grader.grading.batch import grade_class
from grader.release.build import release

SQUARE = answer("q", "def square(x):\n    return x * x")
WHY = essay("why", 3, "Because.")
CELLS = [SQUARE, graded("small", 1, "assert square(2) == 4"), WHY]
DOUBLE = "def square(x):\n    return 2 * x"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("template"), CELLS)
    (root / "source/hw/data.txt").write_text("1")
    release(Course.load(root), "hw")
    hand_in(root, "right", {"q": SQUARE["source"], "why": "My reason."})
    hand_in(root, "lucky", {"q": DOUBLE})
    grade(root)
    with book(root) as gradebook:
        mark = gradebook.find_grade("why", "hw", "hw", "right")
        mark.manual_score, mark.needs_manual_grade = 2.5, False
        gradebook.find_comment("why", "hw", "hw", "right").manual_comment = "Good."
        gradebook.db.commit()
    return root


@pytest.fixture
def root(template, tmp_path):
    return shutil.copytree(template, tmp_path / "my course")


def book(root):
    return Gradebook(f"sqlite:///{root}/gradebook.db", "test")


def grade(root):
    return grade_class(Course.load(root), "hw")


def release_again(root, cells, force=False):
    write_notebook(root / "source/hw/hw.ipynb", cells)
    release(Course.load(root), "hw", force)


def marking(root):
    with book(root) as gradebook:
        mark = gradebook.find_grade("why", "hw", "hw", "right")
        comment = gradebook.find_comment("why", "hw", "hw", "right").comment
        return mark.score, comment, mark.needs_manual_grade


def test_nbgrader_exports_what_was_graded(root):
    run(root, "nbgrader", "export")
    with (root / "grades.csv").open() as file:
        rows = {row["student_id"]: (row["score"], row["max_score"]) for row in csv.DictReader(file)}
    assert rows == {"right": ("3.5", "4.0"), "lucky": ("1.0", "4.0")}


def test_only_a_changed_submission_is_run_again(root):
    assert grade(root).graded == []
    hand_in(root, "lucky", {"q": "square = None"})
    batch = grade(root)
    assert (batch.graded, batch.unchanged, batch.moved) == (["lucky"], ["right"], {"lucky": (1, 0)})


def test_an_unreleased_edit_of_the_source_changes_nothing(root):
    write_notebook(root / "source/hw/hw.ipynb", [SQUARE, graded("small", 9, "assert False")])
    (root / "source/hw/data.txt").write_text("2")
    assert grade(root).graded == []


def test_new_data_regrades_everyone(root):
    (root / "source/hw/data.txt").write_text("2")
    release_again(root, CELLS)
    assert grade(root).graded == ["lucky", "right"]


def test_a_new_library_version_regrades_everyone(root, tmp_path):
    def graded_now():
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        return json.loads(run(root, "grader", "grade", "hw", "--json", env=environment))["graded"]

    assert graded_now() == []
    (tmp_path / "site/numpy-99.0.dist-info").mkdir(parents=True)
    assert graded_now() == ["lucky", "right"]


def test_tests_can_be_added_removed_and_reweighted_under_marks(root):
    large = graded("large", 4, "assert square(5) == 25")
    release_again(root, [SQUARE, graded("small", 2, "assert square(2) == 4"), large, WHY])
    assert "lucky: 1 → 2\n  right: 1 → 6" in run(root, "grader", "grade", "hw")
    release_again(root, [SQUARE, large, WHY])
    grade(root)
    expected = {"right": {"large": 4, "why": None}, "lucky": {"large": 0, "why": 0}}
    assert auto_scores(root) == expected
    assert marking(root) == (2.5, "Good.", False)


def test_a_mark_is_kept_and_flagged_when_its_answer_changes(root):
    hand_in(root, "right", {"q": DOUBLE, "why": "My reason."})
    grade(root)
    assert marking(root) == (2.5, "Good.", False)
    hand_in(root, "right", {"q": DOUBLE, "why": "Another reason."})
    grade(root)
    assert marking(root) == (2.5, "Good.", True)


def test_a_release_that_would_drop_marks_is_refused(root):
    with pytest.raises(GraderError, match="why is gone"):
        release_again(root, CELLS[:2])
    assert marking(root) == (2.5, "Good.", False)


def test_a_lost_autograded_folder_is_made_again(root):
    shutil.rmtree(root / "autograded/right")
    assert "right" in grade(root).graded


def test_a_later_release_by_stock_nbgrader_wins_over_the_snapshot(root):
    write_notebook(
        root / "source/hw/hw.ipynb", [SQUARE, graded("small", 1, "assert square(3) == 9"), WHY]
    )
    run(root, "nbgrader", "generate_assignment", "hw", "--force")
    assert grade(root).moved == {"lucky": (1, 0)}


def test_a_course_that_needs_outside_data_is_refused_and_not_given_zeros(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/number.txt").write_text("3")
    load = "import os\nnumber = int(open(os.environ['DATA'] + '/number.txt').read())"
    config = f"c.Grader.environment = {{'DATA': {str(tmp_path / 'outside')!r}}}\n"
    root = make_course(tmp_path / "c", [answer("q", load), graded("t", 1, "assert number")], config)
    release(Course.load(root), "hw", force=True)
    hand_in(root, "right", {"q": load})
    with pytest.raises(GraderError, match="itself fails in the sandbox: PermissionError"):
        grade(root)
    assert auto_scores(root) == {}
    with (root / "nbgrader_config.py").open("a") as file:
        file.write("c.Grader.readable = ['../outside']")
    grade(root)
    assert auto_scores(root) == {"right": {"t": 1}}
