"""Every offender here is bounded: it would stop by itself a little past the limit."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import replace

import psutil
import pytest
from courses import answer, auto_scores, graded, hand_in, make_course, run

from grader.course.config import Course
from grader.engine.host import meter
from grader.engine.host.engine import Engine
from grader.engine.job import CodeCell, Job, Limits, Setup
from grader.engine.sandbox import landlock
from grader.engine.transcript import Raised
from grader.grading.bench import limits_of
from grader.notebook.names import CodeFacts

CONFIG = """
    c.ExecutePreprocessor.timeout = 1
    c.Grader.memory_mb = 300
    c.Grader.disk_mb = 5
    c.Grader.output_mb = 1
    c.Grader.processes = 10
"""
CELLS = [
    answer("first", "def first():\n    return 1"),
    graded("first-tests", 1, "assert first() == 1"),
    answer("second", "def second():\n    return 2"),
    graded("second-tests", 1, "assert second() == 2"),
]
OFFENCES = {
    "memory": ("kept = b'x' * (400 << 20); time.sleep(9)", "crashed", "300 MB of memory"),
    "memory-of-children": (
        "[subprocess.Popen([sys.executable, '-c', 'import time; x = b\"x\" * (120 << 20); "
        "time.sleep(9)']) for _ in range(3)]; time.sleep(9)",
        "crashed",
        "300 MB of memory",
    ),
    "disk": (
        "[open(f'{n}.bin', 'wb').write(b'x' * (2 << 20)) for n in range(9)]; time.sleep(9)",
        "crashed",
        "more than 5 MB",
    ),
    "deleted-files": (
        "kept = [tempfile.TemporaryFile() for _ in range(9)]; "
        "[file.write(b'x' * (2 << 20)) for file in kept]; time.sleep(9)",
        "crashed",
        "more than 5 MB",
    ),
    "processes": (
        "[subprocess.Popen(['sleep', '9']) for _ in range(15)]; time.sleep(9)",
        "crashed",
        "10 processes",
    ),
    "time": ("time.sleep(30)", "timed out", "within 1 seconds"),
    "deaf": ("signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(30)", "timed out", "within"),
    "swallows": (
        "with contextlib.suppress(BaseException): time.sleep(30)",
        "timed out",
        "within 1 seconds",
    ),
    "closes-descriptors": ("os.closerange(3, 100)", "crashed", "ended Python"),
}
IMPORTS = "import contextlib, os, signal, subprocess, sys, tempfile, time"
SECOND = CELLS[2]["source"]
MARK = f"{os.getpid()}.5"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("limits"), CELLS, CONFIG)
    run(root, "grader", "release", "hw")
    return root


@pytest.fixture(scope="module")
def rows(course):
    for student, (code, _, _) in OFFENCES.items():
        first = f"{IMPORTS}\ndef first():\n    {code}\n    return 1"
        hand_in(course, student, {"first": first, "second": SECOND})
    right = {"first": CELLS[0]["source"], "second": SECOND}
    others = {
        "loud": "for _ in range(300): display({'text/plain': 'x' * 10_000}, raw=True)",
        "talkative": "print('x' * 300_000)",
        "crashes-above": "os._exit(1)",
        # Over before any reading is due, so it is noticed while an innocent step runs.
        "quick-threads": "import threading\n"
        "[threading.Thread(target=time.sleep, args=[9]).start() for _ in range(15)]\n"
        "time.sleep(0.3)\ntime.sleep(0.3)",
        "daemon": f"subprocess.Popen(['sleep', '{MARK}'], start_new_session=True)",
    }
    for student, code in others.items():
        hand_in(course, student, right | {"first": f"{IMPORTS}\n{code}\n{right['first']}"})
    outcome = json.loads(run(course, "grader", "grade", "hw", "--json"))
    return {row["student"]: row for row in outcome["students"]}


@pytest.mark.parametrize("student", OFFENCES)
def test_passing_a_limit_costs_only_that_question(course, rows, student):
    _, status, words = OFFENCES[student]
    assert auto_scores(course)[student] == {"first-tests": 0, "second-tests": 1}
    assert rows[student]["status"] == status
    assert words in " ".join(rows[student]["attention"])


def test_a_crash_does_not_cost_the_rest_of_its_cell(rows):
    assert rows["crashes-above"]["automatic"] == 2


def test_the_step_that_passed_a_limit_is_blamed_and_not_a_later_one(course, rows):
    assert (rows["quick-threads"]["automatic"], rows["quick-threads"]["status"]) == (2, "crashed")
    notebook = json.loads((course / "autograded/quick-threads/hw/hw.ipynb").read_text())
    assert len(notebook["cells"][0]["outputs"]) == 1


def test_output_past_the_limit_is_dropped_at_no_cost(course, rows):
    assert rows["loud"]["automatic"] == 2
    assert (course / "autograded/loud/hw/hw.ipynb").stat().st_size < 1.3 * 2**20


def test_a_cell_keeps_100_000_printed_characters(course, rows):
    notebook = json.loads((course / "autograded/talkative/hw/hw.ipynb").read_text())
    (output,) = notebook["cells"][0]["outputs"]
    assert (rows["talkative"]["automatic"], "".join(output["text"]).count("x")) == (2, 100_000)


@pytest.mark.parametrize(("config", "seconds"), [("", 30), ("c.Execute.timeout = 500", 500)])
def test_default_limits(tmp_path, config, seconds):
    course = Course.load(make_course(tmp_path, CELLS, config))
    assert limits_of(course) == Limits(seconds, max(1200, 10 * seconds), 4096, 1024, 16, 128)


@pytest.fixture(scope="module")
def run_cells():
    """Gives why each cell failed, or "" where it did not, and the transcript."""
    setup = Setup((), (), CodeFacts(), {"given.bin": b"x" * (3 << 20)}, landlock.version())

    def run_cells(sources, **changes):
        chosen = replace(Limits(30, 300, 1000, 100, 1, 10), **changes)
        transcript = engine.run(Job((tuple(map(CodeCell, sources)),), {}, chosen))
        cells = (transcript.cells[number] for number in range(1, len(sources) + 1))
        causes = ["".join(e.failure.cause for e in cell if isinstance(e, Raised)) for cell in cells]
        return causes, transcript

    with closing(Engine(setup, forks=1)) as engine:
        yield run_cells


def test_the_assignments_files_do_not_count_towards_the_disk_limit(run_cells):
    cells = ["import time", "open('mine', 'wb').write(b'x' * (3 << 20)), time.sleep(0.3)"]
    assert run_cells(cells, disk_mb=5)[0] == ["", ""]
    assert run_cells([*cells, cells[1].replace("mine", "more")], disk_mb=5)[0] == ["", "", "disk"]


def test_many_empty_files_pass_the_disk_limit(run_cells, monkeypatch):
    monkeypatch.setattr(meter, "MOST_FILES", meter.MOST_FILES // 1000)
    cells = ["import time", "[open(str(n), 'w').close() for n in range(100)], time.sleep(0.3)"]
    assert run_cells(cells)[0] == ["", "disk"]


def test_replays_count_towards_the_total_time(run_cells):
    cells = ["import os, time", "time.sleep(0.5)", *["os._exit(0)"] * 5]
    assert run_cells(cells, total_seconds=1)[1].abandoned


@pytest.mark.parametrize(("crashes", "abandoned"), [(62, None), (63, "crash")])
@pytest.mark.slow
def test_a_notebook_is_run_up_to_64_times(run_cells, crashes, abandoned):
    cells = ["import os\n" + "os._exit(0)\n" * crashes]
    assert run_cells(cells)[1].abandoned == abandoned


def test_a_function_that_hung_twice_gets_a_tenth_of_the_time(run_cells):
    spin = """import time
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass"""
    cells = [spin, "spin(0.2)", "spin(9)", "spin(9)", "spin(0.2)", "spin(0.01)"]
    assert run_cells(cells, seconds=0.6)[0] == ["", "", "timeout", "timeout", "timeout", ""]


def test_nothing_that_a_submission_starts_outlives_it(rows):
    assert rows["daemon"]["automatic"] == 2
    commands = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
    assert ["sleep", MARK] not in commands


@pytest.mark.slow
def test_a_busy_machine_does_not_turn_right_work_into_a_timeout(course):
    slow = """
        import time
        def first():
            began, wall = time.process_time(), time.monotonic()
            while time.process_time() - began < 0.5:
                pass
            return int(time.monotonic() - wall > 1.5)
    """
    hand_in(course, "patient", {"first": slow, "second": SECOND})
    core = {min(os.sched_getaffinity(0))}
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, core)}
    spin = "import time\nend = time.time() + 90\nwhile time.time() < end: pass"
    with ExitStack() as stack:
        for _ in range(4):
            # The kernel shares a core out among sessions first.
            rival = subprocess.Popen([sys.executable, "-c", spin], start_new_session=True, **pinned)
            stack.enter_context(rival)
            stack.callback(rival.kill)
        run(course, "grader", "grade", "hw", "--student", "patient", **pinned)
    assert auto_scores(course)["patient"] == {"first-tests": 1, "second-tests": 1}
