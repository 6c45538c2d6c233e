"""Time a whole command, and watch the memory of all its processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    """The peak of all processes together, with shared pages counted once."""


def measure(folder: Path, program: str, *arguments: object, may_fail: bool = False) -> Measured:
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    command = [str(BIN / program), *map(str, arguments)]
    peak, ended = 0, threading.Event()

    def watch(process: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(map(_memory, family)))

    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        threading.Thread(target=watch, args=[process]).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        ended.set()
        if status and not may_fail:
            log.seek(0)
            raise subprocess.SubprocessError(f"{' '.join(command)} failed:\n{log.read()}")
    # A command shorter than one sample still has the peak of its largest process.
    return Measured(seconds, max(peak / 2**20, usage.ru_maxrss / 2**10))


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_full_info().pss)
    return 0


def quickest(folder: Path, program: str, *arguments: object, may_fail: bool = False) -> float:
    """The best of three, for commands so short that one disturbance would decide the ratio."""
    return min(measure(folder, program, *arguments, may_fail=may_fail).seconds for _ in range(3))
