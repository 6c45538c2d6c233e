"""Put work in `submitted/` whole or not at all, and keep what was there before."""

import shutil
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path

from grader.course.clock import read_timestamp
from grader.course.config import Course
from grader.files import TIMESTAMP_FILE, replacing

TIME_IN_NAME = "%Y-%m-%dT%H.%M.%S.%fZ"


def submitted_time(folder: Path) -> datetime | None:
    stamp = folder / TIMESTAMP_FILE
    return read_timestamp(stamp.read_bytes()) if stamp.is_file() else None


def holds_later_work(folder: Path, time: datetime | None) -> bool:
    """Whether work from `time` must leave `folder` alone, whichever way each was handed in."""
    present = submitted_time(folder)
    return bool(time and present and present > time)


def replacing_submission(course: Course, name: str, student: str) -> AbstractContextManager[Path]:
    """An empty folder that becomes the student's submission when the block ends well."""
    return replacing(
        course.folder("submitted", name, student), keep_as=_shelf(course, name, student)
    )


def withdraw_submission(course: Course, name: str, student: str) -> None:
    """Move the student's folder, if there is one, to where replaced work is kept."""
    if (folder := course.folder("submitted", name, student)).exists():
        (kept := _shelf(course, name, student)).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder, kept)


def _shelf(course: Course, name: str, student: str) -> Path:
    return course.private(name) / "replaced" / student / f"{datetime.now(UTC):{TIME_IN_NAME}}"
