"""The set-up runs once, and each job still has a state, files and generators of its own."""

import os
import threading
import time
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from grader.engine.host.engine import Engine
from grader.engine.job import CodeCell, Job, Limits, Setup
from grader.engine.sandbox import landlock
from grader.engine.transcript import Printed, Raised
from grader.notebook.names import CodeFacts

LIMITS = Limits(30, 300, 1000, 100, 1, 20)
STAMP = "import os\nstamp = os.urandom(8).hex()\n"
SETUP = f"""{STAMP}
import random
from pathlib import Path
items, first, home = [1], random.random(), Path.cwd()
Path('made.txt').write_text('made')
"""
LOOK = """
print(items, first, random.random(), (home / 'made.txt').read_text(), open('given.txt').read())
print(sorted(os.listdir(home)), os.listdir(os.environ['HOME']))
"""
SPOIL = """
items.append(2), random.random(), Path('left.txt').write_text('x'), os.remove('made.txt')
Path('given.txt').write_text('spoilt'), Path('~/left').expanduser().write_text('x')
if not os.fork():
    while True:
        open('late.txt', 'w').close()
"""


@pytest.fixture(scope="module")
def engine():
    setup = Setup((), (), CodeFacts(), {"given.txt": b"given"}, landlock.version())
    with closing(Engine(setup, forks=1)) as engine:
        yield engine


def printed(engine, setup, source, *, is_setup=True, files=None):
    cells = CodeCell(setup, is_setup=is_setup), CodeCell(source)
    events = engine.run(Job((cells,), files or {}, LIMITS)).cells[2]
    said = (e.text if isinstance(e, Printed) else e.failure.kind for e in events[:-1])
    assert all(isinstance(event, Printed | Raised) for event in events[:-1])
    return "".join(said)


def is_shared(engine, setup, **options):
    return len({printed(engine, setup, "print(stamp)", **options) for _ in range(2)}) == 1


def test_a_job_finds_what_a_run_from_the_top_would_whatever_the_last_one_did(engine):
    plain = printed(engine, SETUP, LOOK, is_setup=False)
    stamp = printed(engine, SETUP, "print(stamp)")
    assert printed(engine, SETUP, SPOIL, files={"own.txt": b"x"}) == ""
    assert printed(engine, SETUP, LOOK) == plain and "made given" in plain
    assert printed(engine, SETUP, "print(stamp)") == stamp


@pytest.mark.parametrize(
    "unsafe",
    [
        "file = open('given.txt')",
        "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()",
        "import mmap\nmemory = mmap.mmap(-1, 8)",
        "import subprocess\nprocess = subprocess.Popen(['sleep', '60'])",
        "import time\nstart = time.time()\ndef elapsed():\n    return time.time() - start",
        "1 / 0",
    ],
)
def test_a_set_up_that_forks_could_not_share_runs_for_each_job(engine, unsafe):
    assert not is_shared(engine, STAMP + unsafe)


def test_a_set_up_that_could_have_met_a_students_file_runs_for_that_student(engine):
    assert is_shared(engine, SETUP, files={"notes.txt": b""})
    assert not is_shared(engine, SETUP, files={"given.txt": b"edited"})
    assert not is_shared(engine, SETUP, files={"made.txt": b"older"})


@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(os.getppid(), 9)",
        "open(f'/proc/{os.getppid()}/cmdline').read()",
        "os.listdir(home.parent.parent)",
        "import socket\nsocket.socket()",
    ],
)
def test_the_fork_of_a_checkpoint_is_confined(engine, attempt):
    assert printed(engine, SETUP, attempt) == "PermissionError"
    assert is_shared(engine, SETUP)


def test_the_fork_of_a_checkpoint_cannot_leave_its_process_group(engine):
    source = "if not os.fork():\n    os.setpgid(0, 0)\n    os._exit(os.getpgid(0) == os.getpid())\n"
    assert printed(engine, SETUP, source + "print(os.wait()[1])") == "0\n"


def test_a_lost_checkpoint_costs_no_job(engine):
    os.kill(int(printed(engine, SETUP, "print(os.getppid())")), 9)
    assert printed(engine, SETUP, "print(items)") == "[1]\n"


def test_closing_the_engine_ends_what_the_fork_of_a_checkpoint_started():

    engine = Engine(Setup((), (), CodeFacts(), {}, landlock.version()), forks=1)
    cells = CodeCell(STAMP, is_setup=True), CodeCell("os.system('sleep 613')")
    job = Job((cells,), {}, replace(LIMITS, seconds=600))
    thread = threading.Thread(target=pytest.raises, args=[Exception, engine.run, job])
    thread.start()
    warm, sleepers = psutil.Process(engine.process.pid), []
    while not sleepers:
        time.sleep(0.02)
        sleepers = [each for each in warm.children(recursive=True) if each.name() == "sleep"]
    engine.close()
    thread.join()
    _, alive = psutil.wait_procs(sleepers, timeout=0.5)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
