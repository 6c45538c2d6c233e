"""A marking sheet: the items, adjustment and comments that one answer was given."""

import hashlib
from dataclasses import dataclass

import msgspec

from grader.assignment.graded_cells import GradedCell
from grader.gradebook.entries import Entry, ScoreRow
from grader.record.marking.rubric import Rubric


class LineComment(msgspec.Struct, frozen=True):
    line: int
    """Counted from 1, in the text of the answer."""
    text: str
    code: str = ""
    """The line that it is on."""


class Sheet(msgspec.Struct, frozen=True):
    """As it is stored. The score itself is a mark like any other, which others may replace."""

    answer: str = ""
    """The digest of the answer that it was filled in for."""
    score: float | None = None
    items: tuple[str, ...] = ()
    adjustment: float = 0
    lines: tuple[LineComment, ...] = ()

    def explains(self, row: ScoreRow) -> bool:
        """Whether the row's mark is still the one that this sheet gave."""
        is_ours = row.mark and not row.is_foreign and row.mark.answer == self.answer
        return bool(is_ours) and self.score is not None and row.manual == self.score


class Marking(msgspec.Struct, frozen=True):
    """What a marker sees and changes."""

    is_marked: bool = False
    items: tuple[str, ...] = ()
    adjustment: float = 0.0
    comment: str = ""
    lines: tuple[LineComment, ...] = ()


@dataclass(frozen=True)
class Answered:
    """One student's answer to one question, with what the record says of it."""

    cell: GradedCell
    entry: Entry
    digest: str
    sheet: Sheet
    rubric: Rubric

    @property
    def row(self) -> ScoreRow:
        return self.entry.scores[self.cell.key]

    @property
    def marking(self) -> Marking:
        row, cell = self.row, self.cell
        places = [(cell.notebook, each) for each in cell.answer_ids] or [cell.key]
        comment = "\n\n".join(filter(None, map(self.entry.comments.get, places)))
        lines = self.sheet.lines if self.sheet.answer == self.digest else ()
        if row.manual is None or row.is_outdated:
            return Marking(comment=comment, lines=lines)
        return Marking(True, *self._reasons(row.manual), comment, lines)

    @property
    def earlier(self) -> Marking | None:
        """A mark that was given on another answer or at other points, to offer again."""
        if self.row.manual is None or not self.row.is_outdated:
            return None
        return Marking(True, *self._reasons(min(self.row.manual, self.cell.points)))

    def _reasons(self, score: float) -> tuple[tuple[str, ...], float]:
        """Whatever the items do not explain, such as a score from the terminal, is adjustment."""
        sheet, rubric, automatic = self.sheet, self.rubric, self.row.automatic
        items = sheet.items if sheet.explains(self.row) else ()
        own = sheet.adjustment if sheet.explains(self.row) else 0.0
        if rubric.score(self.cell, automatic, items, own) == score:
            return items, own
        given = rubric.start(self.cell, automatic) + sum(i.points for i in rubric.having(items))
        return items, round(score - given, 6)

    @property
    def version(self) -> str:
        """A digest of the answer, a dot, and one of its marking. A save says which it replaces."""
        parts = (self.digest, self.cell.points), self.marking
        return ".".join(hashlib.sha256(msgspec.json.encode(p)).hexdigest()[:12] for p in parts)

    def is_answer_of(self, version: str) -> bool:
        return version.partition(".")[0] == self.version.partition(".")[0]
