"""The kernels that universities run, imitated by changing what one system call answers."""

import errno
import subprocess
import sys

import pytest
from courses import answer, auto_scores, graded, hand_in, make_course, need, run

from grader.engine.sandbox import confinement, landlock

MOVES = """
import os, shutil, subprocess
from pathlib import Path
for name in ("a", "b", "a/inner"):
    os.mkdir(name)
Path("f").write_text("1"); Path("a/f").write_text("old")
Path("f").replace("a/f")
os.rename("a/f", "a/inner/f")
os.rename("a/inner", "b/inner")
os.link("b/inner/f", "g")
shutil.move("g", "a")
found = sorted((str(p), p.read_text()) for p in Path().rglob("[fg]"))
"""
GIT = """
import subprocess
script = "git init -q r && cd r && echo 1 >x && git add x && git commit -qm first && git log"
who = "git config --global user.name a && git config --global user.email a@example.org"
said = subprocess.run(f"{who} && {script}", shell=True, capture_output=True, text=True)
"""
CELLS = [
    answer("moves", MOVES),
    graded("moved", 1, "assert found == [('a/g', '1'), ('b/inner/f', '1')], found"),
    answer("git", GIT),
    graded("committed", 1, "assert 'first' in said.stdout and not said.returncode, said"),
]


def test_right_work_keeps_its_points_under_the_first_landlock(tmp_path):
    need(landlock.version(), "needs Landlock")
    root = make_course(tmp_path, CELLS)
    run(root, "grader", "release", "hw")
    hand_in(root, "ann", {"moves": MOVES, "git": GIT})
    program = "from grader.engine.sandbox import landlock; landlock.version = lambda: 1\n"
    program += "from grader.cli import main; main()"
    subprocess.run([sys.executable, "-c", program, "grade", "hw"], cwd=root, check=True)
    assert auto_scores(root) == {"ann": {"moved": 1, "committed": 1}}
    assert "ok   sandbox: submissions run confined" in run(root, "grader", "doctor", status=1)


def test_a_kernel_that_reports_more_than_it_can_do_is_used_for_what_it_can(monkeypatch):
    need(landlock.version(), "needs Landlock")
    real, most = landlock.system_call, landlock.version()

    def as_rhel_9(name, number, attributes, *rest):
        if attributes and attributes[16]:
            raise OSError(errno.EINVAL, "Invalid argument")
        return real(name, number, attributes, *rest) if attributes else 6

    monkeypatch.setattr(landlock, "system_call", as_rhel_9)
    assert min(most, 5) <= landlock.version() <= 5


@pytest.mark.parametrize(
    ("code", "advice"),
    [(errno.ENOSYS, "gVisor"), (errno.EOPNOTSUPP, "lsm="), (errno.EPERM, "seccomp profile")],
)
def test_without_landlock_the_message_says_what_would_help(monkeypatch, code, advice):
    def refuse(*_):
        raise OSError(code, "")

    monkeypatch.setattr(landlock, "system_call", refuse)
    assert advice in confinement.unavailable()
