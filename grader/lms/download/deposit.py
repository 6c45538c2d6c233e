"""Decide whether a downloaded submission takes the place of the one in `submitted/`."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from grader.course.clock import as_timestamp
from grader.course.config import Course
from grader.course.submitted_folder import holds_later_work, replacing_submission, submitted_time
from grader.file_tree import Refused
from grader.files import NOTES_FILE, TIMESTAMP_FILE, write_files, write_whole
from grader.lms.download.ledger import LedgerEntry
from grader.lms.download.unpack import UnpackedFiles

Effect = Literal["collected", "replaced", "retimed", "unchanged"]
LATE = "The LMS marks this as late but gives no time, so no penalty was applied."
DRAFT = "Moodle has this as a draft, which the student never submitted."


@dataclass(frozen=True)
class LmsAttempt:
    """What the download holds of one student."""

    student: str
    unpacked: UnpackedFiles
    submitted: datetime | None
    late: bool
    version: int
    is_draft: bool | None = None
    """None without Moodle's worksheet."""


def deposit(
    course: Course, name: str, attempt: LmsAttempt, last: LedgerEntry, force: bool
) -> Effect:
    if not attempt.unpacked.files:
        raise Refused("has no file that can be taken")
    folder = course.folder("submitted", name, attempt.student)
    if not folder.exists():
        _write(course, name, attempt)
        return "collected"
    if (attempt.unpacked.digest == last.digest and not force) or _holds(folder, attempt.unpacked):
        is_as_noted = attempt.is_draft in (None, _is_noted_as_draft(folder))
        if attempt.submitted in (None, submitted_time(folder)) and is_as_noted:
            return "unchanged"
        _annotate(folder, attempt)
        return "retimed"
    if not force:
        _refuse_a_step_back(folder, attempt, last)
    _write(course, name, attempt)
    return "replaced"


def _is_noted_as_draft(folder: Path) -> bool:
    notes = folder / NOTES_FILE
    return notes.is_file() and DRAFT.encode() in notes.read_bytes()


def _refuse_a_step_back(folder: Path, attempt: LmsAttempt, last: LedgerEntry) -> None:
    keeping = "so the earlier one stays (--force replaces it)"
    if holds_later_work(folder, attempt.submitted) or 0 < attempt.version < last.version:
        raise Refused(f"is older than the submission already collected, {keeping}")
    unpacked = attempt.unpacked
    if not unpacked.has_work and any(unpacked.is_work(path.name) for path in folder.rglob("*")):
        raise Refused(f"has no notebook, unlike the submission already collected, {keeping}")


def _holds(folder: Path, unpacked: UnpackedFiles) -> bool:
    own = {path.relative_to(folder).parts for path in folder.rglob("*") if path.is_file()}
    own -= {(TIMESTAMP_FILE,), (NOTES_FILE,)}
    return own == unpacked.files.keys() and all(
        folder.joinpath(*parts).read_bytes() == data for parts, data in unpacked.files.items()
    )


def _write(course: Course, name: str, attempt: LmsAttempt) -> None:
    try:
        with replacing_submission(course, name, attempt.student) as draft:
            files = {"/".join(parts): data for parts, data in attempt.unpacked.files.items()}
            if len(write_files(draft, files)) < len(files):
                raise Refused("has a name that is both a file and a folder")
            _annotate(draft, attempt)
    except OSError as error:
        raise Refused(f"cannot be written: {error.strerror}") from error


def _annotate(folder: Path, attempt: LmsAttempt) -> None:
    notes = [*attempt.unpacked.notes, *(f"Not unpacked: {s}." for s in attempt.unpacked.left_out)]
    if attempt.is_draft:
        notes.append(DRAFT)
    if attempt.submitted:
        write_whole(folder / TIMESTAMP_FILE, as_timestamp(attempt.submitted))
    elif attempt.late:
        notes.append(LATE)
    if lines := "".join(" ".join(note.split()) + "\n" for note in dict.fromkeys(notes)):
        write_whole(folder / NOTES_FILE, lines.encode())
    else:
        (folder / NOTES_FILE).unlink(missing_ok=True)
