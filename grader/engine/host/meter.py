"""What a fork's process group has used."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psutil

from grader.engine.job import Limits
from grader.engine.transcript import Cause

MOST_FILES = 100_000
SPARE_BYTES, SPARE_FILES = 16 << 20, 100
"""A disk with less room than this counts as full."""
SECONDS_PER_FILE = 2e-5
"""Each file of the course puts off the next count, which would otherwise keep a core busy."""
SHORTEST_PAUSE = 0.1
EXIT_SECONDS = 10
LONGEST_GAP = 1.0
"""A longer time between two readings means that the machine, or this command, was suspended."""


def has_room(folder: Path, size: int = 0, files: int = 0) -> bool:
    """Whether the disk of `folder` can take this much without becoming full."""
    disk = os.statvfs(folder)
    has_inodes = not disk.f_files or disk.f_favail >= files + SPARE_FILES
    return has_inodes and disk.f_bavail * disk.f_frsize >= size + SPARE_BYTES


class Usage(NamedTuple):
    size: int = 0
    files: int = 0


def usage(folder: Path, most: int = sys.maxsize - 1) -> Usage:
    """What a folder holds. The count stops once it is past `most`."""
    size, count, pending = 0, 0, [str(folder)]
    while pending and count <= most:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in islice(entries, most + 1 - count):
                    size, count = size + entry.stat().st_blocks * 512, count + 1
                    pending += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # A folder that is closed to us, or too deep, could hold anything.
            return Usage(size, most + 1)
    return Usage(size, count)


class Meter:
    def __init__(self, group: int, folder: Path, limits: Limits, given: Usage) -> None:
        """`given` is the course's own share of the folder, which does not count."""
        self.group, self.folder, self.limits, self.given = group, folder, limits, given
        self.read_at = self.disk_read_at = time.monotonic()
        self.tasks: dict[int, tuple[float, float]] = {}
        self.unhindered = self.computed = 0.0
        self.saw_full_disk = self.is_over_quota = False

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

    def _processes(self) -> list[psutil.Process]:
        processes = []
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self.group:
                    processes.append(psutil.Process(pid))
        return processes

    def wait_for_exit(self) -> None:
        """Wait until the killed processes have given back their memory and their deleted files."""
        deadline = time.monotonic() + EXIT_SECONDS
        for process in self._processes():
            with suppress(OSError, psutil.Error):
                while time.monotonic() < deadline and (
                    process.status() != psutil.STATUS_ZOMBIE or len(_threads(process)) > 1
                ):
                    time.sleep(0.002)

    def read(self) -> Cause | None:
        """Take a reading, and name the limit that is exceeded."""
        processes = self._processes()
        threads, resident = [], 0
        for process in processes:
            with suppress(OSError, psutil.Error):
                threads += _threads(process)
                resident += process.memory_info().rss
        self._count_time(threads)
        if len(threads) > self.limits.processes:
            return "processes"
        memory = self.limits.memory_mb << 20
        if resident > memory and sum(map(_share_of_memory, processes)) > memory:
            return "memory"
        pause = self.given.files * SECONDS_PER_FILE - SHORTEST_PAUSE
        return self.read_disk(processes) if self.read_at - self.disk_read_at > pause else None

    def read_disk(self, processes: Sequence[psutil.Process] = ()) -> Cause | None:
        self.saw_full_disk |= not has_room(self.folder.parent)
        self.is_over_quota |= self._written(processes) > self.limits.disk_mb << 20
        self.disk_read_at = time.monotonic()
        return "disk" if self.is_over_quota or self.saw_full_disk else None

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

    def _written(self, processes: Sequence[psutil.Process]) -> float:
        size, count = usage(self.folder, MOST_FILES + self.given.files)
        if count > MOST_FILES + self.given.files:
            return float("inf")
        deleted = {}
        for process in processes:
            with suppress(OSError):
                for link in Path(f"/proc/{process.pid}/fd").iterdir():
                    if not (status := link.stat()).st_nlink:
                        deleted[status.st_ino] = status.st_blocks * 512
        return size + sum(deleted.values()) - self.given.size


def _threads(process: psutil.Process) -> list[int]:
    if sys.platform == "linux":  # psutil fails on a thread whose name holds ") " and spaces.
        return [int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir()]
    return [thread.id for thread in process.threads()]


def _share_of_memory(process: psutil.Process) -> int:
    """Its memory, with pages that forks share counted once. Slower to read than the plain size."""
    with suppress(psutil.Error, AttributeError):
        return int(process.memory_full_info().pss)
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0
