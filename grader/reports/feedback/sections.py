"""A student's notebook, cut into the sections of its feedback page: one for each question."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from markupsafe import Markup

from grader.assignment.graded_cells import HEADING
from grader.notebook.document import Cell, Notebook
from grader.record.grades import CellGrade
from grader.record.marking.notes import Notes
from grader.record.result import CellScore
from grader.reports import markup
from grader.reports.feedback import outputs
from grader.reports.feedback.slips import Slips

OPENING = re.compile(r"\A(?:\s|---+|\*\*\*+)*")
LARGEST_PAGE = 500_000
CELL_COST = 100
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


@dataclass(frozen=True)
class Outcome:
    """What is said of one cell that carries points."""

    mark: CellGrade
    score: CellScore | None
    mistake: str = ""
    test: str = ""
    """As much of a test cell's code as the student may see."""
    notes: Notes = field(default_factory=Notes)
    slips: Slips = field(default_factory=dict)


@dataclass
class Part:
    kind: Literal["given", "code", "text"]
    """The instructor's text, code, or the student's text."""
    html: list[Markup]
    outputs: list[Markup] = field(default_factory=list)
    is_answer: bool = False


@dataclass
class Section:
    title: str = ""
    parts: list[Part] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def points(self) -> float:
        return sum(outcome.mark.points for outcome in self.outcomes)

    @property
    def earned(self) -> float:
        return sum(outcome.mark.earned or 0 for outcome in self.outcomes)

    @property
    def state(self) -> str:
        if any(outcome.mark.needs_marking for outcome in self.outcomes):
            return "waiting"
        if self.earned >= self.points - 1e-9:
            return "full"
        return "partial" if self.earned > 0 else "none"


def sections(
    notebook: Notebook,
    release: Notebook,
    outcomes: Mapping[str, Outcome],
    files: Mapping[str, bytes],
) -> list[Section]:
    given = {cell.source for cell in release.cells if not cell.is_answer}
    pictures = {
        name: markup.image_address(name, data)
        for name, data in files.items()
        if name.lower().endswith(PICTURES)
    }
    found = []
    for cells in _cut(_within_reason(notebook.cells), given, outcomes):
        section = Section(outcomes=[outcomes[c.grade_id] for c in cells if c.grade_id in outcomes])
        heading, below = _heading(cells[0], given)
        section.title = section.outcomes[0].mark.title if section.outcomes else heading
        for cell in cells:
            # The section's own title takes the place of the heading that it came from.
            is_title = cell is cells[0] and heading and section.title.startswith(heading)
            text = below if is_title else cell.source
            _add(section.parts, cell, text, cell.source in given and not cell.is_answer, pictures)
        found.append(section)
    return found


def _within_reason(cells: Sequence[Cell]) -> list[Cell]:
    """The cells, without those of the student's own that would make the page slow to write."""
    kept, size = [], 0
    for cell in cells:
        size += min(len(cell.source), markup.LONGEST_TEXT) + CELL_COST * (1 + len(cell.outputs))
        if cell.grade_id or size <= LARGEST_PAGE:
            kept.append(cell)
    if left_out := len(cells) - len(kept):
        kept.append(Cell("markdown", f"[{left_out:,} more cells are left out]"))
    return kept


def _cut(
    cells: Sequence[Cell], given: set[str], outcomes: Mapping[str, Outcome]
) -> Iterator[Sequence[Cell]]:
    """Start anew at each of the instructor's headings, and between marks with different titles."""
    start, after_mark, title = 0, 0, None
    for position, cell in enumerate(cells):
        if position and _heading(cell, given)[0]:
            yield cells[start:position]
            start, title = position, None
        if outcome := outcomes.get(cell.grade_id):
            if title not in (None, outcome.mark.title):
                yield cells[start:after_mark]
                start = after_mark
            after_mark, title = position + 1, outcome.mark.title
    if cells:
        yield cells[start:]


def _heading(cell: Cell, given: set[str]) -> tuple[str, str]:
    """The heading that one of the instructor's cells opens with, if any, and the text below."""
    is_given_text = cell.cell_type == "markdown" and cell.source in given
    found = HEADING.match(OPENING.sub("", cell.source)) if is_given_text else None
    return (found[1], found.string[found.end() :]) if found else ("", "")


def _add(
    parts: list[Part], cell: Cell, text: str, is_given: bool, pictures: Mapping[str, str]
) -> None:
    if cell.is_test or not (text.strip() or cell.is_answer):
        return
    shown = outputs.shown(cell.outputs)
    if cell.cell_type == "markdown":
        html = markup.markdown(text, {**pictures, **_attached(cell)})
    else:
        html = markup.highlighted(text)
    follows_answer = any(part.is_answer for part in parts)
    # What a given cell shows below an answer comes from that answer, so it stays in view.
    if not is_given or (shown and (follows_answer or not cell.is_locked)):
        kind: Literal["text", "code"] = "text" if cell.cell_type == "markdown" else "code"
        parts.append(Part(kind, [html], shown, cell.is_answer))
    elif cell.cell_type == "markdown" or not follows_answer:
        if not parts or parts[-1].kind != "given":
            parts.append(Part("given", []))
        parts[-1].html += [html, *shown]


def _attached(cell: Cell) -> dict[str, str]:
    return {
        f"attachment:{name}": f"data:{kind};base64,{data}"
        for name, bundle in cell.attachments.items()
        for kind, data in bundle.items()
    }
