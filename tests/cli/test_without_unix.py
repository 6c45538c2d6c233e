"""The commands on a system that lacks what Windows lacks."""

import subprocess
import sys

import pytest
from courses import answer, graded, hand_in, make_course, run

pytestmark = pytest.mark.slow

# Libraries choose their ways by sys.platform, so only our own code is denied the modules.
WITHOUT_UNIX = """
import builtins, os, signal, socket, sys

def guarded(name, globals=None, *rest, real=builtins.__import__, **named):
    is_ours = (globals or {}).get("__name__", "").startswith("grader.")
    if is_ours and name in ("fcntl", "grp", "pwd", "resource", "termios"):
        raise ModuleNotFoundError(name)
    return real(name, globals, *rest, **named)

import filelock, psutil
builtins.__import__ = guarded
os.supports_dir_fd = set()
del os.fork, os.getuid, os.killpg, os.O_PATH, signal.SIGKILL, signal.SIGHUP, socket.send_fds

from grader.cli import main
main()
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    solution = "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"
    cells = [answer("x", solution), graded("test", 1, "assert x == 1")]
    root = make_course(tmp_path_factory.mktemp("course"), cells)
    run(root, "grader", "release", "hw")
    hand_in(root, "al", {"x": "x = 1"})
    run(root, "grader", "grade", "hw")
    return root


def without_unix(root, *arguments):
    command = [sys.executable, "-c", WITHOUT_UNIX, *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def test_feedback_is_written(root):
    done = without_unix(root, "feedback", "hw")
    assert done.returncode == 0, done.stderr
    assert (root / "feedback/al/hw/hw.html").is_file()


@pytest.mark.parametrize("command", [("release", "hw"), ("check", "release/hw/hw.ipynb")])
def test_running_a_notebook_is_refused_with_the_way_out(root, command):
    done = without_unix(root, *command)
    assert done.stderr.startswith("error: notebooks can be run only on Linux and macOS")
    assert "WSL" in done.stderr
    assert (root / "release/hw/hw.ipynb").is_file()
