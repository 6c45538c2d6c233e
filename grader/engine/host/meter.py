"""What a fork's process group has used."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from grader.engine.job import Limits
from grader.engine.transcript import Cause

MOST_FILES = 100_000
LONGEST_GAP = 1.0
"""A longer time between two readings means that the machine, or this command, was suspended."""


class Meter:
    def __init__(self, group: int, folder: Path, limits: Limits) -> None:
        self.group, self.folder, self.limits = group, folder, limits
        self.read_at = time.monotonic()
        self.tasks: dict[int, tuple[float, float]] = {}
        self.unhindered = self.computed = 0.0

    @property
    def seconds(self) -> float:
        """The time that has passed, less what the group spent waiting for a processor.

        The second term holds a group that waits only because it competes with itself.
        """
        return max(self.unhindered, self.computed / (os.cpu_count() or 1))

    @property
    def is_alive(self) -> bool:
        try:
            return psutil.Process(self.group).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def read(self) -> Cause | None:
        """Take a reading, and name the limit that is exceeded."""
        processes = []
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self.group:
                    processes.append(psutil.Process(pid))
        threads, resident = [], 0
        for process in processes:
            with suppress(psutil.Error):
                threads += [thread.id for thread in process.threads()]
                resident += process.memory_info().rss
        self._count_time(threads)
        if len(threads) > self.limits.processes:
            return "processes"
        memory = self.limits.memory_mb << 20
        if resident > memory and sum(map(_share_of_memory, processes)) > memory:
            return "memory"
        return "disk" if self._written(processes) > self.limits.disk_mb << 20 else None

    def _count_time(self, threads: list[int]) -> None:
        before, self.tasks = self.tasks, {}
        longest_wait = 0.0
        for thread in threads:
            with suppress(OSError, ValueError):
                ran, waited, _ = Path(f"/proc/{thread}/schedstat").read_text().split()
                now = self.tasks[thread] = int(ran) / 1e9, int(waited) / 1e9
                earlier = before.get(thread, (0, 0))
                self.computed += now[0] - earlier[0]
                longest_wait = max(longest_wait, now[1] - earlier[1])
        gap, self.read_at = time.monotonic() - self.read_at, time.monotonic()
        self.unhindered += min(gap - longest_wait, LONGEST_GAP)

    def _written(self, processes: list[psutil.Process]) -> float:
        size, count, pending = 0, 0, [str(self.folder)]
        while pending:
            try:
                with os.scandir(pending.pop()) as entries:
                    for entry in entries:
                        size, count = size + entry.stat().st_blocks * 512, count + 1
                        pending += [entry.path] if entry.is_dir(follow_symlinks=False) else []
                        if count > MOST_FILES:
                            return float("inf")
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # A folder that is closed to us, or too deep, could hold anything.
                return float("inf")
        deleted = {}
        for process in processes:
            with suppress(OSError):
                for link in Path(f"/proc/{process.pid}/fd").iterdir():
                    if not (status := link.stat()).st_nlink:
                        deleted[status.st_ino] = status.st_blocks * 512
        return size + sum(deleted.values())


def _share_of_memory(process: psutil.Process) -> int:
    """Its memory, with pages that forks share counted once. Slower to read than the plain size."""
    with suppress(psutil.Error, AttributeError):
        return int(process.memory_full_info().pss)
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0
