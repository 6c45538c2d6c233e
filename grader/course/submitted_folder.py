"""Put work in `submitted/` whole or not at all, and keep what was there before."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from grader.course.config import Course

NOTES_FILE = "collection-notes.txt"


@contextmanager
def replacing(course: Course, name: str, student: str) -> Iterator[Path]:
    """An empty folder that becomes the student's submission when the block ends well."""
    target = course.folder("submitted", name, student)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        if target.exists():
            replaced = course.private(name) / "replaced" / student
            replaced.mkdir(parents=True, exist_ok=True)
            shutil.move(target, replaced / f"{datetime.now(UTC):%Y-%m-%dT%H.%M.%S.%fZ}")
        draft.rename(target)
