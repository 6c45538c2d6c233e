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
    opens: datetime | None = None
    closes: datetime | None = None
    minutes: float | None = None
    """The time limit."""
    started: datetime | None = None
    is_excused: bool = False
    slip_days_left: int | None = None
    """Of the term's, after all graded work."""
    slip_days_usable: int = 0
    late_rule: str = ""
    keeps_on_time: bool = False
    """Whether late work never replaces work that was on time."""
    settings: dict[str, dict[str, Any]] = {}
    """The course's configuration that a student's Check needs to run as grading does."""
    tries: int = 0
    results: tuple[TryResult, ...] = ()
    regrades_until: datetime | None = None
    regrades: tuple[RegradeNote, ...] = ()
    group_size: int = 0
    """The most in a group that students form themselves."""
    partners: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    """Whom the student has named, and is waiting for."""
    asked_by: tuple[tuple[str, ...], ...] = ()
    """The students and groups who wait for the student's consent."""
    sender: str = ""
    """The partner whose work counts, if it is not the student's own."""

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

    def show(self, utc: datetime) -> str:
        return f"{self.local(utc):%a %d %b %Y %H:%M %Z}"

    def deadline(self) -> str:
        """Such as "due Fri 15 Jan 2027 23:59 CET", or nothing."""
        return f"due {self.show(self.due)}" if self.due else ""

    def terms(self, now: datetime) -> list[str]:
        """All that a student should know of the assignment's times, in a few words each."""
        if self.is_excused:
            return ["you are excused"]
        parts = [f"opens {self.show(self.opens)}"] if self.opens and now < self.opens else []
        if self.minutes:
            since = self.show(self.started) if self.started else "when you fetch it"
            parts.append(f"{self.minutes:g} minutes from {since}")
        if self.due:
            parts.append(self.deadline() + " (past)" * self.is_late(now))
        if self.closes and self.closes != self.due:
            parts.append(f"closes {self.show(self.closes)}")
        if self.partners:
            parts.append(f"with {', '.join(self.partners)}")
        if self.asked_by:
            parts.append(
                f"{', '.join(side[0] for side in self.asked_by)} would like to work with you"
            )
        if self.slip_days_left is not None:
            parts.append(f"slip days left: {self.slip_days_left}")
            if self.slip_days_usable != self.slip_days_left:
                parts[-1] += f" ({self.slip_days_usable} can go to this)"
        return parts

    def is_late(self, time: datetime) -> bool:
        return self.due is not None and time > self.due

    def receipt(self, time: datetime, code: str) -> str:
        """Starts with the date in figures, because the Assignment List sorts these as text."""
        parts = [f"{self.local(time):%Y-%m-%d %H:%M:%S %Z}", f"receipt {code}"]
        unless = "" if self.student else " unless you have an extension"
        if self.closes and time > self.closes:
            parts.append(f"TOO LATE{unless} (it closed {self.show(self.closes)})")
        elif self.is_late(time):
            unless += ", and your slip days go to it" * bool(self.slip_days_usable)
            parts.append(f"LATE{unless} (it was {self.deadline()})")
        elif self.due:
            parts.append("on time")
        return " · ".join(parts)
