"""A student's work as HTML: one answer with the outputs that it speaks of, or a whole notebook.

Nothing in it runs, and it loads nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import log

from markupsafe import Markup

from grader.assignment.graded_cells import HEADING, GradedCell
from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.grading.staff_notebook import LACKS_OUTPUTS
from grader.notebook.document import Cell, Notebook
from grader.notebook.parse import Unreadable, read_notebook
from grader.notebook.pictures import is_picture
from grader.record.marking.rubric import model_answer
from grader.repair.repaired_submission import RepairedSubmission
from grader.reports import markup
from grader.reports.feedback import outputs

MOST_CELLS = 500
MOST_SOURCES = 4
"""Cells whose outputs are shown beside an answer."""
STEM = re.compile(r"(?<![^\W_])([^\W\d_]{4,5})")
TITLE = re.compile(r"\A[-*\s]*#+ .*")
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
    def run(self) -> Notebook:
        """As grading left it."""
        folder = self.course.folder("autograded", self.assignment.name, self.student)
        with suppress(OSError, Unreadable):
            return read_notebook((folder / f"{self.notebook}.ipynb").read_bytes())
        return Notebook(())

    @cached_property
    def has_saved_outputs(self) -> bool:
        return any(cell.outputs for cell in self.saved)

    @property
    def lacks_outputs(self) -> bool:
        """Whether another run would give more to show."""
        return not self.has_saved_outputs and bool(self.run.metadata.get(LACKS_OUTPUTS))

    @cached_property
    def cells(self) -> Sequence[Cell]:
        """With the outputs that the student saved and wrote about, or else those of our run."""
        if self.has_saved_outputs or self.lacks_outputs:
            return self.saved
        made = {cell.grade_id or cell.source: cell for cell in self.run.cells}
        return [
            replace(cell, outputs=ours.outputs)
            if (ours := made.get(cell.grade_id or cell.source))
            and (cell.is_locked or ours.source == cell.source)
            else cell
            for cell in self.saved
        ]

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
        """The outputs that an answer speaks of. Of code, they are its own."""
        if is_code(self.assignment, graded):
            own = (cell for cell in self.cells if cell.grade_id in graded.answer_ids)
            return [part for cell in own for part in outputs.shown(cell.outputs)]
        subject = f"{asked(self.assignment, graded)} {model_answer(self.assignment, graded)}"
        sources, in_section = self._sources(graded)
        quoted = set(FIGURE.findall(answer))
        quoting = [n for n in reversed(sources) if quoted & _figures(self.cells[n])]
        likely = in_section[::-1] or _best_fitting(sources, subject)
        chosen = list(dict.fromkeys([*likely[:2], *quoting[:2], *likely]))[:MOST_SOURCES]
        return [part for n in sorted(chosen) for part in outputs.shown(self.cells[n].outputs)]

    def _sources(self, graded: GradedCell) -> tuple[dict[int, str], list[int]]:
        """The cells with outputs above an answer, with their words, and those in its section."""
        sources, in_section, heading, intro = dict[int, str](), list[int](), "", ""
        for n, cell in enumerate(self.cells[:MOST_CELLS]):
            if cell.grade_id == graded.grade_id:
                break
            if cell.cell_type == "markdown" and cell.source in self.given:
                intro = cell.source
                if headings := HEADING.findall(intro):
                    heading, in_section = headings[-1], []
            elif cell.outputs and not cell.is_test:
                sources[n] = f"{heading} {intro} {cell.source[:2000]} {_printed(cell)[:2000]}"
                in_section.append(n)
        return sources, in_section


def _best_fitting(sources: Mapping[int, str], subject: str) -> list[int]:
    """Those that share the most rare words with the question, or else the nearest."""
    stems = {n: set(STEM.findall(text.lower())) for n, text in sources.items()}
    having = Counter(stem for own in stems.values() for stem in own)
    wanted = set(STEM.findall(subject.lower()))
    fit = {
        n: sum(log(len(stems) / having[stem]) for stem in own & wanted) / (1 + len(own)) ** 0.25
        for n, own in stems.items()
    }
    ranked = sorted(fit, key=lambda n: (-fit[n], -n))
    return ranked[:1] + [n for n in ranked[1:] if fit[n] > 0.6 * fit[ranked[0]]]


def _printed(cell: Cell) -> str:
    texts = (each.get("text") or each.get("data", {}).get("text/plain") for each in cell.outputs)
    return " ".join(str(text)[:20_000] for text in texts if text)


def _figures(cell: Cell) -> set[str]:
    return set(FIGURE.findall(_printed(cell)))


def is_code(assignment: Assignment, graded: GradedCell) -> bool:
    cells = assignment.release[graded.notebook].by_grade_id()
    return any(cells[each].cell_type == "code" for each in graded.answer_ids)


def asked(assignment: Assignment, graded: GradedCell) -> str:
    """What the student was asked: the text right above the answer, or a task's own."""
    cells, texts = assignment.release[graded.notebook].cells, list[str]()
    first = (*graded.answer_ids, graded.grade_id)[0]
    place = next(n for n, cell in enumerate(cells) if cell.grade_id == first)
    if cells[place].is_task:
        return cells[place].source
    for cell in reversed(cells[:place]):
        is_text = cell.cell_type == "markdown" and not cell.is_answer
        texts += [cell.source] * is_text
        if cell.is_graded or (texts and not is_text) or (is_text and HEADING.search(cell.source)):
            break
    return TITLE.sub("", "\n\n".join(reversed(texts)))
