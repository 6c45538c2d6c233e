"""What courses that were written for stock nbgrader bring along."""

import json
import re
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from courses import answer, cell, graded, hand_in, locked, make_course, run, text, write_notebook
from lms.downloads import configure, exported, grader

BODY = "return sum(value * 2 for value in [x]) + 0 * len(str(x))"
DOUBLE = answer("q", f"def double(x):\n    ### BEGIN SOLUTION\n    {BODY}\n    ### END SOLUTION")
CELLS = [DOUBLE, graded("t", 2, "assert double(3) == 6")]
RIGHT = {"q": "def double(x):\n    return x + x"}


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(make_course(tmp_path, CELLS))
    return tmp_path


def source(cells):
    write_notebook(Path("source/hw/hw.ipynb"), cells)


def test_nbgrader_s_settings_are_obeyed_or_named(root):
    Path("own_settings.py").write_text("SECONDS = 1")
    configure("import own_settings\nc.Autograde.Execute.timeout = own_settings.SECONDS")
    configure("c.Execute.extra_arguments = []")
    Path("nbgrader_config.json").write_text(json.dumps({"Autograde": {"create_student": False}}))
    Path("roster.csv").write_text("id\nslow\n")
    run(root, "grader", "release", "hw")
    run(root, "grader", "collect", "hw", "--roster", "roster.csv")
    hand_in(root, "stranger", RIGHT)
    hand_in(root, "slow", {"q": "def double(x):\n    import time; time.sleep(9); return 2 * x"})
    said = run(root, "grader", "grade", "hw", status=1)
    assert "stranger: not on the roster" in said
    assert "c.Execute.extra_arguments" in said
    statuses = {student: row["status"] for student, row in exported("hw").items()}
    assert statuses == {"slow": "timed out", "stranger": "not graded"}


def test_a_hidden_test_may_share_lines_with_a_visible_one():
    line = "assert abs(got - want) <= 1e-9 * max(abs(got), abs(want))"
    hidden = f"got, want = double(4), 8\n### BEGIN HIDDEN TESTS\n{line}\n### END HIDDEN TESTS"
    source([DOUBLE, graded("t", 1, f"got, want = double(1), 2\n{line}"), graded("u", 1, hidden)])
    assert "Released" in grader("release", "hw")


def test_one_finding_can_be_accepted_for_good_and_the_others_still_count():
    shown = text(f"For example: `{BODY}`")
    source([shown, *CELLS, graded("free", 1, "pass")])
    said = grader("release", "hw", status=1)
    [code] = re.findall(r"\[(\w{6})\] cell 1 of hw.ipynb shows the solution", said)
    assert "no finding with the code" in grader("release", "hw", "--accept", "123", status=1)
    said = grader("release", "hw", "--accept", code, status=1)
    assert "blank notebook earns" in said and "shows the solution" not in said
    source([text("A new first cell."), shown, *CELLS])
    assert "warning" not in grader("release", "hw")


def test_a_picture_in_a_mark_scheme_is_left_out_of_the_release():
    scheme = "Draw.\n=== BEGIN MARK SCHEME ===\n![r](attachment:r.png)\n=== END MARK SCHEME ==="
    task = cell(scheme, "markdown", grade_id="task", task=True, locked=True, points=1)
    source([*CELLS, task | {"attachments": {"r.png": {"image/png": "U0VDUkVU"}}}])
    grader("release", "hw")
    assert "U0VDUkVU" not in Path("release/hw/hw.ipynb").read_text()


def test_a_write_that_fails_is_not_blamed_on_the_notebook(root):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))

    said = run(root, "grader", "release", "hw", status=1, preexec_fn=limit)
    assert "File too large" in said and "Mend it" not in said


def test_notebooks_in_sub_folders_are_named():
    write_notebook(Path("source/hw/extra/part2.ipynb"), CELLS)
    assert "extra/part2.ipynb is left out" in grader("release", "hw")


def test_a_name_that_nbgrader_refuses_is_blamed_on_the_name(root):
    make_course(root, CELLS, name="c++")
    assert "Rename the folder" in grader("release", "c++", status=1)


def test_an_assignment_may_be_called_exchange(root):
    make_course(root, CELLS, name="exchange")
    assert "fetch" not in grader("release", "exchange")
    hand_in(root, "ann", RIGHT, name="exchange")
    grader("grade", "exchange")
    assert exported("exchange")["ann"]["total"] == "2"


def test_a_gradebook_of_an_old_nbgrader_names_its_upgrade():
    with closing(sqlite3.connect("gradebook.db")) as database:
        database.execute("CREATE TABLE assignment (id, name, duedate)")
    assert "nbgrader db upgrade" in grader("release", "hw", status=1)


def test_set_up_in_the_instructor_s_own_cell_flags_nobody(root):
    set_up = "import ast\nget_ipython().ast_transformers.append(ast.NodeTransformer())"
    source([locked("set-up", set_up), *CELLS])
    grader("release", "hw")
    hand_in(root, "ann", RIGHT)
    grader("grade", "hw")
    assert [exported("hw")["ann"][key] for key in ("total", "attention")] == ["2", ""]
