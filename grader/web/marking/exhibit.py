"""A student's work as HTML: one answer with the outputs that it speaks of, or a whole notebook.

Nothing in it runs, and it loads nothing.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from markupsafe import Markup

from grader.assignment.graded_cells import HEADING, GradedCell
from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.notebook.document import Cell
from grader.notebook.parse import Unreadable, read_notebook
from grader.notebook.pictures import is_picture
from grader.repair.repaired_submission import RepairedSubmission
from grader.reports import markup
from grader.reports.feedback import outputs

MOST_CELLS = 500
MOST_SOURCES = 4
"""Cells whose outputs are shown beside an answer."""
FIGURE = re.compile(r"\d+\.\d{2,}")


@dataclass(frozen=True)
class Shown:
    cell: Cell
    html: Markup
    outputs: list[Markup]
    is_own: bool


@dataclass
class Exhibit:
    course: Course
    assignment: Assignment
    student: str
    """Whose folders have the work."""
    work: RepairedSubmission
    notebook: str

    @cached_property
    def saved(self) -> Sequence[Cell]:
        found = self.work.notebooks.get(self.notebook)
        return found.cells if found else ()

    @cached_property
    def cells(self) -> Sequence[Cell]:
        """With the outputs that the student saved and wrote about, or else those of our run."""
        folder = self.course.folder("autograded", self.assignment.name, self.student)
        if all(cell.outputs for cell in self.saved if cell.cell_type == "code"):
            return self.saved
        with suppress(OSError, Unreadable):
            run = read_notebook((folder / f"{self.notebook}.ipynb").read_bytes()).cells
            made = {cell.grade_id or cell.source: cell for cell in run}
            return [
                replace(cell, outputs=ours.outputs)
                if (ours := made.get(cell.grade_id or cell.source))
                and not cell.outputs
                and (cell.is_locked or ours.source == cell.source)
                else cell
                for cell in self.saved
            ]
        return self.saved

    @cached_property
    def given(self) -> set[str]:
        cells = self.assignment.release[self.notebook].cells
        return {cell.source for cell in cells if not cell.is_answer}

    def text(self, source: str) -> Markup:
        """Markdown, with the pictures that it names."""
        if "![" not in source and "<img" not in source.lower():
            return markup.markdown(source)
        files = (each for each in self.work.files.items() if is_picture(each[0]))
        pictures = {name: markup.image_address(name, data) for name, data in files}
        for cell in (cell for cell in self.saved if cell.source and cell.source in source):
            for name, bundle in cell.attachments.items():
                for kind, data in bundle.items():
                    pictures[f"attachment:{name}"] = f"data:{kind};base64,{data}"
        return markup.markdown(source, pictures)

    def show(self, cell: Cell) -> Shown:
        is_text = cell.cell_type == "markdown"
        html = self.text(cell.source) if is_text else markup.highlighted(cell.source)
        is_own = not cell.is_locked and cell.source not in self.given
        return Shown(cell, html, [] if cell.is_test else outputs.shown(cell.outputs), is_own)

    def whole(self) -> Iterator[Shown]:
        for number, cell in enumerate(self.cells):
            if cell.grade_id or (number < MOST_CELLS and cell.source.strip()):
                yield self.show(cell)

    def added(self) -> list[Shown]:
        """The answer to a task: all that the student added."""
        own = (c for c in self.cells if not c.grade_id and c.source not in self.given)
        return [self.show(cell) for cell in own if cell.source.strip()][:MOST_CELLS]

    def evidence(self, graded: GradedCell, answer: str) -> list[Markup]:
        """The outputs that have a figure which the answer quotes, and the nearest ones above it."""
        place = next((n for n, c in enumerate(self.cells) if c.grade_id == graded.grade_id), 0)
        above = [(n, c) for n, c in enumerate(self.cells[: place + 1]) if not c.is_test]
        if is_code(self.assignment, graded):
            own = (cell for _, cell in above if cell.grade_id in graded.answer_ids)
            return [part for cell in own for part in outputs.shown(cell.outputs)]
        quoted, nearest = set(FIGURE.findall(answer)), list[int]()
        for n, cell in reversed(above[:-1]):
            starts_section = cell.source in self.given and cell.cell_type == "markdown"
            if nearest and starts_section and HEADING.search(cell.source):
                break
            nearest += [n] * bool(cell.outputs)
        quoting = [n for n, cell in above if quoted and quoted & _figures(cell)]
        chosen = list(dict.fromkeys([*nearest[:2], *reversed(quoting), *nearest]))[:MOST_SOURCES]
        return [part for n in sorted(chosen) for part in outputs.shown(self.cells[n].outputs)]


def _figures(cell: Cell) -> set[str]:
    texts = (each.get("text") or each.get("data", {}).get("text/plain") for each in cell.outputs)
    return {figure for text in texts for figure in FIGURE.findall(str(text)[:20_000])}


def is_code(assignment: Assignment, graded: GradedCell) -> bool:
    cells = assignment.release[graded.notebook].by_grade_id()
    return any(cells[each].cell_type == "code" for each in graded.answer_ids)


def prompt(assignment: Assignment, graded: GradedCell) -> Markup:
    """What the student was asked: the text right above the answer, or a task's own."""
    cells, texts = assignment.release[graded.notebook].cells, list[str]()
    first = (*graded.answer_ids, graded.grade_id)[0]
    place = next(n for n, cell in enumerate(cells) if cell.grade_id == first)
    if cells[place].is_task:
        return markup.markdown(cells[place].source)
    for cell in reversed(cells[:place]):
        is_text = cell.cell_type == "markdown" and not cell.is_answer
        texts += [cell.source] * is_text
        if cell.is_graded or (texts and not is_text) or (is_text and HEADING.search(cell.source)):
            break
    text = "\n\n".join(reversed(texts)).lstrip("-* \n") if texts else ""
    return markup.markdown(
        HEADING.sub("", text) if HEADING.match(text) else "\n\n".join(texts[::-1])
    )
