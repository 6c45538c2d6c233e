import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from courses import BIN, REPOSITORY, hand_in, run

RIGHT = "def spread(values):\n    return (sum((values - values.mean()) ** 2) / len(values)) ** 0.5"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    run(folder, "grader", "init", "c")
    run(folder / "c", "grader", "release", "warm-up")
    return folder / "c"


@pytest.mark.slow
def test_the_wheel_holds_no_course_and_its_demo_works(tmp_path):
    build = [BIN / "python", "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=REPOSITORY, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        wheel.extractall(tmp_path / "installed")
    assert all(name.startswith(("grader/", "notebook_grader-")) for name in names)
    assignments = [name for name in names if ".ipynb" in name or ".answers." in name]
    assert all(name.startswith("grader/starter/") for name in assignments)
    for own in (REPOSITORY / "source").glob("*/"):
        assert not any(own.name in name for name in assignments)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "installed"), "PATH": "/usr/bin:/bin"}
    run(tmp_path, "grader", "init", "c", env=environment)
    said = run(tmp_path / "c", "grader", "demo", "--students", 5, env=environment)
    assert "warm-up: 5 graded" in said
    assert str(tmp_path / "c/demo/reports/warm-up.html") in said
    assert not (tmp_path / "c/gradebook.db").exists()


def test_a_new_course_is_private(course):
    assert course.stat().st_mode & 0o077 == 0


def test_the_starter_assignment_passes_its_audit(course):
    assert "mutants" in run(course, "grader", "audit").lower()


def test_check_shows_the_visible_checks_and_survives_a_pasted_cell(course, tmp_path):
    shutil.copytree(course / "release", tmp_path / "release")
    wrong = "def standardise(values):\n    return (values.mean() - values) / spread(values)"
    folder = hand_in(tmp_path, "me", {"spread": RIGHT, "standardise": wrong}, "warm-up")
    notebook = json.loads((folder / "warm-up.ipynb").read_text())
    notebook["cells"] += notebook["cells"][3:5]
    (folder / "warm-up.ipynb").write_text(json.dumps(notebook))
    said = run(folder, "grader", "check", "warm-up.ipynb", status=1)
    assert "✓ The spread of four numbers" in said
    assert "✗ The scores of four numbers" in said
    assert "sign" in said
    assert "1 of 2 visible tests pass" in said
    (folder / "visible-checks.json").unlink()
    assert "is missing" in run(folder, "grader", "check", "warm-up.ipynb", status=1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["grade", "warmup"], "This course has warm-up."),
        (["grade", "warm-up", "--student", "nobody"], "no submission of warm-up by nobody"),
        (["check", "nbgrader_config.py"], "cannot be read"),
        (["check", "absent.ipynb"], "there is no file"),
        (["init", "."], "exists already"),
        (["init", "new", "--example", "../nope"], "Choose from"),
    ],
)
def test_bad_arguments_get_a_short_error(course, arguments, words):
    said = run(course, "grader", *arguments, status=1)
    assert said.startswith("error: ")
    assert words in said


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (None, "there is no course"),
        ("c.Grader.memory_mb = ", "SyntaxError"),
        ("c.Grader.memory = 5", "c.Grader.memory, which does not exist"),
        ("c.Grader.readable = ['..']", "submissions could read"),
    ],
)
def test_a_bad_course_gets_a_short_error(course, tmp_path, config, words):
    if config:
        shutil.copytree(course, tmp_path, dirs_exist_ok=True)
        hand_in(tmp_path, "me", {}, "warm-up")
        (tmp_path / "nbgrader_config.py").write_text(config)
    said = run(tmp_path, "grader", "grade", "warm-up", status=1)
    assert said.startswith("error: ")
    assert words in said


def test_the_command_line_starts_without_the_heavy_libraries():
    code = "import sys, grader.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"nbgrader", "nbformat", "numpy", "sqlalchemy", "IPython"} & set(loaded)
