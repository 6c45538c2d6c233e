"""A submission cannot pass for the machine. Every disk that is filled is a tmpfs made here."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from courses import (
    BIN,
    answer,
    auto_scores,
    graded,
    hand_in,
    make_course,
    need,
    run,
    write_notebook,
)

from grader.course.config import Course
from grader.engine.host.engine import Engine
from grader.engine.job import CodeCell, Job, Limits, Setup
from grader.engine.transcript import Printed
from grader.grading.batch import grade_class
from grader.notebook.names import CodeFacts
from grader.release.build import release

FIRST = [answer("a", "a = 1"), graded("a-test", 1, "assert a == 1")]
SECOND = [answer("b", "b = 2"), graded("b-test", 1, "assert b == int(open('b.txt').read())")]
IMPORTS = "import ctypes, mmap, os, shutil, time\n"
REMOVE = "work = os.getcwd()\nos.chdir('..')\nshutil.rmtree(work)\n"
SEND = "from grader.engine import transcript as t\nsend = get_ipython().channel.send\n"
# What the first of two notebooks does after it has answered.
MISCHIEF = {
    "removes-its-folder": REMOVE,
    "puts-a-file-there": REMOVE + "open(work, 'w').close()",
    "puts-a-pipe-there": REMOVE + "os.mkfifo(work)",
    "closes-its-folder": REMOVE + "os.mkdir(work, 0)",
    "removes-its-home": "shutil.rmtree(os.environ['HOME'])",
    "rewrites-the-course's-file": "open('b.txt', 'w').write('3')",
    "names-itself-oddly": "ctypes.CDLL(None).prctl(15, b')' + b' ' * 14)\ntime.sleep(0.3)",
    "claims-a-full-disk": "raise OSError(28, 'No space left on device')",
    "reports-a-fault": SEND + "send(t.Ready('the machine is broken'))",
    "sends-odd-events": SEND
    + """
for n in (-(2**63), 0, 1, 2**64 - 1):
    for text in ('', '\\0\\x1b[2J{0}%s', 'x' * 10**5):
        kinds = ['', 'text/html', 'text/plain', 'image/png', 'image/svg+xml', 'application/json']
        send(t.Displayed(n, dict.fromkeys([*kinds, text], text), True))
        send(t.Raised(n, t.Failure('error', text, text, n, n)))
        send(t.Printed(n, 'stderr', text)), send(t.Flagged(text)), send(t.Captured(n, text, b''))
    send(t.Finished(n, float('nan'))), send(t.Began((n, n, n), True)), send(t.Compared(n, None))
    send(t.Signalled(os.getpid(), n * 1000 if abs(n) < 2 else n))
""",
    "writes-a-deep-expression": "x = " + "+".join(["a"] * 2500),
}
CLASHES = {
    "folder-like-a-notebook": ["hw.ipynb/x"],
    "folder-like-a-page": ["a.html", "a.html.txt/x"],
}
FOLDER_NAMES = {"j%F6rg": os.fsdecode(b"j\xf6rg"), "two%0Alines": "two\nlines", "100%25": "100%25"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("course"), FIRST)
    write_notebook(root / "source/hw/second.ipynb", SECOND)
    (root / "source/hw/b.txt").write_text("2")
    release(Course.load(root), "hw")
    for student, code in MISCHIEF.items():
        hand_in(root, student, {"a": f"{IMPORTS}a = 1\n{code}", "b": "b = 2"})
    for student, names in CLASHES.items():
        folder = hand_in(root, student, {"a": "a = 1  # hw.ipynb", "b": "b = 2"})
        (folder / "hw.ipynb").rename(folder / "hw (1).ipynb")
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).touch()
    for name in FOLDER_NAMES.values():
        hand_in(root, name, {"a": "a = 1", "b": "b = 2"})
    grade_class(Course.load(root), "hw", sandbox="if available")
    return root


@pytest.mark.parametrize("student", [*MISCHIEF, *CLASHES, *FOLDER_NAMES])
def test_submission_is_graded_on_its_answers(root, student):
    assert auto_scores(root)[student] == {"a-test": 1, "b-test": 1}


@pytest.mark.parametrize("command", ["status", "feedback hw", "report hw", "export hw --out a.csv"])
def test_no_submission_stops_a_later_command(root, command):
    run(root, "grader", *command.split())


FILL = "for n in range(40): open(f'{n}.bin', 'wb').write(bytes(2 << 20))"
HOGS = {
    "deep": "for _ in range(1100): os.mkdir('d'); os.chdir('d')\n"
    "open('f', 'wb').write(bytes(9 << 20))\n" + "os._exit(0)\n" * 4,
    "quick": FILL,
    "unseen": """
def hide():
    kept, libc = [], ctypes.CDLL(None)
    for _ in range(40):
        with open('f', 'wb+') as file:
            os.remove('f')
            file.write(bytes(2 << 20))
            kept.append(libc.mmap(None, 4096, 1, 1, file.fileno(), 0))
    time.sleep(5)
hide()
""",
}
WRITER = "for _ in range(20): open('f', 'wb').write(bytes(1 << 20)); time.sleep(0.02)\na = 1"


def grade_on_a_small_disk(root, status):
    """Grade with a scratch disk of 48 MB, which is mounted only for that command."""
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    need(not subprocess.run([*private, "true"]).returncode, "needs user namespaces")
    (small := root.with_name("small")).mkdir(exist_ok=True)
    script = 'mount -t tmpfs -o size=48m none "$TMPDIR" && exec "$0" grade hw --jobs 3'
    done = subprocess.run(
        [*private, "sh", "-c", script, BIN / "grader"],
        cwd=root,
        env={**os.environ, "TMPDIR": str(small)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


def small_course(folder, disk_mb):
    root = make_course(folder / "course", FIRST, f"c.Grader.disk_mb = {disk_mb}")
    release(Course.load(root), "hw")
    return root


@pytest.mark.slow
def test_filling_the_disk_is_the_students_doing_and_costs_classmates_nothing(tmp_path):
    root = small_course(tmp_path, 12)
    for student, code in HOGS.items():
        hand_in(root, student, {"a": f"{IMPORTS}{code}\na = 0"})
        hand_in(root, f"{student}-neighbour", {"a": IMPORTS + WRITER})
    (hand_in(root, "heavy", {"a": "a = 0"}) / "large.bin").write_bytes(bytes(49 << 20))
    grade_on_a_small_disk(root, status=0)
    expected = dict.fromkeys([*HOGS, "heavy"], 0) | {f"{hog}-neighbour": 1 for hog in HOGS}
    assert {student: row["a-test"] for student, row in auto_scores(root).items()} == expected


def test_a_disk_smaller_than_the_limit_is_the_machines_fault(tmp_path):
    root = small_course(tmp_path, 500)
    hand_in(root, "within-the-limit", {"a": f"{FILL}\na = 1"})
    hand_in(root, "neighbour", {"a": IMPORTS + WRITER})
    assert "lower c.Grader.disk_mb" in grade_on_a_small_disk(root, status=1)
    assert auto_scores(root) == {"neighbour": {"a-test": 1}}


def test_a_job_that_meets_a_shortage_is_run_again_alone(tmp_path):
    """The hog holds a file of the test's own, which stands for the last free process."""
    held = repr(str(tmp_path / "held"))
    wait = "import os, time\nfor _ in range(600):\n    if {}: break\n    time.sleep(0.05)\n"
    tried = repr(str(tmp_path / "tried"))
    hog = f"open({held}, 'w').close()\n{wait.format(f'os.path.exists({tried})')}os.remove({held})"
    victim = (
        wait.format(f"os.path.exists({held}) or os.path.exists({tried})")
        + f"is_short = os.path.exists({held})\nopen({tried}, 'w').close()\n"
        "if is_short: raise OSError(11, 'Resource temporarily unavailable')\nprint(is_short)"
    )
    limits = Limits(60, 120, 1000, 10, 1, 10)
    jobs = [Job(((CodeCell(code),),), {}, limits) for code in (hog, victim)]
    setup = Setup((), (), CodeFacts(), {}, landlock=0)
    with closing(Engine(setup, forks=2)) as engine, ThreadPoolExecutor() as pool:
        _, transcript = pool.map(engine.run, jobs)
    assert transcript.cells[1][0] == Printed(1, "stdout", "False\n")
