import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from courses import answer, essay, graded, make_course, need, text

from grader.course.config import Course
from grader.release.build import release

CONFIG = """
    c.Deadlines.timezone = "Europe/Berlin"
    c.Deadlines.percent_per_day = 10
"""


def question(number, name, body, points):
    solution = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION"
    test = f"""
        from grader import check, expect
        @check("{name}")
        def _():
            expect({name}(3)).equal()
    """
    return [
        text(f"## {number}. {name.title()}"),
        answer(name, solution),
        graded(f"{name}-tests", points, test),
    ]


@pytest.fixture(scope="session")
def released_course(tmp_path_factory):
    """`hw` is worth 3 + 5 automatic points. `paper` is worth 3 automatic and 7 by hand."""
    root = tmp_path_factory.mktemp("lms")
    double = question(1, "double", "2 * x", 3)
    make_course(root, [*double, *question(2, "square", "x * x", 5)], CONFIG)
    make_course(root, [*double, text("## 2. Why"), essay("why", 7, "So.")], CONFIG, name="paper")
    for name in ("hw", "paper"):
        release(Course.load(root), name)
    return root


@pytest.fixture
def root(released_course, tmp_path, monkeypatch):
    """A fresh copy of the course, which is also the current folder."""
    shutil.copytree(released_course, tmp_path / "course")
    monkeypatch.chdir(tmp_path / "course")
    return tmp_path / "course"


@pytest.fixture
def postgresql():
    """The address of a server of the test's own, which listens only on a socket in its folder."""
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
