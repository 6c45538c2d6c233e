"""With our nbgrader_config.py, nbgrader's own commands give grader's results."""

import csv
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from courses import REPOSITORY, answer, auto_scores, essay, graded, hand_in, make_course, run, text
from hub.people import PLUG_IN, nbgrader

CHECKS = """
from grader import check, expect

@check("Doubles <two>", hint="Multiply.")
def _():
    expect(double(2)).equal()

### BEGIN HIDDEN TESTS
@check("Doubles five")
def _():
    expect(double(5)).equal()
### END HIDDEN TESTS
"""
DOUBLE = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
CELLS = [
    text("## Doubling"),
    answer("double", DOUBLE),
    graded("double-test", 2, CHECKS),
    text("## Reasons"),
    essay("why", 1, "### BEGIN SOLUTION\nBecause.\n### END SOLUTION"),
]
RIGHT = {"double": "def double(x):\n    return x + x", "why": "Since."}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("released"), CELLS, PLUG_IN)
    nbgrader(root, "generate_assignment", "hw")
    return root


@pytest.fixture
def root(released, tmp_path):
    return shutil.copytree(released, tmp_path / "course")


def test_autograde_repairs_and_scores_as_grade_does(root):
    """Stock nbgrader would give no points for a renamed notebook, or for a check."""
    folder = hand_in(root, "ann", RIGHT)
    (folder / "hw.ipynb").rename(folder / "hw (2).ipynb")
    hand_in(root, "ben", {"double": "def double(x):\n    return x * x"})
    nbgrader(root, "autograde", "hw")
    assert [auto_scores(root)[student]["double-test"] for student in ("ann", "ben")] == [2, 1]
    assert "0 graded, 2 unchanged" in run(root, "grader", "grade", "hw")


def test_generate_refuses_a_faulty_source_even_with_nbgraders_force(tmp_path):
    make_course(tmp_path, [*CELLS, graded("never", 1, "assert double(1) == 3")], PLUG_IN)
    printed = nbgrader(tmp_path, "generate_assignment", "hw", "--force", status=1)
    assert "was not released" in printed and "Traceback" not in printed
    assert not (tmp_path / "release" / "hw").exists()


def test_autograde_keeps_to_the_student_and_folders_on_its_command_line(root):
    for student in ("ann", "ben"):
        hand_in(root, student, RIGHT)
    (root / "submitted").rename(root / "inbox")
    nbgrader(root, "autograde", "hw", "--student=b*", "--CourseDirectory.submitted_directory=inbox")
    assert auto_scores(root) == {"ben": {"double-test": 2, "why": None}}


def test_generate_feedback_writes_our_page(root):
    hand_in(root, "ann", {"double": "def double(x):\n    return x"})
    nbgrader(root, "autograde", "hw")
    nbgrader(root, "generate_feedback", "hw")
    theirs = (page := root / "feedback" / "ann" / "hw" / "hw.html").read_text()
    run(root, "grader", "feedback", "hw")
    assert theirs == page.read_text() and "Multiply." in theirs


def test_export_follows_a_due_date_that_changed_after_grading(root):
    with (root / "nbgrader_config.py").open("a") as file:
        file.write("c.Deadlines.percent_per_day = 50\n")
    run(root, "grader", "policy", "hw", "--from-config", "--yes")
    (hand_in(root, "ann", RIGHT) / "timestamp.txt").write_text("2030-01-01 12:00:00 UTC")
    nbgrader(root, "autograde", "hw")
    with closing(sqlite3.connect(root / "gradebook.db")) as database, database:
        database.execute("UPDATE assignment SET duedate = '2030-01-01 00:00:00.000000'")
    nbgrader(root, "export")
    (row,) = csv.DictReader((root / "grades.csv").read_text().splitlines())
    assert float(row["late_submission_penalty"]) > 0


@pytest.mark.parametrize(
    ("answers", "complaints"),
    [
        (RIGHT, []),
        ({**RIGHT, "double": "import warnings\nwarnings.warn('x')\n" + RIGHT["double"]}, []),
        ({**RIGHT, "double": "def double(x):\n    return x * x"}, []),
        ({**RIGHT, "double": "def double(x):\n    return x"}, ["Doubles <two>", "Multiply."]),
        ({"double": RIGHT["double"]}, ["Reasons", "not answered"]),
    ],
)
def test_validate_judges_the_visible_checks_and_survives_a_pasted_cell(root, answers, complaints):
    path = hand_in(root, "ann", answers) / "hw.ipynb"
    notebook = json.loads(path.read_text())
    notebook["cells"].insert(3, notebook["cells"][2])
    path.write_text(json.dumps(notebook))
    printed = nbgrader(root, "validate", path)
    assert ("Success!" in printed) == (not complaints)
    assert all(complaint in printed for complaint in complaints)


def test_validate_explains_a_file_that_is_no_notebook(root):
    (root / "empty.ipynb").touch()
    printed = nbgrader(root, "validate", "empty.ipynb")
    assert "FAILED" in printed and "Traceback" not in printed


OTHER_EXCHANGE = """
from nbgrader.exchange import abc

def recording(action, base):
    def start(self):
        with open("calls.txt", "a") as file:
            print(action, self.coursedir.assignment_id, file=file)
        if action == "collect":
            self.log.error("The service is down.")
    return type(action, (base,), {"start": start})

c.ExchangeFactory.release_assignment = recording("release", abc.ExchangeReleaseAssignment)
c.ExchangeFactory.collect = recording("collect", abc.ExchangeCollect)
"""


def test_a_custom_exchange_of_the_whole_site_wins_over_ours(root, monkeypatch):
    (site := root.parent / "site").mkdir()
    (site / "nbgrader_config.py").write_text(OTHER_EXCHANGE)
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(site))
    run(root, "nbgrader", "collect", "hw")
    assert "The service is down." in run(root, "grader", "collect", "hw", status=1)
    run(root, "grader", "release", "hw")
    calls = (root / "calls.txt").read_text().splitlines()
    assert calls == ["collect hw", "collect hw", "release hw"]


def test_reading_the_configuration_does_not_import_nbgrader():
    code = (
        "import sys; from grader.course.config import Course;"
        "from grader.exchange.operations import has_exchange;"
        "has_exchange(Course.load()); sys.exit('nbgrader' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=REPOSITORY).returncode == 0
