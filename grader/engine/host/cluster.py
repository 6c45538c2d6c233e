"""Run jobs on dask.distributed workers, each with a warm process and a sandbox of its own."""

import hashlib
import uuid
from collections.abc import Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any

from grader.engine.host.engine import Engine
from grader.engine.host.supervisor import MachineFault
from grader.engine.job import Job, Setup
from grader.engine.sandbox import confinement, landlock
from grader.engine.transcript import Transcript
from grader.errors import GraderError

try:
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
except ImportError as error:
    raise GraderError(
        "--scheduler needs Dask.\nInstall grader with its extra `cluster`, here and on the workers."
    ) from error

RETRIES = 3
CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 600
"""A batch system may take minutes to start them."""


def own_code() -> str:
    """A digest of the code that reads jobs and values, which must be the same on every worker."""
    files = sorted(
        p
        for part in ("checks", "engine", "notebook")
        for p in (confinement.PACKAGE / part).rglob("*.py")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


class EnginePlugin(WorkerPlugin):
    """An assignment's engine on one worker. Workers that join later get it too."""

    def __init__(self, setup: Setup, versions: Mapping[str, str]) -> None:
        self.job_setup, self.versions = setup, versions
        self.engine: Engine | None = None

    def setup(self, worker: Any) -> None:
        abi = landlock.version() if self.job_setup.landlock else 0
        if not (self.job_setup.landlock and confinement.unavailable()):
            self.engine = Engine(replace(self.job_setup, landlock=abi), worker.state.nthreads)
        self.code = own_code()

    def teardown(self, worker: Any) -> None:
        if self.engine:
            self.engine.close()

    def fault(self) -> str:
        if self.engine is None:
            return f"has no sandbox, as {confinement.unavailable()}"
        try:
            here = {**self.engine.libraries()[0], "grader": self.code}
        except GraderError as error:
            return f"cannot run notebooks: {error}"
        return ", ".join(
            f"has {name} {here[name]}, not {version}" if name in here else f"lacks {name}"
            for name, version in self.versions.items()
            if here.get(name) != version
        )


def _fault(plugin: str) -> str:
    worker = get_worker()
    fault = worker.plugins[plugin].fault()  # type: ignore[attr-defined]
    return f"the worker {worker.name} {fault}" if fault else ""


def _run(plugin: str, job: Job) -> Transcript | str:
    """The transcript, or why this worker is refused."""
    return _fault(plugin) or get_worker().plugins[plugin].engine.run(job)  # type: ignore[attr-defined]


class Cluster:
    def __init__(self, address: str, setup: Setup, versions: Mapping[str, str]) -> None:
        self.name = f"grader-{uuid.uuid4().hex}"
        # Workers need not share a disk with this machine.
        files = {n: f.read_bytes() if isinstance(f, Path) else f for n, f in setup.files.items()}
        self.plugin = EnginePlugin(replace(setup, files=files), {**versions, "grader": own_code()})
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise GraderError(
                f"no Dask scheduler answers at {address}: {error}\nStart one, or check the address."
            ) from error

    def __enter__(self) -> "Cluster":
        try:
            self._enlist()
        except BaseException:
            self._leave()
            raise
        return self

    def _enlist(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_SECONDS)
            self.client.register_plugin(self.plugin, name=self.name)
        except Exception as error:
            raise GraderError(
                f"the cluster cannot take jobs: {error}\n"
                "It needs workers, and the same grader installed on them and on the scheduler."
            ) from error
        threads = self.client.nthreads()
        self.threads = sum(threads.values())
        asked = [
            self.client.submit(
                _fault, self.name, workers=[each], allow_other_workers=True, pure=False
            )
            for each in threads
        ]
        self._refuse([fault for fault in self.client.gather(asked) if fault])

    def _refuse(self, faults: list[str]) -> None:
        if faults:
            raise GraderError(
                "\n".join([*sorted(set(faults)), "Make them match this machine, or stop them."])
            )

    def run(self, job: Job) -> Transcript:
        """Dask itself runs a job again when its worker is lost."""
        future = self.client.submit(_run, self.name, job, pure=False, retries=RETRIES)
        try:
            outcome: Transcript | str = future.result()
        except KilledWorker as error:
            raise MachineFault("every worker that took the job was lost") from error
        except CancelledError as error:
            raise MachineFault("the scheduler was lost") from error
        if isinstance(outcome, str):
            raise GraderError(f"{outcome}\nMake it match this machine, or stop it.")
        return outcome

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._leave()

    def _leave(self) -> None:
        with suppress(Exception):
            self.client.unregister_worker_plugin(self.name)
        self.client.close()
