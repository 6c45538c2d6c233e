"""Marks stay tied to their answers, holds keep a grade back, and the log has every change."""

import json
import shutil
from pathlib import Path

import pytest
from courses import answer, essay, graded, hand_in, make_course, run, text, write_notebook
from lms.downloads import exported, grader, mark
from nbgrader.api import Base, Gradebook

from grader.gradebook import schema

DOUBLE = answer("double", "def double(x):\n    return 2 * x")
STRICT = graded("t", 2, "assert type(double(3)) is int")
QUESTION = text("Explain why doubling an odd number gives an even one.")
CELLS = [DOUBLE, STRICT, QUESTION, essay("why", 8, "Because.")]
FLOAT = "def double(x):\n    return 2.0 * x"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Ann fails the test, for which a TA gave her 1.5, and has 7 for her written answer."""
    root = make_course(tmp_path_factory.mktemp("marks"), CELLS)
    run(root, "grader", "release", "hw")
    hand_in(root, "ann", {"double": FLOAT, "why": "Mine."})
    run(root, "grader", "grade", "hw")
    run(root, "grader", "mark", "hw", "ann", "t", "1,5", "--comment", "Nearly.")
    run(root, "grader", "mark", "hw", "ann", "why", 7)
    return root


@pytest.fixture(autouse=True)
def root(template, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "What is 100%41?" / "course"))
    return Path.cwd()


def state(student="ann"):
    row = exported("hw")[student]
    return row["status"], row["total"]


def release_and_grade(cells, *options, status=0):
    write_notebook(Path("source/hw/hw.ipynb"), cells)
    said = grader("release", "hw", *options, status=status)
    grader("grade", "hw")
    return said


def test_reading_never_writes(root):
    mark("ann", "why", 6)
    before = Path("gradebook.db").read_bytes()
    assert state() == ("graded", "7.5")
    for command in (["status"], ["feedback", "hw"], ["report", "hw"], ["log"], ["policy", "hw"]):
        grader(*command)
    assert Path("gradebook.db").read_bytes() == before
    assert [path.name for path in root.parents[1].iterdir()] == [root.parent.name]


def test_a_mark_goes_back_when_its_answer_changes_and_returns_with_it(root):
    mark("ann", "why", 6)
    hand_in(root, "ann", {"double": FLOAT, "why": "Better."})
    assert state() == ("not graded", "")
    assert "Run `grader grade hw` first" in grader("mark", "hw", "ann", "why", 8, status=1)
    grader("grade", "hw")
    assert state() == ("awaiting marking", "")
    hand_in(root, "ann", {"double": FLOAT, "why": "Mine."})
    grader("grade", "hw")
    assert state() == ("graded", "7.5")
    log = grader("log", "hw", "--student", "ann")
    assert "nbgrader  hw ann why mark: 7 → 6\n" in log
    assert "why mark: 6 → 6 (to be marked again)" in log


def test_a_mark_goes_back_when_its_points_change():
    release_and_grade([*CELLS[:3], essay("why", 3, "Because.")])
    assert state() == ("awaiting marking", "")
    assert "worth 3" in grader("mark", "hw", "ann", "why", 7, status=1)
    grader("mark", "hw", "ann", "why", 3, "--extra", 1)
    assert state() == ("graded", "5.5")


def test_marks_and_comments_follow_renamed_cells_and_notebooks():
    renamed = [DOUBLE, graded("t2", 2, STRICT["source"]), QUESTION, essay("reason", 8, "So.")]
    release_and_grade(renamed)
    assert state()[1] == "8.5"
    Path("source/hw/hw.ipynb").rename("source/hw/sheet.ipynb")
    grader("release", "hw")
    grader("grade", "hw")
    assert state()[1] == "8.5"
    grader("feedback", "hw")
    assert "Nearly." in Path("feedback/ann/hw/sheet.html").read_text()


def test_a_mark_does_not_follow_to_another_question_and_stays_in_the_log():
    other = [DOUBLE, STRICT, text("What does the word integer mean?"), essay("what", 8, "Whole.")]
    assert "why is gone" in release_and_grade(other, status=1)
    assert state() == ("graded", "8.5")
    release_and_grade(other, "--force")
    assert "why mark: 7 → none" in grader("log")


@pytest.mark.parametrize(("choice", "total"), [("mark", "8.5"), ("automatic", "9")])
def test_an_override_below_a_newer_automatic_score_is_held(choice, total):
    release_and_grade([DOUBLE, graded("t", 2, "assert double(3) == 6"), *CELLS[2:]])
    assert state() == ("held", "")
    assert f"for {total} points: grader settle hw ann {choice}" in grader("status")
    [hold] = json.loads(grader("status", "--json"))["assignments"][0]["holds"]["ann"]
    assert hold["choices"] == {"mark": 8.5, "automatic": 9}
    assert "automatic, mark" in grader("settle", "hw", "ann", "keep", status=1)
    grader("settle", "hw", "ann", choice)
    grader("grade", "hw", "--force")
    assert state()[1] == total


def test_a_deliberate_deduction_is_no_hold(root):
    hand_in(root, "bob", {"double": DOUBLE["source"]})
    grader("grade", "hw")
    mark("bob", "t", 1)
    grader("grade", "hw", "--force")
    assert state("bob") == ("graded", "1")


@pytest.mark.parametrize(
    ("choice", "then"), [("keep", ("graded", "8.5")), ("missing", ("missing", ""))]
)
def test_work_whose_folder_is_gone_is_held(choice, then):
    shutil.move("submitted/ann/hw", "elsewhere")
    assert state() == ("held", "")
    assert exported()["ann"]["total"] == ""
    grader("settle", "hw", "*", choice)
    assert state() == then
    shutil.move("elsewhere", "submitted/ann/hw")
    grader("grade", "hw")
    assert state() == ("graded", "8.5")


def test_unreadable_and_missing_work_can_be_scored_by_hand(root):
    (hand_in(root, "cut", {}) / "hw.ipynb").write_text("{")
    Path("roster.csv").write_text("id\nsick\n")
    grader("collect", "hw", "--roster", "roster.csv")
    grader("grade", "hw")
    assert [state("cut"), state("sick")] == [("unreadable", ""), ("missing", "")]
    assert "from 0 to 10" in grader("mark", "hw", "sick", "--total", 11, status=1)
    for student in ("cut", "sick"):
        grader("mark", "hw", student, "--total", 7)
    release_and_grade([*CELLS, answer("more", "x = 1")])
    assert [state("cut"), state("sick")] == [("graded", "7")] * 2
    with Gradebook("sqlite:///gradebook.db", "test") as gradebook:
        assert gradebook.find_submission("hw", "sick").score == pytest.approx(7)
    hand_in(root, "sick", {"double": FLOAT, "why": "Late."})
    (root / "submitted/cut/hw/hw.ipynb").write_text("{{")
    grader("grade", "hw")
    assert [state("cut"), state("sick")] == [("unreadable", ""), ("awaiting marking", "")]


def test_an_assignment_stays_in_the_course_export_without_its_folders():
    shutil.rmtree("release")
    shutil.rmtree("source")
    assert exported()["ann"]["total"] == "8.5"


def test_a_gradebook_from_before_the_last_release_gives_no_grades():
    shutil.copy("gradebook.db", "backup")
    release_and_grade([DOUBLE, graded("t", 2, "assert double(3) == 6"), *CELLS[2:]])
    shutil.copy("backup", "gradebook.db")
    assert "different releases" in grader("export", "--out", "grades.csv", status=1)
    Path(".grader/hw/snapshot").unlink()
    assert "different releases" in grader("export", "--out", "grades.csv", status=1)


def test_nbgrader_finds_the_gradebook_in_a_path_with_a_question_mark(root):
    with Path("nbgrader_config.py").open("a") as config:
        config.write("import grader.hub\ngrader.hub.plug_in(c)\n")
    run(root, "nbgrader", "export")
    assert ",8.5," in Path("grades.csv").read_text()


@pytest.mark.slow
def test_what_stock_nbgrader_graded_is_final_until_it_changes(tmp_path, monkeypatch):
    root = make_course(tmp_path / "stock", CELLS)
    monkeypatch.chdir(root)
    run(root, "nbgrader", "generate_assignment", "hw")
    for student in ("ann", "bob"):
        hand_in(root, student, {"double": DOUBLE["source"], "why": "Mine."})
    run(root, "nbgrader", "autograde", "hw")
    for student in ("ann", "bob"):
        mark(student, "why", 5)
    hand_in(root, "bob", {"double": DOUBLE["source"], "why": "Another."})
    assert [state("ann"), state("bob")] == [("graded", "7"), ("not graded", "")]
    grader("grade", "hw")
    assert [state("ann"), state("bob")] == [("graded", "7"), ("awaiting marking", "")]


def test_our_view_of_nbgrader_s_tables_is_true():
    for name, table in schema.NBGRADER.tables.items():
        assert {*table.c.keys()} == {*Base.metadata.tables[name].c.keys()}
