"""format_1_course.zip is a simulated course as 1fbfc49 left it, with that version's exports.

It has marks, comments, extra credit, an extension, penalties, and work in every state.
"""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from lms.downloads import configure, exported, grader, rows
from nbgrader.api import Base, Gradebook

KILLED_AT_THE_LAST_ASSIGNMENT = """
import os, signal
from grader.course.config import Course
from grader.record import migration
move = migration._move_results
def move_and_die(course, connection, name):
    move(course, connection, name)
    if name == "plain":
        os.kill(os.getpid(), signal.SIGKILL)
migration._move_results = move_and_die
migration.migrate(Course.load())
"""


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def address(request, tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format_1_course.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    url = f"sqlite:///{tmp_path}/gradebook.db"
    if request.param == "sqlite":
        return url
    server = request.getfixturevalue("postgresql")
    with connect(url) as old, connect(server) as new:
        Base.metadata.create_all(new)
        new.exec_driver_sql("CREATE TABLE alembic_version (version_num text)")
        version = old.exec_driver_sql("SELECT * FROM alembic_version").scalar()
        new.execute(sa.text("INSERT INTO alembic_version VALUES (:v)"), {"v": version})
        for table in Base.metadata.sorted_tables:
            if found := old.execute(table.select()).mappings().all():
                new.execute(table.insert(), found)
    Path("gradebook.db").unlink()
    configure(f"c.CourseDirectory.db_url = {server!r}")
    return server


def connect(url):
    return sa.create_engine(url, poolclass=sa.NullPool).begin()


def contents(url):
    with connect(url) as connection:
        tables = sa.inspect(connection).get_table_names()
        return {t: {*connection.exec_driver_sql(f'SELECT * FROM "{t}"')} for t in tables}


def assert_same_grades():
    for arguments, file in [(["hw"], "hw-as-exported.csv"), ([], "course-as-exported.csv")]:
        now = [row | {"attention": ""} for row in exported(*arguments).values()]
        assert now == [row | {"attention": ""} for row in rows(file)]


def test_it_opens_with_the_same_grades_and_no_regrading(address):
    assert_same_grades()
    assert "1 graded, 8 unchanged" in grader("grade", "hw")
    grader("feedback", "hw")
    assert "Well put." in Path("feedback/right/hw/hw.html").read_text()
    assert "NameError" in Path("feedback/error/hw/hw.html").read_text()

    configure("c.Deadlines.percent_per_day = 50")
    grader("grade", "hw", "--force")
    totals = {student: row["total"] for student, row in exported("hw").items()}
    expected = {row["student"]: row["total"] for row in rows("hw-as-exported.csv")}
    assert totals == expected
    with Gradebook(address, "test") as gradebook:
        late = gradebook.find_submission("hw", "late")
        assert (late.score, late.late_submission_penalty) == (8.5, pytest.approx(1.7))


def test_a_migration_that_is_killed_leaves_the_old_data_whole(address):
    before = contents(address)
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_LAST_ASSIGNMENT], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert contents(address) == before
    assert_same_grades()


@pytest.mark.parametrize("address", ["sqlite"], indirect=True)
def test_a_result_that_was_lost_in_format_1_gives_no_grade(address):
    Path(".grader/hw/results/cut").write_bytes(b"")
    Path(".grader/hw/results/resubmitted").unlink()
    found = exported("hw")
    assert [found[one]["status"] for one in ("cut", "resubmitted")] == ["not graded"] * 2


def test_a_gradebook_that_format_1_put_outside_the_course_is_brought_home(tmp_path, monkeypatch):
    root = tmp_path / "Why?/course"
    shutil.unpack_archive(Path(__file__).with_name("format_1_course.zip"), root)
    (root / "gradebook.db").rename(tmp_path / "Why")
    monkeypatch.chdir(root)
    assert_same_grades()
    assert (root / "gradebook.db").is_file()


def test_a_newer_format_is_refused(root):
    with closing(sqlite3.connect("gradebook.db")) as database, database:
        database.execute("UPDATE grader_version SET format = format + 1")
    assert "newer grader" in grader("export", "hw", "--out", "grades.csv", status=1)
