"""The assignments that a student can see, as the configured exchange lists them."""

import logging
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

# The configuration's `plug_in` takes effect only once nbgrader has been imported.
import nbgrader  # noqa: F401

from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import configured_steps
from grader.student import teamwork
from grader.student.coursework import Coursework

KEEP_SECONDS = 20
"""Listing asks the hub, which a whole class must not do every few seconds."""

Key = tuple[str, str]
"""Course and assignment."""


@dataclass(frozen=True)
class Listing:
    has_exchange: bool = True
    assignments: dict[Key, Coursework] = field(default_factory=dict)
    feedback: dict[Key, str] = field(default_factory=dict)
    """The timestamp of the last attempt that has feedback."""
    error: str = ""


class Catalogue:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._lock, self._listing, self._expires = Lock(), Listing(), 0.0

    def listing(self) -> Listing:
        with self._lock:
            if time.monotonic() >= self._expires:
                try:
                    self._listing = self._list()
                except Exception as error:  # The hub or ngshare may be down for a moment.
                    logging.getLogger(__name__).warning("Listing failed", exc_info=True)
                    last = self._listing
                    self._listing = Listing(True, last.assignments, last.feedback, str(error))
                self._expires = time.monotonic() + KEEP_SECONDS
            return self._listing

    def forget(self) -> None:
        self._expires = 0

    def find(self, course_id: str, name: str) -> Coursework:
        if found := self.listing().assignments.get((course_id, name)):
            return found
        raise GraderError("You have no such assignment.\nPress Refresh in the panel.")

    def shown(self, path: Path) -> str:
        """As JupyterLab names it."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def _list(self) -> Listing:
        course = Course.load(self.root, must_exist=False)
        config = course.config
        home = self.root / course.option("assignment_dir", ".", "Exchange")
        if not course.option("list", None, "ExchangeFactory") and not course.exchange.is_dir():
            return Listing(has_exchange=False)

        def listed(cached: bool) -> tuple[Any, list[dict[str, Any]]]:
            step = configured_steps.make_step(
                config, "list", {}, assignment_dir=str(home), cached=cached
            )
            with configured_steps.watching(step, logging.CRITICAL):
                return step, step.start()

        (step, released), (_, submitted) = listed(cached=False), listed(cached=True)
        keys = {(each["course_id"], each["assignment_id"]) for each in (*released, *submitted)}
        feedback = {
            (each["course_id"], each["assignment_id"]): attempt["timestamp"]
            for each in submitted
            for attempt in each["submissions"]
            if any(one["has_exchange_feedback"] for one in attempt["notebooks"])
        }
        found = {key: Coursework.of(step, *key) for key in sorted(keys)}
        feedback |= {key: teamwork.FEEDBACK for key in found if teamwork.posted_pages(found[key])}
        return Listing(True, found, feedback)
