"""One assignment as a student has it: their folder, the release, and what the course tells them."""

import logging
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_data_dir
from traitlets.config import Config

from grader.errors import GraderError
from grader.exchange import configured_steps, folders
from grader.exchange.mailbox import Mailbox, copy_path, is_shut
from grader.exchange.notices import Notice
from grader.files import replace_folder

FETCHED = ".fetched"
"""The folder of the cache that records each release as it was fetched."""
RELEASES = ".releases"
"""The folder of the cache with copies of releases that cannot be read where they are."""


@dataclass(frozen=True)
class Coursework:
    config: Config
    course_id: str
    name: str
    home: Path
    """The folder that assignments are fetched into."""
    inner: Path
    """The assignment's folder, relative to `home`."""
    cache: Path
    """The student's private folder for this course, with a copy of each attempt."""
    exchange: Path | None
    """The course's folder in the file exchange. None with another kind of exchange."""
    ignore: tuple[str, ...]

    @classmethod
    def of(cls, step: Any, course_id: str = "", name: str = "") -> "Coursework":
        """Where one of nbgrader's exchange steps would look for it."""
        course_id, name = (
            course_id or step.coursedir.course_id,
            name or step.coursedir.assignment_id,
        )
        cache = getattr(step, "cache", "") or Path(jupyter_data_dir(), "nbgrader_cache")
        return cls(
            config=step.config,
            course_id=course_id,
            name=name,
            home=Path(step.assignment_dir).absolute(),
            inner=Path(course_id if getattr(step, "path_includes_course", False) else "", name),
            cache=Path(cache, course_id),
            exchange=Path(step.root, course_id) if hasattr(step, "root") else None,
            ignore=tuple(step.coursedir.ignore),
        )

    @property
    def folder(self) -> Path:
        return self.home / self.inner

    @cached_property
    def mailbox(self) -> Mailbox | None:
        if not self.exchange or not self.exchange.is_dir():
            return None
        return Mailbox.open(self.exchange, folders.own_name(self.exchange), self.cache)

    @property
    def notice(self) -> Notice:
        return self.mailbox.notice(self.name) if self.mailbox else Notice()

    def private(self, kind: str) -> Path:
        """A place in the cache that nbgrader does not look at."""
        (self.cache / kind).mkdir(parents=True, exist_ok=True)
        self.cache.chmod(0o700)
        return self.cache / kind / self.name

    def run(self, action: str, failure: int = logging.ERROR, **settings: Any) -> None:
        """One step of the configured exchange, such as "submit"."""
        selection = {"course_id": self.course_id, "assignment_id": self.name}
        settings = {"assignment_dir": str(self.home), **settings}
        step = configured_steps.make_step(self.config, action, selection, **settings)
        with configured_steps.watching(step, failure):
            step.start()

    def release_folder(self, *, renew: bool = False) -> Path | None:
        """The present release. Without `renew`, nothing is downloaded to find it."""
        if box := self.mailbox:  # Never by fetching, which starts the clock of an exam.
            is_own = is_shut(box.folder, self.name, self.notice)
            posted = (
                copy_path(box.path, self.name) if is_own else box.folder / "outbound" / self.name
            )
            return posted if any(posted.glob("*.ipynb")) else None
        kept = self.cache / RELEASES / self.name
        if renew:
            with suppress(GraderError, OSError):
                self._download(self.private(RELEASES))
        return kept if kept.is_dir() else None

    def _download(self, target: Path) -> None:
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
            self.run("fetch_assignment", assignment_dir=scratch)
            if Path(scratch, self.inner).is_dir():
                replace_folder(Path(scratch, self.inner), target)
