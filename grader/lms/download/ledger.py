"""What was collected for each student of an assignment, remembered from one run to the next."""

from pathlib import Path

import msgspec

from grader.course.config import Course
from grader.errors import GraderError
from grader.files import write_whole


class Receipt(msgspec.Struct, frozen=True):
    digest: str = ""
    """Of the files as they were downloaded, so that staff's changes to them are not undone."""
    participant: str = ""
    version: int = 0


def load(course: Course, name: str) -> dict[str, Receipt]:
    path = _path(course, name)
    if not path.exists():
        return {}
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Receipt])
    except msgspec.DecodeError as error:
        raise GraderError(f"{path} is damaged: {error}.\nDelete it and collect again.") from error


def save(course: Course, name: str, receipts: dict[str, Receipt]) -> None:
    if receipts != load(course, name):
        write_whole(_path(course, name), msgspec.json.encode(receipts))


def _path(course: Course, name: str) -> Path:
    return course.private(name) / "receipts.json"
