"""An assignment's due date as posted in the exchange, since students cannot read the gradebook."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from grader.course.dates import to_local


@dataclass(frozen=True)
class Notice:
    due: datetime | None = None
    timezone: str = "UTC"

    @staticmethod
    def path(folder: Path, name: str) -> Path:
        return folder / "due" / f"{name}.json"

    @classmethod
    def read(cls, folder: Path, name: str) -> "Notice":
        """From a course's folder in the exchange. Stock nbgrader releases without a notice."""
        if not cls.path(folder, name).is_file():
            return cls()
        data = json.loads(cls.path(folder, name).read_bytes())
        return cls(data["due"] and datetime.fromisoformat(data["due"]), data["timezone"])

    def dumps(self) -> bytes:
        due = self.due and self.due.isoformat()
        return json.dumps({"due": due, "timezone": self.timezone}).encode()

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
            parts.append(f"LATE unless you have an extension (it was {self.deadline()})")
        elif self.due:
            parts.append("on time")
        return " · ".join(parts)
