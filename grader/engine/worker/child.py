"""The life of a fork: receive a task, get confined, carry it out."""

import os
import pickle
import resource
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from grader.engine.job import Comparisons, Limits, Task
from grader.engine.sandbox import shims
from grader.engine.transcript import Began, Compared, Done, Ready
from grader.engine.worker.cell_runner import CellRunner
from grader.engine.worker.warm_state import WarmState
from grader.engine.worker.workdir import CourseFiles, remove_tree
from grader.files import write_files


def main(warm: WarmState, descriptor: int) -> None:
    os.setsid()
    channel = warm.channel
    channel.open(descriptor)
    try:
        with open(descriptor, "rb", closefd=False) as stream:
            task, folder, limits = pickle.load(stream)
        files = _prepare_folder(warm, task, folder) if isinstance(task, Task) else None
        _confine(warm, [folder, files.copies] if files else [folder], limits)
    except Exception as error:
        channel.send(Ready(f"{type(error).__name__}: {error}"))
        return
    channel.send(Ready())
    if files:
        channel.room = limits.output_mb << 20
        if warm.sandbox and any("/tmp" in c.source for cells in task.job.notebooks for c in cells):
            _redirect_tmp(warm, folder, [*warm.sandbox.readable, str(folder), str(files.copies)])
        if not task.job.draws:
            _draw_nothing(warm)
        CellRunner(warm, task, files).run()
    else:
        _compare(warm, task)
    channel.send(Done())


def _prepare_folder(warm: WarmState, task: Task, folder: Path) -> CourseFiles:
    work, home = Path(task.job.folder or folder / "work"), folder / "home"
    names = warm.setup.files.keys() - task.job.files.keys()
    files = CourseFiles(warm.originals, work, names)
    _make_usable(home)
    if not task.job.folder and _make_usable(work):
        for name in names:
            files.copy(name)
        write_files(work, task.job.files)
    os.chdir(work)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(home)
    # As in a kernel: after the standard library and before the installed packages.
    installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
    sys.path.insert(next(installed, 0), "")
    if "grader" in warm.own_modules and not warm.setup.has_checks:
        del sys.modules["grader"]  # The course has a module of its own by this name.
    return files


def _make_usable(folder: Path) -> bool:
    """Returns whether it had to be made: an earlier notebook may have removed or replaced it."""
    if folder.is_dir() and folder.stat().st_mode & 0o700 == 0o700:
        return False
    remove_tree(folder)
    folder.mkdir(parents=True)
    return True


def _confine(warm: WarmState, writable: list[Path], limits: Limits) -> None:
    # These count per file and per process, and the second counts memory that is only reserved.
    # They refuse the absurd at once. The supervisor holds the totals.
    largest = (limits.disk_mb << 20) + warm.largest_file
    ceilings = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: largest}
    if sys.platform == "linux":
        ceilings[resource.RLIMIT_DATA] = (2 * limits.memory_mb + 2048) << 20
    for kind, ceiling in ceilings.items():
        hard = resource.getrlimit(kind)[1]
        lowest = ceiling if hard == resource.RLIM_INFINITY else min(ceiling, hard)
        resource.setrlimit(kind, (lowest, lowest))
    with suppress(OSError):  # A machine that runs out of memory then ends a fork, not the command.
        Path("/proc/self/oom_score_adj").write_text("1000")
    if warm.sandbox:
        warm.sandbox.enter(writable)
        if warm.sandbox.blocks_all_signals:
            shims.relay_signals(warm.channel.send)


def _redirect_tmp(warm: WarmState, folder: Path, allowed: list[str]) -> None:
    shims.redirect_tmp(folder / "home", allowed)
    warm.guard.accept_changes()
    warm.shell.user_ns["open"] = open  # IPython keeps a wrapper of its own there.


def _draw_nothing(warm: WarmState) -> None:
    vars(warm.shell.display_formatter)["format"] = lambda *_, **__: ({}, {})


def _compare(warm: WarmState, comparisons: Comparisons) -> None:
    from grader.checks.compare.dispatch import compare

    for number, (got, reference) in comparisons.pairs.items():
        warm.channel.send(Began((number, 0, 0), resets_clock=True))
        mismatch = compare(got, reference)
        warm.channel.send(Compared(number, mismatch))
