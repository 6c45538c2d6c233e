"""Start the warm process, and run jobs in forks of it."""

import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from grader.checks.runner import Observation
from grader.engine.host.meter import Meter
from grader.engine.host.supervisor import MachineFault, Supervisor
from grader.engine.job import Comparisons, Job, Limits, Script, Setup
from grader.engine.transcript import Cause, Place, Transcript
from grader.errors import GraderError

MOST_REPLAYS = 64
SPARE_DISK = 16 << 20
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


class Engine:
    """Returns at once, while the warm process imports. Any thread may run jobs."""

    def __init__(self, setup: Setup, forks: int) -> None:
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
        self.slots = threading.Semaphore(forks)
        self.lock = threading.Lock()
        self.is_closed = False
        self.greeting: Any = None
        self.greeter = threading.Thread(target=self._greet, args=[setup], daemon=True)
        self.greeter.start()

    def _greet(self, setup: Setup) -> None:
        with suppress(OSError, EOFError), self.control.makefile("rb") as stream:
            self.control.sendall(pickle.dumps(setup))
            self.greeting = pickle.load(stream)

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
        self.control.close()
        self.log.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def run(self, job: Job) -> Transcript:
        """Run the job, and again without each step that ends its process."""
        skip: dict[Place, Cause] = {}
        seconds_left = job.limits.total_seconds
        for replay in range(MOST_REPLAYS):
            transcript, cause = Transcript(), None
            with self._folder() as folder:
                for notebook in range(len(job.notebooks)):
                    task = Script(job, notebook, skip, in_lockstep=replay > 0)
                    cause, watch = self._fork(task, folder, job.limits, transcript, seconds_left)
                    seconds_left -= watch.meter.seconds
                    skip.update(dict.fromkeys(watch.interrupted, "timeout"))
                    if cause:
                        break
            if cause is None:
                return transcript
            if seconds_left <= 0 or (job.fail_fast and cause != "crash"):
                break
            # The first run blames no step but a slow one. A crash may have been the machine's
            # doing, and an excess is often noticed only after the step that caused it.
            if replay or cause == "timeout":
                skip[watch.place] = cause
        transcript.abandoned = cause
        return transcript

    def compare(self, pairs: Sequence[tuple[bytes, Observation]], limits: Limits) -> Transcript:
        """Compare in a confined fork. A pair that passes a limit there leaves no event."""
        pending, transcript = dict(enumerate(pairs)), Transcript()
        suspects = set[int]()
        while pending:
            with self._folder() as folder:
                task = Comparisons(pending)
                cause, watch = self._fork(task, folder, limits, transcript, float("inf"))
            stopped_at = watch.place[0]
            resume_at = stopped_at + (cause != "crash" or stopped_at in suspects)
            suspects.add(stopped_at)  # As in `run`, one crash is not held against it.
            pending = {n: pair for n, pair in pending.items() if cause and n >= resume_at}
        return transcript

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        self.libraries()
        try:
            with self.slots:
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                try:
                    yield folder
                    # With the disk full, right work may have failed to write a file.
                    if shutil.disk_usage(folder).free < SPARE_DISK:
                        raise MachineFault(f"the disk of {self.scratch.parent} is full")
                finally:
                    with suppress(RecursionError):  # The warm process removes what is left.
                        shutil.rmtree(folder, ignore_errors=True)
        except OSError as error:
            raise MachineFault(f"a notebook could not be started: {error}") from error

    def _fork(
        self,
        task: Script | Comparisons,
        folder: Path,
        limits: Limits,
        transcript: Transcript,
        seconds_left: float,
    ) -> tuple[Cause | None, Supervisor]:
        channel, their_channel = socket.socketpair()
        leash, their_leash = socket.socketpair()
        with channel, leash:
            with their_channel, their_leash, self.lock:
                socket.send_fds(
                    self.control, [b"f"], [their_channel.fileno(), their_leash.fileno()]
                )
            channel.sendall(pickle.dumps((task, folder, limits)))
            if not (pid := int.from_bytes(leash.recv(4))):
                raise MachineFault("the process that runs notebooks has ended")
            supervisor = Supervisor(Meter(pid, folder, limits), limits, transcript)
            try:
                in_lockstep = isinstance(task, Script) and task.in_lockstep
                cause = supervisor.follow(channel, seconds_left, in_lockstep)
            finally:
                with suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
        if self.is_closed or (cause and self.process.poll() is not None):
            raise MachineFault("the process that runs notebooks has ended")
        return cause, supervisor
