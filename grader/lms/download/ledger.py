"""What was collected for each student of an assignment, remembered from one run to the next."""

from pathlib import Path
from typing import Any

import msgspec

from grader.course.config import Course
from grader.errors import GraderError
from grader.files import write_whole

FORMAT = 1


class LedgerEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    digest: str = ""
    """Of the files as they were downloaded, so that staff's changes to them are not undone."""
    participant: str = ""
    version: int = 0
    folder: str = ""
    """The number in the name of the Moodle folder that the work came in."""
    team: str = ""
    """The group whose folder that was."""
    extension: float = 0
    """In seconds, as Moodle last stated it."""


def load(course: Course, name: str) -> dict[str, LedgerEntry]:
    path = _path(course, name)
    if not path.exists():
        return {}
    try:
        stored: Any = msgspec.json.decode(path.read_bytes(), type=dict)
        # Version 0.1.0 stored the bare entries, and one of its students may be called "format".
        if isinstance(version := stored.get("format"), int):
            if version > FORMAT:
                raise GraderError(f"{path} was written by a newer grader.\nUpgrade this one.")
            stored = stored.get("students")
        return msgspec.convert(stored, dict[str, LedgerEntry])
    except msgspec.DecodeError as error:
        raise GraderError(f"{path} is damaged: {error}.\nDelete it and collect again.") from error


def save(course: Course, name: str, entries: dict[str, LedgerEntry]) -> None:
    if entries != load(course, name):
        write_whole(
            _path(course, name), msgspec.json.encode({"format": FORMAT, "students": entries})
        )


def names(course: Course) -> list[str]:
    """The assignments that have one."""
    return sorted(path.parent.name for path in course.root.glob(".grader/*/receipts.json"))


def _path(course: Course, name: str) -> Path:
    return course.private(name) / "receipts.json"
