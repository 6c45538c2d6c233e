"""Findings that an instructor has accepted, kept beside the source so that they last."""

import hashlib
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from grader.course.config import Course
from grader.errors import GraderError
from grader.files import write_whole

HEADER = "# Findings that `grader release` accepts, by code. Format 1.\n"


def code_of(fault: str) -> str:
    """Code that is shown on purpose keeps its code when the cell moves."""
    return hashlib.sha256(re.sub(r"^cell \d+(?=.* shows the )", "", fault).encode()).hexdigest()[:6]


def unaccepted(course: Course, name: str, faults: Sequence[str]) -> list[str]:
    codes = {line.partition(" ")[0] for line in _read(course, name).splitlines()}
    return [fault for fault in faults if code_of(fault) not in codes]


def accept(course: Course, name: str, faults: Sequence[str], codes: Collection[str]) -> None:
    found = {code_of(fault): fault for fault in faults}
    if unknown := sorted({*codes} - {*found}):
        raise GraderError(
            f"{name} has no finding with the code {unknown[0]!r}.\n"
            f"`grader release {name}` shows each code in brackets."
        )
    if new := unaccepted(course, name, [found[code] for code in codes]):
        lines = "".join(f"{code_of(fault)} {fault}\n" for fault in new)
        write_whole(_path(course, name), (_read(course, name) + lines).encode())


def _read(course: Course, name: str) -> str:
    path = _path(course, name)
    return path.read_text("utf-8-sig", "replace").rstrip() + "\n" if path.is_file() else HEADER


def _path(course: Course, name: str) -> Path:
    return course.folder("source", name).with_name(f"{name}.accepted.txt")
