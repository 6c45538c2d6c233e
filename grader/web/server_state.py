"""What one running server knows, and keeps between requests."""

import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import SNAPSHOT, Assignment, released
from grader.course.config import Course
from grader.errors import GraderError
from grader.grading.bench import Sandboxing
from grader.web.marking.pile import Pile
from grader.web.standing import Standing


@dataclass(frozen=True)
class Seen:
    """An assignment as the overview last found it."""

    line: int
    """The number of the log's last line then."""
    release: object
    standing: Standing


@dataclass
class Site:
    root: Path
    prefix: str = "/"
    lab: str = ""
    """The address of the course's JupyterLab, if it has one."""
    sandbox: Sandboxing = "required"
    releases: dict[str, tuple[object, Assignment]] = field(default_factory=dict)
    piles: dict[tuple[str, Key], Pile] = field(default_factory=dict)
    seen: dict[str, Seen] = field(default_factory=dict)

    def place(self, name: str) -> Path:
        """A folder of this account's own. Nothing in it is part of the record."""
        top = self.root / ".grader"
        if not top.is_dir():
            with suppress(GraderError):  # The server must be able to show a broken configuration.
                Course.load(self.root).private()
            top.mkdir(mode=0o700, exist_ok=True)
        own = top / f".web-{os.getuid() if hasattr(os, 'getuid') else 0}"
        own.mkdir(mode=0o700, exist_ok=True)
        (own / name).mkdir(exist_ok=True)
        return own / name

    def cookie_secret(self) -> bytes:
        """It outlives the server, so that a save which is being retried gets in after a restart."""
        path = self.place("keys") / "cookies"
        if not path.exists() or not path.stat().st_size:
            path.write_bytes(secrets.token_bytes(32))
        return path.read_bytes()

    def assignment(self, course: Course, name: str) -> Assignment:
        """The release, which is read again only when it has changed."""
        state = release_state(course, name)
        known = self.releases.get(name)
        if not known or known[0] != state:
            known = self.releases[name] = state, released(course, name)
        return known[1]


def release_state(course: Course, name: str) -> object:
    """Changes with each release, be it ours or stock nbgrader's."""
    state = []
    for path in (course.root / ".grader" / name / SNAPSHOT, course.folder("release", name)):
        with suppress(OSError):
            status = path.stat()
            state.append((status.st_ino, status.st_mtime_ns))
    return state
