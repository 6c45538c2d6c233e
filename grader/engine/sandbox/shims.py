"""Stand-ins for what ordinary notebooks use and the sandbox does not allow."""

import _multiprocessing
import builtins
import ctypes
import errno
import functools
import io
import mmap
import multiprocessing
import multiprocessing.heap
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable
from copy import copy as shallow_copy
from pathlib import Path
from typing import Any

from grader.engine.sandbox.landlock import system_call
from grader.engine.transcript import Event, Signalled

TAKE_A_PATH = (
    "access chdir listdir lstat mkdir open remove rename replace rmdir scandir stat unlink"
)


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


def load_batches_in_process() -> None:
    """PyTorch's workers hand over their tensors through /dev/shm and a socket."""
    if (module := sys.modules.get("torch.utils.data")) is None:
        return
    iterate = module.DataLoader.__iter__

    def without_workers(loader: Any) -> Any:
        if loader.num_workers:
            loader = shallow_copy(loader)
            vars(loader).update(num_workers=0, timeout=0, persistent_workers=False)
        return iterate(loader)

    module.DataLoader.__iter__ = without_workers


def move_by_copying() -> None:
    """The first Landlock treats every folder as another file system, so do what `mv` does then."""
    rename = os.rename

    def across_folders(direct: Callable[..., None], is_move: bool) -> Callable[..., None]:
        @functools.wraps(direct)
        def call(src: Any, dst: Any, **options: Any) -> None:
            try:
                direct(src, dst, **options)
            except OSError as error:
                if error.errno != errno.EXDEV or options:
                    raise
                source, target = Path(os.fsdecode(src)), Path(os.fsdecode(dst))
                copy = target.with_name(f".{uuid.uuid4().hex}")
                (shutil.copytree if source.is_dir() else shutil.copy2)(source, copy)
                rename(copy, target)
                if is_move:
                    (shutil.rmtree if source.is_dir() else os.unlink)(source)

        return call

    os.rename = os.replace = across_folders(rename, is_move=True)
    os.link = across_folders(os.link, is_move=False)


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


def redirect_tmp(home: Path, allowed: Iterable[str]) -> None:
    """Have Python's file functions take "/tmp/x" for a file in the job's own folder."""
    own = home / "tmp"
    own.mkdir(exist_ok=True)
    real = tuple(f"{path}/" for path in allowed)

    def moved(argument: Any) -> Any:
        path = os.fspath(argument) if isinstance(argument, os.PathLike) else argument
        if isinstance(path, str) and f"{path}/".startswith("/tmp/"):
            is_real = f"{path}/".startswith(real) or any(r.startswith(f"{path}/") for r in real)
            if path.rstrip("/") == "/tmp" or not is_real:
                return f"{own}{path.removeprefix('/tmp')}"
        return argument

    def redirected(function: Any) -> Any:
        return functools.wraps(function)(lambda *args, **kw: function(*map(moved, args), **kw))

    builtins.open = io.open = redirected(io.open)
    vars(os).update({name: redirected(getattr(os, name)) for name in TAKE_A_PATH.split()})
