"""What a student gave as the answer to each graded cell. Nothing is run to find out."""

import hashlib
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import msgspec

from grader.assignment.graded_cells import GradedCell, Key
from grader.assignment.snapshot import Assignment
from grader.notebook.document import Cell, Notebook
from grader.notebook.file_cells import part_of
from grader.notebook.pictures import is_named_in, is_picture, shown_attachments
from grader.repair.repaired_submission import RepairedSubmission


@dataclass(frozen=True)
class Answer:
    text: str
    """For a task cell, the text of all the cells that the student added or changed."""
    pictures: str
    """A digest of the attachments and picture files that it shows. Empty if it shows none."""
    is_untouched: bool
    is_blank: bool


def answers_given(work: RepairedSubmission, assignment: Assignment) -> dict[Key, Answer]:
    """The graded cells of a notebook that was not handed in, or is unreadable, have no entry."""
    pictures = {
        path: data
        for path, data in work.files.items()
        if is_picture(path) and not assignment.files.has(path, data)
    }
    sheets = {
        name: _Sheet(notebook, assignment.release[name], pictures)
        for name, notebook in work.notebooks.items()
    }
    present = (cell for cell in assignment.graded_cells if cell.notebook in sheets)
    return {cell.key: sheets[cell.notebook].answer(cell) for cell in present}


def own_code(work: RepairedSubmission, assignment: Assignment) -> list[str]:
    """The code cells that the student wrote or changed."""
    sheets = (_Sheet(each, assignment.release[name], {}) for name, each in work.notebooks.items())
    return [cell.source for sheet in sheets for cell in sheet.own if cell.cell_type == "code"]


class _Sheet:
    """One notebook, with the student's cells told apart from the released ones."""

    def __init__(self, notebook: Notebook, release: Notebook, files: Mapping[str, bytes]) -> None:
        given = {cell.source.strip() for cell in release.cells} | {""}
        self.cells, self.stubs, self.files = notebook.cells, release.by_grade_id(), files
        self.places = {cell.grade_id: n for n, cell in enumerate(self.cells) if cell.is_answer}
        self.is_own = [not c.is_locked and c.source.strip() not in given for c in self.cells]
        self.own = [cell for cell, is_own in zip(self.cells, self.is_own, strict=True) if is_own]

    def answer(self, graded: GradedCell) -> Answer:
        if self.stubs[graded.grade_id].is_task:
            # A task has no place of its own, and only a person can say that it was left out.
            return self._answer([cell for cell in self.own if not cell.grade_id], False, False)
        cells: list[Cell] = []
        is_untouched = is_blank = bool(graded.answer_ids)
        for grade_id in graded.answer_ids:
            place = self.places[grade_id]
            text = self.cells[place].source.strip()
            is_stub = text == self.stubs[grade_id].source.strip()
            is_open = is_stub or not text
            # Some leave the answer cell alone and write in a new one beside it.
            beside = self._added(place, -1)[::-1] + self._added(place, 1) if is_open else []
            beside = [cell for cell in beside if graded.manual or cell.cell_type == "code"]
            cells += beside or [self.cells[place]]
            is_untouched &= is_stub and not beside
            is_blank &= is_open and not beside
        return self._answer(cells, is_untouched, is_blank)

    def _answer(self, cells: Sequence[Cell], is_untouched: bool, is_blank: bool) -> Answer:
        text = "\n\n".join(cell.source for cell in cells)
        return Answer(text, self._pictures(cells), is_untouched, is_blank)

    def _added(self, place: int, step: int) -> list[Cell]:
        found: list[Cell] = []
        if part_of(self.cells[place]):  # In a file, an answer is known by its name alone.
            return found
        while 0 <= (place := place + step) < len(self.cells) and not self.cells[place].grade_id:
            if part_of(self.cells[place]):
                break
            if self.is_own[place]:
                found.append(self.cells[place])
            elif self.cells[place].source.strip():
                break
        return found

    def _pictures(self, cells: Iterable[Cell]) -> str:
        shown: list[object] = []
        for cell in cells:
            shown += sorted(shown_attachments(cell).items())
            named = (p for p in sorted(self.files) if is_named_in(posixpath.basename(p), cell))
            shown += [self.files[path] for path in named]
        data = msgspec.msgpack.encode(shown, order="sorted")
        return hashlib.sha256(data).hexdigest() if shown else ""
