"""A hand-out in a kernel that has neither grader nor its libraries, and an unfinished notebook."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from courses import REPOSITORY, answer, cell, graded, locked, make_course, run, text
from lms.downloads import rows
from nbclient import NotebookClient

from grader.handout.archive import runtime

HIDE = f"""
import sys
for name in [n for n in sys.modules if n.partition(".")[0] in ("grader", "msgspec")]:
    del sys.modules[name]
sys.path[:] = ["", *(p for p in sys.path if p != {str(REPOSITORY)!r})]
sys.modules.update(dict.fromkeys(["msgspec", "nbgrader", "cloudpickle", "rapidfuzz", "nh3"]))
"""
TEST = """
from grader import check, expect
@check({name!r}, uses={uses})
def _():
    expect({value}).equal()
"""
STUB = "    ### BEGIN SOLUTION\n    {}\n    ### END SOLUTION"
CELLS = [
    locked("set-up", "import grader"),
    text("## 1. Doubling"),
    answer("double", "def double(x):\n" + STUB.format("return [2 * x, {'a': 1.5}]")),
    graded("double-test", 1, TEST.format(name="Doubles", uses=[], value="double(2)")),
    cell("four = double(2)[0]"),
    text("## 2. A choice\nSet `best`."),
    answer("best", "### BEGIN SOLUTION\nbest = 3\n### END SOLUTION"),
    graded("best-test", 1, TEST.format(name="Chooses", uses=[], value="best")),
    cell("print(four)"),
    cell("print(best)"),
    text("## 3. Again"),
    answer("again", "def again(x):\n" + STUB.format("return double(x)[0] * 2")),
    graded("again-test", 1, TEST.format(name="Repeats", uses=["double"], value="again(2)")),
]
AGAIN = {"again": "def again(x):\n    return 2 * double(x)[0]"}
RIGHT = AGAIN | {"double": "def double(x):\n    return [x + x, {'a': 3 / 2}]", "best": "best = 3"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("handout"), CELLS)
    run(root, "grader", "release", "hw", "--zip", "out/hw.zip")
    return root


def run_all(root, folder, answers, extra=()):
    """What the code cells print. As in JupyterLab, an error stops the run."""
    shutil.unpack_archive(root / "out/hw.zip", folder)
    notebook = nbformat.read(folder / "hw/hw.ipynb", 4)
    for each in notebook.cells:
        each.source = answers.get(each.metadata.get("nbgrader", {}).get("grade_id"), each.source)
    nbformat.write(notebook, folder / "hw/hw.ipynb")
    new = nbformat.v4.new_code_cell
    notebook.cells = [new(HIDE), *notebook.cells, *map(new, extra)]
    NotebookClient(notebook, resources={"metadata": {"path": folder / "hw"}}).execute()
    return "".join(o.get("text", "") for c in notebook.cells for o in c.get("outputs", ()))


def test_the_checks_run_without_grader_and_the_folder_comes_back_without_a_flag(root, tmp_path):
    said = run_all(root, tmp_path, RIGHT, ["print(grader.__spec__.origin)"])
    assert said == "✓ Doubles\n✓ Chooses\n4\n3\n✓ Repeats\nNone\n"
    (tmp_path / "download").mkdir()
    shutil.make_archive(tmp_path / "download/ann", "zip", tmp_path, "hw")
    run(root, "grader", "collect", "hw", "--from", tmp_path / "download")
    run(root, "grader", "grade", "hw")
    run(root, "grader", "export", "hw", "--out", "grades.csv")
    [ann] = rows(root / "grades.csv")
    assert (ann["total"], ann["attention"]) == ("3", "")


def test_run_all_gets_through_an_unfinished_notebook_and_names_the_open_tasks(root, tmp_path):
    said = run_all(root, tmp_path, AGAIN)
    assert said.count("This cell waits for `double` in “1. Doubling”") == 2
    assert "This cell waits for `best` in “2. A choice”" in said
    assert "It waits for `double` in “1. Doubling”" in said.partition("✗ Repeats")[2]


def test_a_wrong_earlier_answer_is_named_and_other_errors_still_stop_the_run(root, tmp_path):
    wrong = RIGHT | {"double": "def double(x):\n    return [x, {}]"}
    assert "It builds on `double`" in run_all(root, tmp_path, wrong).partition("✗ Repeats")[2]
    with pytest.raises(Exception, match="name 'bset' is not defined"):
        run_all(root, tmp_path, AGAIN, ["bset"])


def test_the_stand_in_for_msgspec_reads_and_writes_the_course_s_references(tmp_path):
    (tmp_path / "grader.py").write_text(runtime())
    program = f"""
import json, pathlib
from grader.checks import rules, visible_references
from grader.checks.values import model
for path in sorted(pathlib.Path({str(REPOSITORY)!r}).glob("release/*/visible-checks.json")):
    for observations in visible_references.load(path.read_bytes()).values():
        for value, rule in observations:
            again = model.dumps(model.loads(value)), rules.dumps(*rules.loads(rule))
            print(*map(json.loads, again), type(model.loads(value)).__name__)
"""
    ours = subprocess.check_output([sys.executable, "-c", HIDE + program], cwd=tmp_path)
    theirs = subprocess.check_output([sys.executable, "-P", "-c", program])
    assert ours.splitlines() == theirs.splitlines()
    assert len(ours.splitlines()) > 100


def test_the_hand_out_holds_only_the_release_and_the_checks(root):
    with zipfile.ZipFile(root / "out/hw.zip") as archive:
        names = {Path(name).name for name in archive.namelist()}
        assert "2 * x" not in json.dumps(json.loads(archive.read("hw/hw.ipynb")))
    assert names == {"hw.ipynb", "visible-checks.json", "grader.py"}
