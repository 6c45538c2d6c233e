"""Set KILLS=20 STUDENTS=200 for the long version."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest
from courses import BIN, answer, auto_scores, graded, hand_in, make_course, run

KILLS, STUDENTS = int(os.environ.get("KILLS", 3)), int(os.environ.get("STUDENTS", 12))
TESTS = 3
CELLS = [
    cell
    for n in range(TESTS)
    for cell in (answer(f"q{n}", f"x{n} = 1"), graded(f"t{n}", n + 1, f"assert x{n} == 1"))
]
GRADE = [BIN / "grader", "grade", "hw"]


def hand_in_class(root, seed):
    dice = random.Random(seed)
    for student in range(STUDENTS):
        answers = {f"q{n}": f"x{n} = {dice.randrange(2)}  # {seed}" for n in range(TESTS)}
        answers["q0"] += "\nimport time; time.sleep(0.2)"
        hand_in(root, f"s{student:03}", answers)


def on_disk(root):
    files = (path for path in root.glob("autograded/**/*") if path.is_file())
    return {path.relative_to(root): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A graded class that has all handed in again, and what grading that undisturbed gives."""
    pending = make_course(tmp_path_factory.mktemp("pending"), CELLS)
    run(pending, "grader", "release", "hw")
    hand_in_class(pending, 1)
    run(pending, "grader", "grade", "hw")
    hand_in_class(pending, 2)
    done = shutil.copytree(pending, tmp_path_factory.mktemp("done") / "course")
    started = time.monotonic()
    run(done, "grader", "grade", "hw")
    return pending, done, time.monotonic() - started


@pytest.fixture
def root(history, tmp_path):
    return shutil.copytree(history[0], tmp_path / "course")


def assert_old_or_new(root, history):
    old, new = auto_scores(history[0]), auto_scores(history[1])
    now = auto_scores(root)
    assert now.keys() == new.keys()
    assert all(now[student] in (old[student], new[student]) for student in now)


def assert_finishes(root, history):
    run(root, "grader", "grade", "hw")
    assert auto_scores(root) == auto_scores(history[1])
    assert on_disk(root) == on_disk(history[1])
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        assert database.execute("SELECT count(*) FROM grade").fetchone() == (STUDENTS * TESTS,)


def working_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.cwd().startswith(str(folder)) else []
    return found


@pytest.mark.parametrize("attempt", range(KILLS))
def test_a_killed_run_resumes_to_the_same_gradebook(root, history, tmp_path, attempt):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen(GRADE, cwd=root, env=environment, start_new_session=True) as grading:
        time.sleep(random.Random(attempt).uniform(0.1, 0.95) * history[2])
        os.killpg(grading.pid, signal.SIGINT if attempt % 3 == 2 else signal.SIGKILL)
    assert not psutil.wait_procs(working_in(scratch), timeout=60)[1]
    assert not working_in(scratch)
    assert_old_or_new(root, history)
    assert_finishes(root, history)


def test_two_graders_at_once_grade_everyone_once(root, history):
    both = [subprocess.Popen(GRADE, cwd=root, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    first_lines = sorted(each.communicate()[0].partition("\n")[0] for each in both)
    assert first_lines == [
        f"hw: 0 graded, {STUDENTS} unchanged",
        f"hw: {STUDENTS} graded, 0 unchanged",
    ]
    assert auto_scores(root) == auto_scores(history[1])


@pytest.mark.parametrize("room", [1000, 8000], ids=["for no notebook", "for no gradebook"])
def test_failing_writes_change_no_score(root, history, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))

    said = run(root, "grader", "grade", "hw", status=1, preexec_fn=limit)
    assert "Traceback" not in said
    assert auto_scores(root) == auto_scores(history[0])
    assert_finishes(root, history)


def test_losing_the_warm_process_is_nobodys_zero(root, history):
    with subprocess.Popen(GRADE, cwd=root, stdout=subprocess.PIPE, text=True) as grading:
        while len(family := psutil.Process(grading.pid).children(recursive=True)) < 2:
            time.sleep(0.02)
        family[0].kill()
        assert "through no fault of theirs" in grading.communicate()[0]
    assert grading.returncode == 1
    assert_old_or_new(root, history)
    assert_finishes(root, history)
