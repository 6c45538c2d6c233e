"""A job: a process of its own with its state in a file, so that it outlives a page."""

import json
import os
import pickle
import re
import secrets
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
import psutil

from grader.course.config import Course
from grader.files import write_whole
from grader.grading.bench import Sandboxing
from grader.web.server_state import Site

FORMAT = 1
STATE = "job.json"
MOST_KEPT = 100
CANCELLED = "cancelled"
STARTING = threading.Lock()
ORDERS: dict[str, bytes] = {}
"""What each job that this server started, and that still runs, was asked to do."""
Tone = Literal["", "good", "warn", "bad"]


@dataclass
class Section:
    """One part of what a job has to tell."""

    title: str
    lines: list[str] = field(default_factory=list)
    tone: Tone = ""
    code: str = ""
    finding: str = ""
    """The code by which a release can be told to accept it."""


@dataclass
class Job:
    id: str
    title: str
    assignment: str
    author: str
    started: datetime
    process: tuple[int, float] = (0, 0)
    """Its id, and when it was created."""
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    doing: str = "Starting"
    done: int = 0
    total: int = 0
    sections: list[Section] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    location: list[str] = field(default_factory=list)
    """The parts of the address to go on to, if there is nothing else to tell."""
    format: int = FORMAT

    def save(self, folder: Path) -> None:
        plain = msgspec.to_builtins(self)
        write_whole(folder / STATE, json.dumps(plain).encode())


@dataclass
class Work:
    """What a task is given."""

    course: Course
    job: Job
    folder: Path
    sandbox: Sandboxing
    saved_at: float = 0

    @property
    def name(self) -> str:
        return self.job.assignment

    def doing(self, text: str) -> None:
        self.job.doing, self.job.done, self.job.total = text, 0, 0
        self.job.save(self.folder)

    def progress(self, done: int, total: int) -> None:
        self.job.done, self.job.total = done, total
        if time.monotonic() - self.saved_at > 0.2:
            self.job.save(self.folder)
            self.saved_at = time.monotonic()

    def tell(self, title: str, tone: Tone = "good") -> None:
        self.job.sections.append(Section(title, tone=tone))

    def listing(self, title: str, lines: Iterable[object], tone: Tone = "") -> None:
        """Left out if there are no lines."""
        if texts := list(map(str, lines)):
            self.job.sections.append(Section(title, texts, tone))

    def file(self, name: str) -> Path:
        """Where to write a file that the job's page offers for download."""
        (self.folder / "files").mkdir(exist_ok=True)
        return self.folder / "files" / name


Task = Callable[[Work], None]
"""A module's function, or a `partial` of one, so that it can be sent to another process."""


def start(site: Site, title: str, assignment: str, author: str, task: Task) -> Job:
    """A second click on a button finds the job of the first."""
    with STARTING:
        order = pickle.dumps((site.root, site.sandbox, task))
        jobs = recent(site)
        for job in jobs:
            is_same = (job.state, job.title, job.assignment) == ("running", title, assignment)
            if is_same and ORDERS.get(job.id) == order:
                return job
        for job in jobs[MOST_KEPT:]:
            shutil.rmtree(site.place("jobs") / job.id, ignore_errors=True)
        now = datetime.now(UTC).replace(tzinfo=None)
        job = Job(f"{now:%Y%m%d%H%M%S%f}{secrets.token_hex(2)}", title, assignment, author, now)
        folder = site.place("jobs") / job.id
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "grader.web.jobs.worker", folder],
            cwd=site.root,
            env={**os.environ, "JUPYTERHUB_USER": author},
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        job.process = process.pid, psutil.Process(process.pid).create_time()
        job.save(folder)
        ORDERS[job.id] = order
    threading.Thread(target=_hand_over, args=[process, job.id], daemon=True).start()
    return job


def _hand_over(process: "subprocess.Popen[bytes]", key: str) -> None:
    process.communicate(ORDERS[key])
    del ORDERS[key]


def read(folder: Path) -> Job | None:
    try:
        job = msgspec.convert(json.loads((folder / STATE).read_bytes()), Job)
    except (OSError, ValueError):
        return None
    return job if job.format == FORMAT else None


def find(site: Site, key: str) -> Job | None:
    folder = site.place("jobs") / key
    job = read(folder) if re.fullmatch("[0-9a-f]+", key) else None
    if not job or job.state != "running" or _process(job):
        return job
    job = read(folder)  # It may have ended well in this very moment.
    if job and job.state == "running":
        job.state = "cancelled" if (folder / CANCELLED).exists() else "failed"
        advice = "Whatever it had finished is kept. Start it again to do the rest."
        job.sections.append(Section("The job was stopped.", [advice], "warn"))
    return job


def recent(site: Site) -> list[Job]:
    """Newest first."""
    keys = sorted((folder.name for folder in site.place("jobs").iterdir()), reverse=True)
    return [job for key in keys if (job := find(site, key))]


def cancel(site: Site, job: Job) -> None:
    (site.place("jobs") / job.id / CANCELLED).touch()
    with suppress(psutil.Error):
        if process := _process(job):
            process.terminate()


def cancel_ours(site: Site) -> None:
    for key in list(ORDERS):
        if job := find(site, key):
            cancel(site, job)


def _process(job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(job.process[0])
        is_same = abs(process.create_time() - job.process[1]) < 2
        if is_same and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
