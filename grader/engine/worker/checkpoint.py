"""A fork that has run the instructor's set-up cells, and then forks for one job at a time.

Like the warm process, it holds no solution, reference or submission: jobs go to its forks.
"""

import gc
import os
import random
import re
import signal
import socket
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from types import FunctionType

from grader.checks.introspection.origins import nested
from grader.engine.sandbox.landlock import system_call

CLOCKS = (time.time, time.monotonic, time.perf_counter, time.time_ns, time.perf_counter_ns)
TIMERS = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL)
FONTS = (".ttf", ".otf")
"""Matplotlib keeps these open, and opens them anew in a fork."""


class Checkpoint:
    """Make it before the set-up runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.held = self._held()
        self.began = [clock() for clock in CLOCKS]
        child_subreaper = 36  # So that it can wait for all that a job has started.
        system_call("prctl", child_subreaper, 1, 0, 0, 0)

    def can_fork(self, variables: Mapping[str, object], later_cells: Iterable[str]) -> bool:
        """Whether a fork would go on just as this process would, and share nothing with another."""
        gc.collect()
        with suppress(ChildProcessError):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            return False
        functions = (each for each in variables.values() if type(each) is FunctionType)
        read = {name for f in functions for code in nested(f.__code__) for name in code.co_names}
        read.update(word for text in later_cells for word in re.findall(r"\w+", text))
        return (
            not any(map(_is_special, self.folder.rglob("*")))
            and len(list(Path("/proc/self/task").iterdir())) == 1
            and self._held() <= self.held
            and not any(signal.getitimer(timer)[0] for timer in TIMERS)
            and not any(self._is_time(variables[name]) for name in read & variables.keys())
        )

    def _held(self) -> set[str]:
        """The open files and the mapped memory, where forks would share them."""
        held = set()
        for link in Path("/proc/self/fd").iterdir():
            with suppress(FileNotFoundError):
                if not (target := str(link.readlink())).endswith(FONTS):
                    held.add(f"{link.name} {target}")
        for line in Path("/proc/self/maps").read_text().splitlines():
            if line.split()[1][1::2] == "ws" or str(self.folder) in line:
                held.add(line)
        return held

    def _is_time(self, value: object) -> bool:
        """Whether it is the reading of a clock, from which later cells would count too much."""
        if isinstance(value, datetime):
            return abs(value.replace(tzinfo=None) - datetime.now()).days < 2
        spans = zip(self.began, CLOCKS, strict=True)
        return isinstance(value, int | float) and any(a <= value <= now() for a, now in spans)

    def serve(self, descriptor: int) -> int:
        """Returns only in a fork, with the descriptor of its channel."""
        control, state = socket.socket(fileno=descriptor), random.getstate()
        gc.freeze()
        while descriptors := socket.recv_fds(control, 1, 2)[1]:
            channel, leash = descriptors
            if not (pid := os.fork()):
                os.setpgid(0, 0)
                control.close()
                os.close(leash)
                os.set_inheritable(channel, False)
                random.setstate(state)  # Python seeds it anew in every fork.
                return channel
            os.close(channel)
            with suppress(OSError):
                os.write(leash, pid.to_bytes(4))
                os.read(leash, 1)
            for kill in (os.kill, os.killpg):
                with suppress(OSError):
                    kill(pid, signal.SIGKILL)
            with suppress(ChildProcessError):
                while True:
                    os.wait()
            with suppress(
                OSError
            ):  # Now nothing of the job is left that could write to the folder.
                os.write(leash, b"+")
            os.close(leash)
        os._exit(0)


def _is_special(path: Path) -> bool:
    return path.is_symlink() or not (path.is_file() or path.is_dir())


def end_session(leader: int) -> None:
    """Kill a checkpoint's forks, which are in its session but in process groups of their own."""
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(pid := int(entry.name)) == leader:
                os.killpg(os.getpgid(pid), signal.SIGKILL)
