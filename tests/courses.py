"""Build small real courses on disk and run commands in them."""

import importlib.util
import json
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from textwrap import dedent

import pytest
from forks import run_together

REPOSITORY = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def need(condition, reason):
    """Skip on a user's machine, and fail in CI."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def library(name):
    """A library that courses may use, and that grader does not depend on."""
    need(importlib.util.find_spec(name.partition(".")[0]), f"needs {name}")
    return importlib.import_module(name)


def need_python_for_others():
    """A Python under a private home, as pyenv's often is, cannot be run by another account."""
    paths = [BIN, (BIN / "python").resolve(), REPOSITORY / "grader"]
    is_open = all(folder.stat().st_mode & stat.S_IXOTH for path in paths for folder in path.parents)
    need(is_open, "needs a Python and a checkout that other users can read")


def chromium():
    need(shutil.which("chromium"), "needs chromium on PATH")
    return shutil.which("chromium")


def cell(source, kind="code", **tags):
    data = {"cell_type": kind, "metadata": {}, "source": dedent(source).strip("\n")}
    if kind == "code":
        data |= {"execution_count": None, "outputs": []}
    if tags:
        roles = dict.fromkeys(("grade", "solution", "locked", "task"), False)
        data["metadata"]["nbgrader"] = {"schema_version": 3, **roles, **tags}
    return data


def text(source):
    return cell(source, "markdown")


def locked(grade_id, source):
    return cell(source, grade_id=grade_id, locked=True)


def answer(grade_id, source):
    return cell(source, grade_id=grade_id, solution=True)


def graded(grade_id, points, source):
    return cell(source, grade_id=grade_id, grade=True, locked=True, points=points)


def essay(grade_id, points, source):
    return cell(source, "markdown", grade_id=grade_id, grade=True, solution=True, points=points)


def write_notebook(path, cells):
    cells = [{"id": f"c{number}", **data} for number, data in enumerate(cells)]
    path.parent.mkdir(parents=True, exist_ok=True)
    notebook = {"cells": cells, "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 5}
    path.write_text(json.dumps(notebook, indent=1))


def make_course(root, cells, config="", name="hw"):
    write_notebook(root / "source" / name / f"{name}.ipynb", cells)
    header = 'c = get_config()\nc.CourseDirectory.course_id = "test"\n'
    (root / "nbgrader_config.py").write_text(header + dedent(config))
    return root


def hand_in(root, student, answers, name="hw"):
    """Submit the release with `answers`, by grade id, filled in. Returns the student's folder."""
    folder = root / "submitted" / student / name
    shutil.copytree(root / "release" / name, folder, dirs_exist_ok=True)
    for path in folder.glob("*.ipynb"):
        notebook = json.loads(path.read_text())
        for data in notebook["cells"]:
            if (grade_id := data["metadata"].get("nbgrader", {}).get("grade_id")) in answers:
                data["source"] = dedent(answers[grade_id]).strip("\n")
        path.write_text(json.dumps(notebook, indent=1))
    return folder


def grade_answers(pipeline, answers):
    """Grade the solution with `answers`, by grade id, in place of its own."""
    from grader.repair.submission import Submission

    notebooks = pipeline.bench.assignment.answered(answers).notebooks.items()
    files = {f"{name}.ipynb": json.dumps(each.as_json()).encode() for name, each in notebooks}
    return pipeline.grade(Submission(files), "ann")


def run(root, program, *arguments, status=0, **options):
    """Run an installed command in `root`, and return what it printed.

    With `options`, which are those of `subprocess.run`, it gets a new Python and not a fork.
    """
    environment = dict(os.environ)
    if program == "nbgrader":
        environment["PATH"] = f"{BIN}:{os.environ['PATH']}"
    if options or program not in ("grader", "nbgrader") or os.environ.get("PYTHONPATH"):
        command, options = [BIN / program, *map(str, arguments)], {"env": environment, **options}
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, **options)
        code, printed = done.returncode, done.stdout + done.stderr
    else:
        ((code, printed),) = run_together([([program, *arguments], root, environment, None)])
    assert code == status, printed
    return printed


def auto_scores(root, name="hw"):
    """The gradebook's automatic scores, by student and grade id."""
    query = """
        SELECT s.student_id, c.name, g.auto_score FROM grade g
        JOIN base_cell c ON c.id = g.cell_id
        JOIN submitted_notebook n ON n.id = g.notebook_id
        JOIN submitted_assignment s ON s.id = n.assignment_id
        JOIN assignment a ON a.id = s.assignment_id WHERE a.name = ?
    """
    scores = {}
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        for student, grade_id, score in database.execute(query, [name]):
            scores.setdefault(student, {})[grade_id] = score
    return scores


def fix_seed(root):
    """A course draws its cases from a random seed, and a test must be repeatable."""
    with (root / "nbgrader_config.py").open("a") as config:
        config.write("c.Grader.seed = 'tests'\n")
