"""The life of a fork: receive a task, get confined, carry it out."""

import os
import pickle
import resource
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from grader.engine.job import Comparisons, Limits, Task
from grader.engine.sandbox import shims
from grader.engine.transcript import Began, Compared, Done, Ready
from grader.engine.worker.checkpoint import Checkpoint
from grader.engine.worker.python_files.file_runner import FileRunner
from grader.engine.worker.warm_state import WarmState
from grader.engine.worker.workdir import CourseFiles, remove_tree
from grader.files import write_files


def main(warm: WarmState, descriptor: int) -> None:
    os.setsid()
    with _preparing(warm, descriptor) as (task, folder, limits):
        files = _prepare_folder(warm, task, folder) if isinstance(task, Task) else None
        is_checkpoint = bool(files and task.becomes_checkpoint)
        _confine(warm, [folder, files.copies] if files else [folder], limits, is_checkpoint)
    if not files:
        _compare(warm, task)
        warm.channel.send(Done())
        return
    warm.channel.room = limits.output_mb << 20
    if warm.sandbox and task.job.names_tmp:
        _redirect_tmp(warm, folder, [*warm.sandbox.readable, str(folder), str(files.copies)])
    checkpoint = Checkpoint(folder) if is_checkpoint else None
    runner = FileRunner(warm, task, files)
    runner.run()
    if checkpoint:
        _fork_from(checkpoint, runner)
    warm.channel.send(Done())


@contextmanager
def _preparing(warm: WarmState, descriptor: int) -> Iterator[tuple[Any, Path, Limits]]:
    """Receive a task. What goes wrong in the block is reported as the machine's fault."""
    warm.channel.open(descriptor)
    try:
        with open(descriptor, "rb", closefd=False) as stream:
            received = pickle.load(stream)
        yield received
    except Exception as error:
        warm.channel.send(Ready(f"{type(error).__name__}: {error}"))
        os._exit(0)
    warm.channel.send(Ready())


def _fork_from(checkpoint: Checkpoint, runner: FileRunner) -> None:
    """If that is safe, fork for each job that comes, and run the rest of its notebook there."""
    warm, files = runner.warm, runner.files
    ran = {cell.source for cell in runner.job.notebooks[0]}
    if not checkpoint.can_fork(warm.shell.user_ns, {*warm.setup.given, *warm.setup.tests} - ran):
        return
    current, changed = Path.cwd(), files.changed()
    warm.channel.send(Done(can_fork=True))
    with _preparing(warm, checkpoint.serve(warm.channel.descriptor)) as (task, folder, limits):
        write_files(files.copies, task.job.files)
        files.look_again(changed)
        os.chdir(current)
        _confine(warm, [folder], limits, is_checkpoint=False)
    runner.resume(task)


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


def _confine(warm: WarmState, writable: list[Path], limits: Limits, is_checkpoint: bool) -> None:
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
        warm.sandbox.enter(writable, as_checkpoint=is_checkpoint)
        if warm.sandbox.blocks_all_signals and not is_checkpoint:
            shims.relay_signals(warm.channel.send)


def _redirect_tmp(warm: WarmState, folder: Path, allowed: list[str]) -> None:
    shims.redirect_tmp(folder / "home", allowed)
    warm.guard.accept_changes()
    warm.shell.user_ns["open"] = open  # IPython keeps a wrapper of its own there.


def _compare(warm: WarmState, comparisons: Comparisons) -> None:
    from grader.checks.compare.dispatch import compare

    for number, (got, reference) in comparisons.pairs.items():
        warm.channel.send(Began((number, 0, 0), resets_clock=True))
        mismatch = compare(got, reference)
        warm.channel.send(Compared(number, mismatch))
