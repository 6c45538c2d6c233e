"""A question's rubric, which starts from the marking scheme in the source."""

import re
from collections.abc import Collection, Iterator

import msgspec

from grader.assignment.graded_cells import GradedCell
from grader.assignment.snapshot import Assignment

REGION = re.compile(r"^.*BEGIN MARK SCHEME.*$((?s:.*?))^.*END MARK SCHEME.*$", re.MULTILINE)
HEADED = re.compile(
    r"^[\s#*_]*(?:(?:mark(?:ing)?|grading|scoring) (?:scheme|guide|rubric|criteria)|rubric)"
    r"[ \t:*_]*$((?s:.*?))(?=^.*END SOLUTION|\Z)",
    re.MULTILINE | re.IGNORECASE,
)
DELIMITER = re.compile(r"^.*\b(BEGIN|END) SOLUTION\b.*\n?", re.MULTILINE)
BULLET = re.compile(r"^(?:[-*+•]|\d+[.)])\s+")
NUMBER = r"(?P<points>[-+−]?\d{1,4}(?:[.,]\d+)?)"
UNIT = r"\s*(?:points?|pts?|marks?|punkte?|p)\b\.?"
FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"[\[(*_]*{NUMBER}{UNIT}[\])*_]*\s*(?:[:–—-]|for\b)?[*_]*\s*(?P<text>.+)",
        rf"[\[(]{NUMBER}[\])]:?\s*(?P<text>.+)",
        rf"(?=[-+−]){NUMBER}:?\s+(?P<text>.+)",
        rf"{NUMBER}:\s+(?P<text>.+)",
        rf"(?P<text>.+?)[\s:,–—]*[\s\[(*_]+{NUMBER}{UNIT}[\])*_.]*",
        rf"(?P<text>.+?)\s*[\[(]{NUMBER}[\])]\.?",
        rf"\|(?P<text>[^|]+)\|\s*{NUMBER}(?:{UNIT})?\s*\|",
        rf"\|\s*{NUMBER}(?:{UNIT})?\s*\|(?P<text>[^|]+)\|",
    )
]
PART = re.compile(r"(.+?)\s*\((\d+(?:\.\d+)?)\)[,;.]?\s*")
LONGEST_LINE = 1000


class Item(msgspec.Struct, frozen=True):
    id: str
    points: float
    """Negative for a deduction."""
    text: str
    is_removed: bool = False
    """It then counts for nothing, but who had it is kept, so that it can be brought back."""


class Rubric(msgspec.Struct, frozen=True):
    items: tuple[Item, ...] = ()
    from_full: bool = False
    """Whether a written answer starts with all its points. Code starts with its automatic score."""

    def having(self, ids: Collection[str]) -> tuple[Item, ...]:
        return tuple(item for item in self.items if item.id in ids and not item.is_removed)

    def start(self, cell: GradedCell, automatic: float | None) -> float:
        return cell.points * self.from_full if cell.manual else automatic or 0

    def score(
        self, cell: GradedCell, automatic: float | None, ids: Collection[str], adjustment: float
    ) -> float:
        total = self.start(cell, automatic) + sum(item.points for item in self.having(ids))
        return min(cell.points, max(0.0, round(total + adjustment, 6)))


def from_scheme(assignment: Assignment, cell: GradedCell) -> Rubric:
    """A scheme of nothing but deductions starts from full points."""
    found = [part for text in _texts(assignment, cell) for part in _schemes(text)]
    pairs = [pair for part in dict.fromkeys(found) for pair in read_scheme(part)]
    items = tuple(Item(f"s{n}", *pair) for n, pair in enumerate(pairs, 1))
    return Rubric(items, from_full=bool(items) and all(item.points <= 0 for item in items))


def model_answer(assignment: Assignment, cell: GradedCell) -> str:
    """With its marking scheme only if no rubric can be read from that."""
    solved = assignment.solution.get(cell.notebook)
    cells = solved.by_grade_id() if solved else {}
    text = "\n\n".join(cells[each].source for each in cell.answer_ids if each in cells)
    if not cell.answer_ids:
        return "\n\n".join(part for each in _texts(assignment, cell) for part in _schemes(each))
    if from_scheme(assignment, cell).items:
        text = HEADED.sub("", REGION.sub("", text))
    return DELIMITER.sub("", text).strip("\n")


def _texts(assignment: Assignment, cell: GradedCell) -> list[str]:
    """The instructor's version of the cell."""
    solved = assignment.solution.get(cell.notebook)
    own = solved.by_grade_id().get(cell.grade_id) if solved and cell.manual else None
    return [assignment.tests[cell.notebook].get(cell.grade_id, ""), own.source if own else ""]


def _schemes(text: str) -> list[str]:
    return REGION.findall(text) or HEADED.findall(text)


def read_scheme(text: str) -> Iterator[tuple[float, str]]:
    """The points and the words of each line that has both."""
    for line in _lines(text):
        match = next(filter(None, (form.fullmatch(line) for form in FORMS)), None)
        if match and not re.fullmatch(r"\W*(total|max(imum)?)\W*", match["text"], re.IGNORECASE):
            points = float(match["points"].replace(",", ".").replace("−", "-"))
            yield from _parts(points, match["text"].strip())


def _lines(text: str) -> list[str]:
    """Without bullets and comment signs, and with indented lines joined to the one before."""
    lines, depth = list[str](), 0
    for raw in text.splitlines():
        line = re.sub(r"^\s*#+", "", raw)[:LONGEST_LINE]
        indent, bare = len(line) - len(line.lstrip()), line.strip()
        if lines and lines[-1] and bare and indent > depth and not BULLET.match(bare):
            lines[-1] += f" {bare}"
        else:
            lines, depth = [*lines, BULLET.sub("", bare)], indent
    return lines


def _parts(points: float, text: str) -> list[tuple[float, str]]:
    """A line like "3 points: a name (1), backed by figures (2)" makes an item of each part."""
    parts = [(float(own), words) for words, own in PART.findall(text)]
    if len(parts) < 2 or sum(own for own, _ in parts) != points or PART.sub("", text):
        return [(points, text)]
    return [(own, "… " * bool(n) + words) for n, (own, words) in enumerate(parts)]
