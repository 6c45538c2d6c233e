"""Decide whether a downloaded submission takes the place of the one in `submitted/`."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from grader.course.clock import as_timestamp, read_timestamp
from grader.course.config import Course
from grader.course.submitted_folder import NOTES_FILE, replacing
from grader.files import TIMESTAMP_FILE, write_whole
from grader.lms.download.archives import Refused, is_notebook
from grader.lms.download.ledger import Receipt
from grader.lms.download.unpack import Unpacked

Outcome = Literal["collected", "replaced", "retimed", "unchanged"]
LATE = "The LMS marks this as late but gives no time, so no penalty was applied."


@dataclass(frozen=True)
class Arrival:
    student: str
    unpacked: Unpacked
    submitted: datetime | None
    late: bool
    version: int

    @property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for parts, data in sorted(self.unpacked.files.items()):
            digest.update(f"{parts!r}{len(data)}:".encode())
            digest.update(data)
        return digest.hexdigest()


def deposit(course: Course, name: str, arrival: Arrival, last: Receipt, force: bool) -> Outcome:
    if not arrival.unpacked.files:
        raise Refused("has no file that can be taken")
    folder = course.folder("submitted", name, arrival.student)
    if not folder.exists():
        _write(course, name, arrival)
        return "collected"
    stamp = folder / TIMESTAMP_FILE
    before = read_timestamp(stamp.read_bytes()) if stamp.is_file() else None
    if (arrival.digest == last.digest and not force) or _holds(folder, arrival.unpacked):
        if arrival.submitted in (None, before):
            return "unchanged"
        _annotate(folder, arrival)
        return "retimed"
    if not force:
        _refuse_a_step_back(folder, arrival, before, last)
    _write(course, name, arrival)
    return "replaced"


def _refuse_a_step_back(
    folder: Path, arrival: Arrival, before: datetime | None, last: Receipt
) -> None:
    keeping = "so the earlier one stays (--force replaces it)"
    older = arrival.submitted and before and arrival.submitted < before
    if older or 0 < arrival.version < last.version:
        raise Refused(f"is older than the submission already collected, {keeping}")
    if not arrival.unpacked.notebooks and any(is_notebook(p.name) for p in folder.rglob("*")):
        raise Refused(f"has no notebook, unlike the submission already collected, {keeping}")


def _holds(folder: Path, unpacked: Unpacked) -> bool:
    own = {path.relative_to(folder).parts for path in folder.rglob("*") if path.is_file()}
    own -= {(TIMESTAMP_FILE,), (NOTES_FILE,)}
    return own == unpacked.files.keys() and all(
        folder.joinpath(*parts).read_bytes() == data for parts, data in unpacked.files.items()
    )


def _write(course: Course, name: str, arrival: Arrival) -> None:
    try:
        with replacing(course, name, arrival.student) as draft:
            for parts, data in arrival.unpacked.files.items():
                path = draft.joinpath(*parts)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
            _annotate(draft, arrival)
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise Refused("has a name that is both a file and a folder") from error
    except OSError as error:
        raise Refused(f"cannot be written: {error.strerror}") from error


def _annotate(folder: Path, arrival: Arrival) -> None:
    notes = [*arrival.unpacked.notes, *(f"Not unpacked: {s}." for s in arrival.unpacked.left_out)]
    if arrival.submitted:
        write_whole(folder / TIMESTAMP_FILE, as_timestamp(arrival.submitted))
    elif arrival.late:
        notes.append(LATE)
    if lines := "".join(" ".join(note.split()) + "\n" for note in dict.fromkeys(notes)):
        write_whole(folder / NOTES_FILE, lines.encode())
    else:
        (folder / NOTES_FILE).unlink(missing_ok=True)
