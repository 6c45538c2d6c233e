"""Notice that an assignment was released again, and move a student's answers to the new release."""

import hashlib
import json
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import msgspec

from grader.assignment.snapshot import Assignment
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.errors import GraderError
from grader.exchange.same_work import notebook_digest
from grader.files import RECORD_FILES, write_whole
from grader.notebook.document import Cell, Notebook
from grader.repair.alignment import align
from grader.repair.locked_cells import is_as_released
from grader.student.coursework import FETCHED, Coursework
from grader.student.selection import Selection, located, notebooks_of
from grader.student.self_check import handed_out

FORMAT = 1


class Edition(msgspec.Struct, frozen=True):
    """A release as it was fetched."""

    notebooks: dict[str, Notebook]
    files: dict[str, bytes]
    """Their digests."""
    format: int = FORMAT

    @classmethod
    def of(cls, release: Assignment) -> "Edition":
        return cls(
            notebooks_of(release), {path: _digest(data) for path, data in release.files.items()}
        )

    @classmethod
    def fetched(cls, coursework: Coursework) -> "Edition | None":
        with suppress(OSError, msgspec.DecodeError):
            data = (coursework.cache / FETCHED / coursework.name).read_bytes()
            edition = msgspec.msgpack.decode(data, type=cls)
            return edition if edition.format == FORMAT else None
        return None

    def save(self, coursework: Coursework) -> None:
        write_whole(coursework.private(FETCHED), msgspec.msgpack.encode(self))

    def contents(self) -> object:
        return {name: notebook_digest(each) for name, each in self.notebooks.items()}, self.files


def note_fetch(coursework: Coursework) -> None:
    """Call it while the student's folder is as it was fetched."""
    with suppress(GraderError, OSError):
        Edition.of(handed_out(coursework.folder, coursework.ignore)).save(coursework)
        coursework.release_folder(renew=True)


def is_outdated(coursework: Coursework, selection: Selection) -> bool:
    release = selection.release
    if fetched := Edition.fetched(coursework):
        return fetched.contents() != Edition.of(release).contents()
    # Fetched by stock nbgrader: only the checksums of the locked cells tell.
    for name, notebook in selection.work.handed_in.items():
        current = {cell.source for cell in release.release[name].cells}
        given = (cell for cell in notebook.cells if cell.is_locked and is_as_released(cell))
        if any(cell.source not in current for cell in given):
            return True
    return False


def update(coursework: Coursework, selection: Selection) -> Path:
    """Bring the folder up to the release, and put back missing files. Returns the backup."""
    release, backup = selection.release, back_up(coursework)
    old = Edition.fetched(coursework) or Edition({}, {})
    for name, new in notebooks_of(release).items():
        own = selection.work.handed_in.get(name)
        notebook = new
        if own:
            notebook = carried_over(own, old.notebooks.get(name) or _known_part(new, own), new)
        target = located(coursework, selection.picked[name] if own else f"{name}.ipynb")
        write_whole(target, json.dumps(notebook.as_json(), indent=1).encode())
    for path, data in release.files.items():
        target = coursework.folder / path
        is_edited = target.is_file() and _digest(target.read_bytes()) != old.files.get(path)
        # Where nothing tells whether the student edited it, only code is likely to be theirs.
        is_theirs = is_edited and (path in old.files or path.endswith(".py"))
        if not is_theirs or path == VISIBLE_FILE:
            write_whole(target, data)
    Edition.of(release).save(coursework)
    return backup


def restore(coursework: Coursework, attempt: Path) -> Path:
    """Put the files of an earlier attempt back into the folder. Returns the backup."""
    backup = back_up(coursework)
    shutil.copytree(
        attempt,
        coursework.folder,
        ignore=shutil.ignore_patterns(*RECORD_FILES),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    coursework.folder.chmod(0o700)
    # The attempt may be of an earlier release, which its checksums then show.
    coursework.private(FETCHED).unlink(missing_ok=True)
    return backup


def back_up(coursework: Coursework) -> Path:
    folder = coursework.folder
    names = (folder.with_name(f"{folder.name}-backup-{number}") for number in count(1))
    backup = next(name for name in names if not name.exists())
    shutil.copytree(folder, backup, symlinks=True)
    return backup


def carried_over(own: Notebook, old: Notebook, new: Notebook) -> Notebook:
    """The new notebook, with the student's answers and the cells that they added or changed."""
    stubs, given = old.by_grade_id(), {cell.source for cell in (*old.cells, *new.cells)}
    places = new.by_grade_id()
    answers: dict[str, Cell] = {}
    added = defaultdict[str, list[Cell]](list)
    anchor = ""
    for cell in align(own, old).notebook.cells:
        if cell.is_answer and cell.source != stubs[cell.grade_id].source:
            if cell.grade_id in places and places[cell.grade_id].is_answer:
                answers[cell.grade_id] = cell
            else:
                added[anchor].append(replace(cell, metadata={}))
        elif not cell.grade_id and cell.source.strip() and cell.source not in given:
            added[anchor].append(cell)
        # A cell of the student's stays below the last cell above it that the new release has.
        label = _label(cell)
        anchor = label if label in map(_label, new.cells) else anchor
    cells = added.pop("", [])
    for cell in new.cells:
        if answer := answers.get(cell.grade_id):
            cell = replace(answer, id=cell.id, metadata=cell.metadata)
        cells += [cell, *added.pop(_label(cell), [])]
    return Notebook(tuple(cells), own.metadata or new.metadata)


def _known_part(new: Notebook, own: Notebook) -> Notebook:
    """Stands in for a release that is lost. Nothing of the student's answers a new question."""
    known = {"", *(own.by_grade_id() or new.by_grade_id())}
    return replace(new, cells=tuple(cell for cell in new.cells if cell.grade_id in known))


def _label(cell: Cell) -> str:
    return f"id {cell.grade_id}" if cell.grade_id else f"text {cell.source}"


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
