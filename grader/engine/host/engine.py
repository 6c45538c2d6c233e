"""Start the warm process, and run jobs in forks of it."""

import os
import pickle
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from grader.checks.observation import Observation
from grader.engine.host.checkpoints import Checkpoint, Checkpoints
from grader.engine.host.fork import forked
from grader.engine.host.meter import MOST_FILES, Meter, Usage, has_room, usage
from grader.engine.host.slots import Slots
from grader.engine.host.supervisor import MachineFault, Supervisor
from grader.engine.job import CHECKPOINT, FORK, Comparisons, Job, Limits, Setup, Task
from grader.engine.transcript import Cause, Checked, Place, Raised, Transcript
from grader.engine.worker.workdir import ORIGINALS, remove_tree
from grader.errors import GraderError

MOST_REPLAYS = 64
SHORTAGE = re.compile(r"\[Errno (11|12|23|28|122)\]|can't start new thread")
"""What Python says when the machine is out of processes, memory, open files or disk."""
INHERITED = ["HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "TZ"]
# libgomp hangs in a fork once it has started threads, and the cores are shared out by job anyway.
THREAD_POOLS = ["OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA"]
ENVIRONMENT = {
    **{f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS},
    "VECLIB_MAXIMUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "LANG": "C.UTF-8",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
    "PIP_NO_INDEX": "1",  # Or a leftover `%pip install` retries the network for many seconds.
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "USER": "student",
}
Blame = Callable[[Meter], bool]
"""Says whether a full disk is the doing of the job that was measured."""


class Engine:
    """Runs jobs, from any thread. It is made at once, while the warm process is still importing."""

    def __init__(self, setup: Setup, forks: int) -> None:
        if not hasattr(os, "fork"):
            raise GraderError(
                "notebooks can be run only on Linux and macOS.\nOn Windows, run this in WSL."
            )
        self.scratch = Path(tempfile.mkdtemp(prefix="grader-")).resolve()
        self.control, theirs = socket.socketpair()
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        environment["MPLCONFIGDIR"] = str(cache / "grader" / "matplotlib")
        environment["IPYTHONDIR"] = environment["TMPDIR"] = str(self.scratch)
        with theirs:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "grader.engine.worker.forkserver",
                    str(theirs.fileno()),
                ],
                cwd=self.scratch,
                env={**environment, **ENVIRONMENT, **setup.environment},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self.log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # It must outlive a kill of this group, to clean up.
            )
        self.slots = Slots(forks)
        self.checkpoints = Checkpoints(forks, self._new_checkpoint)
        self.full_disks = 0
        self.is_closed = False
        self.greeting: Any = None
        self.given = Usage()
        self.greeter = threading.Thread(target=self._greet, args=[setup], daemon=True)
        self.greeter.start()

    def _greet(self, setup: Setup) -> None:
        with suppress(OSError, EOFError), self.control.makefile("rb") as stream:
            self.control.sendall(pickle.dumps(setup))
            self.greeting = pickle.load(stream)
            self.given = usage(self.scratch / ORIGINALS)

    def libraries(self) -> tuple[dict[str, str], list[str]]:
        """The versions of those that are loaded, and the names of those that are missing."""
        self.greeter.join()
        if isinstance(self.greeting, GraderError):
            raise self.greeting
        if self.greeting is None:
            self.log.seek(0)
            said = self.log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise GraderError(f"the process that runs notebooks did not start.\n{said}")
        versions, missing = self.greeting
        return versions, missing

    def close(self) -> None:
        """End every fork. Jobs that are under way raise MachineFault."""
        self.is_closed = True
        with suppress(OSError):
            self.control.shutdown(socket.SHUT_RDWR)
        if self.greeting is None:
            self.process.kill()
        self.process.wait()
        self.greeter.join()
        self.checkpoints.close()
        self.control.close()
        self.log.close()
        remove_tree(self.scratch)

    def run(self, job: Job) -> Transcript:
        return self._undisturbed(partial(self._run, job), job.limits)

    def compare(self, pairs: Sequence[tuple[bytes, Observation]], limits: Limits) -> Transcript:
        """Compare in a confined fork. A pair that passes a limit there leaves no event."""
        work = partial(self._compare, pairs, limits)
        return self._undisturbed(work, limits) if pairs else Transcript()

    def _undisturbed(self, work: Callable[[Blame], Transcript], limits: Limits) -> Transcript:
        """If the machine ran short of something, do the work again with no other job running.

        The shortage may have been a classmate's doing. Only what happens alone decides whether it
        is the submission's fault, the machine's or nobody's.
        """
        self.libraries()
        with suppress(MachineFault, OSError), self.slots.take(alone=False):
            before = self.full_disks, _out_of_memory_kills()
            transcript = work(lambda meter: False)
            if before == (self.full_disks, _out_of_memory_kills()) and not _ran_short(transcript):
                return transcript
        try:
            with self.slots.take(alone=True):
                self.checkpoints.trim()
                size, files = self.given
                fits = has_room(self.scratch, size + (limits.disk_mb << 20), files + MOST_FILES)
                return work(lambda meter: fits or meter.is_over_quota)
        except OSError as error:
            raise MachineFault(f"a notebook could not be started: {error}") from error

    def _run(self, job: Job, blame: Blame) -> Transcript:
        """Run the job, and again without each step that ends its process."""
        skip: dict[Place, Cause] = {}
        seconds_left = job.limits.total_seconds
        for replay in range(MOST_REPLAYS):
            cause = None
            with self._start(job, from_top=replay > 0) as (folder, transcript, checkpoint):
                for notebook in range(len(job.notebooks)):
                    task = Task(job, notebook, skip, in_lockstep=replay > 0)
                    cause, watch = self._fork(
                        task, folder, job.limits, transcript, blame, seconds_left, checkpoint
                    )
                    checkpoint = None
                    seconds_left -= watch.meter.seconds
                    skip.update(dict.fromkeys(watch.interrupted, "timeout"))
                    if cause:
                        break
            if cause is None:
                return transcript
            if seconds_left <= 0 or (job.fail_fast and cause != "crash"):
                break
            if replay and watch.place == (0, 0, 0):  # No step has run, so none can be left out.
                break
            # The first run blames no step but a slow one. A crash may have been the machine's
            # doing, and an excess is often noticed only after the step that caused it.
            if replay or cause == "timeout":
                skip[watch.place] = cause
        transcript.abandoned = cause
        return transcript

    def _compare(
        self, pairs: Sequence[tuple[bytes, Observation]], limits: Limits, blame: Blame
    ) -> Transcript:
        pending, transcript = dict(enumerate(pairs)), Transcript()
        suspects = set[int]()
        while pending:
            with self._folder() as folder:
                task = Comparisons(pending)
                cause, watch = self._fork(task, folder, limits, transcript, blame, float("inf"))
            stopped_at = watch.place[0]
            resume_at = stopped_at + (cause != "crash" or stopped_at in suspects)
            suspects.add(stopped_at)  # As in `_run`, one crash is not held against it.
            pending = {n: pair for n, pair in pending.items() if cause and n >= resume_at}
        return transcript

    @contextmanager
    def _start(
        self, job: Job, from_top: bool
    ) -> Iterator[tuple[Path, Transcript, Checkpoint | None]]:
        """The job's folder, and if its set-up has been run, the transcript and the checkpoint."""
        if not has_room(self.scratch):
            raise self._full_disk()
        with (
            nullcontext() if from_top else self.checkpoints.lend(job) as checkpoint,
            checkpoint.filled() if checkpoint else self._folder() as folder,
        ):
            yield folder, checkpoint.start_of(job) if checkpoint else Transcript(), checkpoint

    def _new_checkpoint(self, setup: Job) -> Checkpoint | None:
        """None if the set-up fails in any way, or leaves what a fork cannot take along."""
        with ExitStack() as stack:
            folder, transcript = stack.enter_context(self._folder()), Transcript()
            task = Task(setup, 0, {}, in_lockstep=False, becomes_checkpoint=True)
            fork = stack.enter_context(
                forked(self.control, CHECKPOINT, (task, folder, setup.limits))
            )
            meter = Meter(fork.pid, folder, setup.limits, self.given)
            supervisor = Supervisor(meter, setup.limits, transcript)
            supervisor.follow(fork.channel, setup.limits.total_seconds, in_lockstep=False)
            events = (event for cell in transcript.cells.values() for event in cell)
            if not supervisor.can_fork or any(isinstance(event, Raised) for event in events):
                return None
            template = stack.enter_context(self._folder())
            return Checkpoint(setup, transcript, folder, template, fork.channel, stack.pop_all())

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        if not has_room(self.scratch):
            raise self._full_disk()
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            yield folder
        finally:
            remove_tree(folder)

    def _fork(
        self,
        task: Task | Comparisons,
        folder: Path,
        limits: Limits,
        transcript: Transcript,
        blame: Blame,
        seconds_left: float,
        checkpoint: Checkpoint | None = None,
    ) -> tuple[Cause | None, Supervisor]:
        parent = checkpoint.control if checkpoint else self.control
        with forked(parent, FORK, (task, folder, limits)) as fork:
            meter = Meter(fork.pid, folder, limits, self.given)
            supervisor = Supervisor(meter, limits, transcript)
            try:
                in_lockstep = isinstance(task, Task) and task.in_lockstep
                cause = supervisor.follow(fork.channel, seconds_left, in_lockstep)
            except MachineFault:
                if has_room(self.scratch):
                    raise
                cause = "disk"  # The submitted files alone can fill it.
            finally:
                with suppress(OSError):
                    os.killpg(fork.pid, signal.SIGKILL)
            if checkpoint and not fork.ends_cleanly():
                raise MachineFault("the process that has run the set-up cells has ended")
        if self.is_closed or (cause and self.process.poll() is not None):
            raise MachineFault("the process that runs notebooks has ended")
        if not has_room(self.scratch):  # It may have filled since the last reading.
            cause = meter.read_disk() or cause
        if cause:
            meter.wait_for_exit()
        if meter.saw_full_disk:
            self.full_disks += 1
            if not blame(meter):
                raise self._full_disk()
        return cause, supervisor

    def _full_disk(self) -> MachineFault:
        return MachineFault(
            f"the disk of {self.scratch.parent} is full, or has less room than a notebook may use: "
            "make room, set TMPDIR to a larger disk or lower c.Grader.disk_mb"
        )


def _ran_short(transcript: Transcript) -> bool:
    events = (event for cell in transcript.cells.values() for event in cell)
    failures = (event.failure for event in events if isinstance(event, Raised | Checked))
    return any(failure and SHORTAGE.search(failure.text) for failure in failures)


def _out_of_memory_kills() -> list[str]:
    """Changes whenever the kernel ends a process for want of memory."""
    with suppress(OSError):
        return re.findall(r"oom_kill \d+", Path("/proc/vmstat").read_text())
    return []
