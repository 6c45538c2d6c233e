"""The life of a fork: receive a task, get confined, carry it out."""

import os
import pickle
import resource
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

from grader.engine.job import Comparisons, Limits, Script
from grader.engine.sandbox import shims
from grader.engine.transcript import Began, Compared, Done, Ready
from grader.engine.worker.cell_runner import Runner
from grader.engine.worker.warm_state import Kernel
from grader.engine.worker.workdir import CourseFiles, write_files


def live(kernel: Kernel, descriptor: int) -> None:
    os.setsid()
    channel = kernel.channel
    channel.open(descriptor)
    try:
        with open(descriptor, "rb", closefd=False) as stream:
            task, folder, limits = pickle.load(stream)
        files = _furnish(kernel, task, folder) if isinstance(task, Script) else None
        _confine(kernel, [folder, files.copies] if files else [folder], limits)
    except Exception as error:
        channel.send(Ready(f"{type(error).__name__}: {error}"))
        return
    channel.send(Ready())
    if files:
        channel.room = limits.output_mb << 20
        if kernel.sandbox and any(
            "/tmp" in c.source for cells in task.job.notebooks for c in cells
        ):
            _redirect_tmp(
                kernel, folder, [*kernel.sandbox.readable, str(folder), str(files.copies)]
            )
        if not task.job.draws:
            _draw_nothing(kernel)
        Runner(kernel, task, files).run()
    else:
        _compare(kernel, task)
    channel.send(Done())


def _furnish(kernel: Kernel, script: Script, folder: Path) -> CourseFiles:
    work, home = Path(script.job.folder or folder / "work"), folder / "home"
    names = kernel.setup.files.keys() - script.job.files.keys()
    files = CourseFiles(kernel.originals, work, names)
    if script.notebook == 0:
        work.mkdir(exist_ok=True)
        home.mkdir()
        for name in names:
            files.copy(name)
        write_files(work, script.job.files)
    os.chdir(work)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(home)
    # As in a kernel: after the standard library and before the installed packages.
    installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
    sys.path.insert(next(installed, 0), "")
    return files


def _confine(kernel: Kernel, writable: list[Path], limits: Limits) -> None:
    # These count per file and per process, and the second counts memory that is only reserved.
    # They refuse the absurd at once. The supervisor holds the totals.
    ceilings = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: limits.disk_mb << 20}
    if sys.platform == "linux":
        ceilings[resource.RLIMIT_DATA] = (2 * limits.memory_mb + 2048) << 20
    for kind, ceiling in ceilings.items():
        hard = resource.getrlimit(kind)[1]
        lowest = ceiling if hard == resource.RLIM_INFINITY else min(ceiling, hard)
        resource.setrlimit(kind, (lowest, lowest))
    if kernel.sandbox:
        kernel.sandbox.enter(writable)
        if kernel.sandbox.blocks_all_signals:
            shims.relay_signals(kernel.channel.send)


def _redirect_tmp(kernel: Kernel, folder: Path, allowed: list[str]) -> None:
    shims.redirect_tmp(folder / "home", allowed)
    kernel.guard.accept_changes()
    kernel.shell.user_ns["open"] = open  # IPython keeps a wrapper of its own there.


def _draw_nothing(kernel: Kernel) -> None:
    vars(kernel.shell.display_formatter)["format"] = lambda *_, **__: ({}, {})


def _compare(kernel: Kernel, comparisons: Comparisons) -> None:
    from grader.checks.compare.dispatch import compare

    for number, (got, reference) in comparisons.pairs.items():
        kernel.channel.send(Began((number, 0, 0), resets_clock=True))
        mismatch = compare(got, reference)
        kernel.channel.send(Compared(number, astuple(mismatch) if mismatch else None))
