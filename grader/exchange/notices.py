"""What students are told about an assignment, since they cannot read the gradebook.

The class has one notice in the course's folder of the exchange, and each student one in their
mailbox. A field with a default can be added without a new format: older readers pass over it.
"""

from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from grader.course.dates import to_local

FORMAT = 1


class CellResult(msgspec.Struct, frozen=True):
    title: str
    earned: float | None
    points: float
    lines: tuple[str, ...]


class TryResult(msgspec.Struct, frozen=True):
    work: str
    """The digest of what was handed in."""
    submitted: datetime
    cells: tuple[CellResult, ...]


class RegradeNote(msgspec.Struct, frozen=True):
    title: str
    text: str
    answer: str
    change: str


class Notice(msgspec.Struct, frozen=True):
    due: datetime | None = None
    timezone: str = "UTC"
    format: int = FORMAT
    """Version 0.1.0 did not state it."""
    student: str = ""
    """Whose own notice this is. `due` is then their own deadline."""
    late_rule: str = ""
    keeps_on_time: bool = False
    """Whether late work never replaces work that was on time."""
    settings: dict[str, dict[str, Any]] = {}
    """The course's configuration that a student's Check needs to run as grading does."""
    tries: int = 0
    results: tuple[TryResult, ...] = ()
    regrades_until: datetime | None = None
    regrades: tuple[RegradeNote, ...] = ()

    @staticmethod
    def path(folder: Path, name: str) -> Path:
        return folder / "due" / f"{name}.json"

    @classmethod
    def read(cls, folder: Path, name: str) -> "Notice":
        """From a course's folder or a mailbox. Stock nbgrader releases without a notice.

        One that is damaged or in a newer format counts as none, so that students can still submit.
        """
        try:
            notice = msgspec.json.decode(cls.path(folder, name).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return cls()
        return notice if notice.format <= FORMAT else cls()

    def dumps(self) -> bytes:
        return msgspec.json.encode(self)

    def local(self, utc: datetime) -> datetime:
        return to_local(utc, ZoneInfo(self.timezone))

    def deadline(self) -> str:
        """Such as "due Fri 15 Jan 2027 23:59 CET", or nothing."""
        return f"due {self.local(self.due):%a %d %b %Y %H:%M %Z}" if self.due else ""

    def is_late(self, time: datetime) -> bool:
        return self.due is not None and time > self.due

    def receipt(self, time: datetime, code: str) -> str:
        """Starts with the date in figures, because the Assignment List sorts these as text."""
        parts = [f"{self.local(time):%Y-%m-%d %H:%M:%S %Z}", f"receipt {code}"]
        if self.is_late(time):
            unless = "" if self.student else " unless you have an extension"
            parts.append(f"LATE{unless} (it was {self.deadline()})")
        elif self.due:
            parts.append("on time")
        return " · ".join(parts)
