"""Stand-ins that keep `multiprocessing` working inside the sandbox."""

import _multiprocessing
import ctypes
import mmap
import multiprocessing
import multiprocessing.heap
import os
from collections.abc import Callable
from typing import Any

from grader.engine.landlock import system_call
from grader.engine.transcript import Event, Signalled


def avoid_shared_memory_folder() -> None:
    """/dev/shm is common to all users, so semaphores go into memory that only forks share."""
    named: Any = _multiprocessing.SemLock
    pages: list[mmap.mmap] = []

    class SemLock:
        SEM_VALUE_MAX = named.SEM_VALUE_MAX

        def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
            pages.append(mmap.mmap(-1, mmap.PAGESIZE))
            address = ctypes.addressof(ctypes.c_char.from_buffer(pages[-1]))
            system_call("sem_init", address, 1, value)
            return named._rebuild(address, kind, maxvalue, None)

    vars(_multiprocessing)["SemLock"] = SemLock
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    context: Any = multiprocessing.context._default_context
    context._default_context = multiprocessing.get_context("fork")


def relay_signals(send: Callable[[Event], None]) -> None:
    """Have the supervisor send signals, which it does only within the fork's process group."""
    direct = os.kill

    def kill(pid: int, number: int, /) -> None:
        try:
            direct(pid, number)
        except PermissionError:
            if os.getpgid(pid) != os.getpgid(0):
                raise
            send(Signalled(pid, int(number)))

    os.kill = kill
