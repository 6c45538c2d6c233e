"""Time a whole command, and watch the memory of all its processes."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
SAMPLE_SECONDS = 0.5
SCORES = """
    SELECT s.student_id, c.name, g.auto_score FROM grade g JOIN base_cell c ON c.id = g.cell_id
    JOIN submitted_notebook n ON n.id = g.notebook_id
    JOIN submitted_assignment s ON s.id = n.assignment_id
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu: float
    """User and system seconds of the command and all that it started."""
    megabytes: float
    """The peak of all processes together, with shared pages counted once."""


def measure(
    folder: Path, program: str | Path, *arguments: object, may_fail: bool = False
) -> Measured:
    """`program` is a command of this installation, or a whole path."""
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONPATH", None)  # It could make two installations run the same code.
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
    return Measured(
        seconds, usage.ru_utime + usage.ru_stime, max(peak / 2**20, usage.ru_maxrss / 2**10)
    )


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_full_info().pss)
    return 0


def quickest(folder: Path, program: str, *arguments: object, may_fail: bool = False) -> float:
    """The best of three, for commands so short that one disturbance would decide the ratio."""
    return min(measure(folder, program, *arguments, may_fail=may_fail).seconds for _ in range(3))


def scores(root: Path) -> set[tuple[str, str, float]]:
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return set(database.execute(SCORES))


def row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))
