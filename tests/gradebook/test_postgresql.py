import csv
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from courses import answer, essay, graded, hand_in, make_course, need, run, write_notebook
from nbgrader.api import Gradebook

pytestmark = pytest.mark.slow

CELLS = [answer("q", "x = 1"), graded("t", 2, "assert x == 1"), essay("why", 3, "Because.")]


@pytest.fixture
def url():
    """A server of the test's own, which listens only on a socket in its folder."""
    places = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    need(places[0], "needs PostgreSQL's initdb")
    programs, folder, account = Path(places[0]).parent, Path(tempfile.mkdtemp()), {}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        nobody = pwd.getpwnam("nobody")
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid}
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)

    def call(program, *arguments):
        command = [programs / program, "-D", folder / "data", *arguments]
        subprocess.run(command, cwd=folder, check=True, **account)

    call("initdb", "-U", "grader", "--auth=trust", "--no-sync", "-E", "UTF8")
    call("pg_ctl", "start", "-l", folder / "log", "-o", f"-k {folder} -h '' -F")
    yield f"postgresql+psycopg://grader@/postgres?host={folder}"
    call("pg_ctl", "stop", "-m", "immediate")
    shutil.rmtree(folder)


def test_a_whole_term_runs_on_postgresql(url, tmp_path):
    config = f"c.CourseDirectory.db_url = {url!r}\nc.Deadlines.percent_per_day = 50"
    root = make_course(tmp_path, CELLS, config)
    run(root, "grader", "release", "hw", "--due", "2030-01-01 12:00")
    hand_in(root, "wrong", {"q": "x = 2"})
    late = hand_in(root, "jürgen", {"q": "x = 1", "why": "Mine."})
    (late / "timestamp.txt").write_text("2030-01-01 18:00:00 UTC")
    run(root, "grader", "grade", "hw")
    with Gradebook(url, "test") as gradebook:
        mark = gradebook.find_grade("why", "hw", "hw", "jürgen")
        mark.manual_score, mark.needs_manual_grade = 3, False
        gradebook.db.commit()
    write_notebook(
        root / "source/hw/hw.ipynb", [CELLS[0], graded("u", 5, "assert x < 2"), CELLS[2]]
    )
    run(root, "grader", "release", "hw")
    assert "jürgen: 2 → 5" in run(root, "grader", "grade", "hw")
    assert "0 graded, 2 unchanged" in run(root, "grader", "grade", "hw")
    run(root, "grader", "feedback", "hw")
    run(root, "grader", "report", "hw")
    run(root, "grader", "export", "hw", "--out", "grades.csv")
    with (root / "grades.csv").open(encoding="utf-8-sig") as file:
        totals = [float(row["total"]) for row in csv.DictReader(file)]
    with Gradebook(url, "test") as gradebook:
        submission = gradebook.find_submission("hw", "jürgen")
        assert (submission.score, submission.late_submission_penalty) == (8, 4)
    assert totals == [4, 0]
    assert not (root / "gradebook.db").exists()
