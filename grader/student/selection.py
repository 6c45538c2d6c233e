"""Which of a student's files Check runs and Submit sends."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from grader.assignment.answers import Answer, answers_given
from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.exchange.same_work import notebook_digest, work_digest
from grader.notebook.document import Notebook
from grader.notebook.file_cells import without_file_cells
from grader.notebook.parse import MAX_BYTES
from grader.repair.candidates import Candidate, candidates
from grader.repair.repaired_submission import RepairedSubmission, repair
from grader.repair.submission import Submission, read_submission
from grader.student.coursework import FETCHED, Coursework

MOST_STRAYS = 10
STRAY_RESEMBLANCE = 0.6
"""How much of the release a notebook outside the assignment's folder must have, to be offered."""


@dataclass(frozen=True)
class Version:
    """A file that could be graded as one of the release's notebooks."""

    path: str
    """Relative to the assignment's folder."""
    answered: int
    saved: datetime


@dataclass(frozen=True)
class Selection:
    release: Assignment
    submission: Submission
    """As it would arrive."""
    picked: dict[str, str] = field(default_factory=dict)
    """For each notebook of the release, the path of the student's file."""
    rivals: dict[str, list[Version]] = field(default_factory=dict)
    """Where the student must choose: the versions, with the one saved last first."""
    left_out: tuple[str, ...] = ()
    damaged: tuple[str, ...] = ()
    """Unreadable files that are named as a notebook of the release, while another stands in."""

    @cached_property
    def work(self) -> RepairedSubmission:
        return repair(self.submission, self.release.release)

    @cached_property
    def answers(self) -> dict[Key, Answer]:
        return answers_given(self.work, self.release)

    @cached_property
    def digest(self) -> str:
        return work_digest(self.submission.files)

    @property
    def brought_in(self) -> list[str]:
        return [path for path in self.picked.values() if path.startswith("../")]

    def unanswered(self) -> list[str]:
        """The titles of the questions with an empty answer."""
        cells = (cell for cell in self.release.graded_cells if cell.answer_ids)
        blank = (c for c in cells if c.key not in self.answers or self.answers[c.key].is_blank)
        return list(dict.fromkeys(cell.title or cell.grade_id for cell in blank))


def select(coursework: Coursework, release: Assignment, chosen: Collection[str] = ()) -> Selection:
    """Of several versions with answers, take the one in `chosen`, or else the one saved last."""
    folder = coursework.folder
    own = read_submission(folder.resolve(), coursework.ignore)
    strays = {_relative(path, folder): path.read_bytes() for path in stray_notebooks(coursework)}
    found = candidates(replace(own, files=own.files | strays), notebooks_of(release))
    picked, rivals, left_out, damaged = {}, {}, list[str](), list[str]()
    for name, every in found.items():
        files = [f for f in every if f.path not in strays or _is_worth_offering(f)]
        versions = _versions(files, folder)
        pick = next((one for one in versions if one.path in chosen), None)
        if not pick and len(versions) > 1:
            rivals[name] = versions
        if files:
            pick = pick or next(iter(versions), None)
            picked[name] = pick.path if pick else files[0].path
        if len(versions) > 1 or picked.get(name) in strays:
            left_out += [f.path for f in files if f.path not in (picked[name], *strays)]
        is_damaged = any(f.fault and f.path == f"{name}.ipynb" != picked[name] for f in files)
        damaged += [f"{name}.ipynb"] * is_damaged
    sent = {path: data for path, data in own.files.items() if path not in left_out}
    sent |= {Path(path).name: strays[path] for path in picked.values() if path in strays}
    return Selection(release, replace(own, files=sent), picked, rivals, (*left_out,), (*damaged,))


def notebooks_of(release: Assignment) -> dict[str, Notebook]:
    """As they were handed out, without the cells that stand for Python files."""
    return {name: without_file_cells(notebook) for name, notebook in release.release.items()}


def stray_notebooks(coursework: Coursework) -> list[Path]:
    """Notebooks that Save As or a drag may have put outside the assignment's folder.

    One in another folder counts only if it is newer than the assignment's own, as backups are not.
    """
    home, folder = coursework.home, coursework.folder
    newest = max((time for time, _ in _saved(folder, "*.ipynb")), default=0)
    deeper = (each for each in _saved(home, "[!.]*/*.ipynb") if each[0] > newest)
    found = sorted([*_saved(home, "*.ipynb"), *deeper], reverse=True)
    fetched = coursework.cache.parent.glob(f"*/{FETCHED}/*")
    assignments = {folder, *(home / record.name for record in fetched)}
    return [path for _, path in found if path.parent not in assignments][:MOST_STRAYS]


def _saved(folder: Path, pattern: str) -> Iterator[tuple[int, Path]]:
    for path in folder.glob(pattern):
        with suppress(OSError):
            status = path.stat()
            if path.is_file() and status.st_size <= MAX_BYTES and os.access(path, os.R_OK):
                yield status.st_mtime_ns, path


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def located(coursework: Coursework, path: str) -> Path:
    """A selection's path, resolved by its text, since the assignment's folder may be a link."""
    return Path(os.path.normpath(coursework.folder / path))


def _is_worth_offering(file: Candidate) -> bool:
    return (
        bool(file.alignment and file.alignment.answered) and file.resemblance >= STRAY_RESEMBLANCE
    )


def _versions(files: list[Candidate], folder: Path) -> list[Version]:
    """The files with answers, without those that only repeat another. Last saved first."""
    distinct: dict[bytes, Version] = {}
    for file in sorted(files, key=lambda file: file.path.startswith("../")):
        if file.alignment and file.handed_in and file.alignment.answered:
            changed = Path(os.path.normpath(folder / file.path)).stat().st_mtime
            saved = datetime.fromtimestamp(changed, UTC).replace(tzinfo=None)
            version = Version(file.path, file.alignment.answered, saved)
            distinct.setdefault(notebook_digest(file.handed_in), version)
    return sorted(distinct.values(), key=lambda version: version.saved, reverse=True)
