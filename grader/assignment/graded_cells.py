"""The cells that carry points, and the answers that each of them scores."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from grader.notebook.document import Notebook
from grader.notebook.names import parse

Key = tuple[str, str]
"""Notebook and grade id."""
HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.+?)[ \t#]*$", re.MULTILINE)
FENCED = re.compile(r"^\s*```.*?^\s*```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class GradedCell:
    notebook: str
    grade_id: str
    title: str
    points: float
    manual: bool
    answer_ids: tuple[str, ...]
    has_hidden: bool
    public_texts: frozenset[str]
    """The strings in the released cell, among them the names of its visible checks."""

    @property
    def key(self) -> Key:
        return self.notebook, self.grade_id

    def hides(self, check: str) -> bool:
        return self.has_hidden and check not in self.public_texts


def questions(
    release: Mapping[str, Notebook], tests: Mapping[str, Mapping[str, str]]
) -> Iterator[GradedCell]:
    """Under one heading, different answers are told apart by their grade ids."""
    found = list(_under_headings(release, tests))
    subjects = {each: (each.answer_ids or (each.grade_id,))[0] for each in found}
    distinct = {(each.notebook, each.title, subjects[each]) for each in found}
    sharing = Counter((notebook, title) for notebook, title, _ in distinct)
    for each in found:
        is_clear = each.title and sharing[each.notebook, each.title] == 1
        title = ": ".join(filter(None, [each.title, subjects[each]]))
        yield each if is_clear else replace(each, title=title)


def _under_headings(
    release: Mapping[str, Notebook], tests: Mapping[str, Mapping[str, str]]
) -> Iterator[GradedCell]:
    for name, notebook in release.items():
        title, tested, untested = "", tuple[str, ...](), list[str]()
        for cell in notebook.cells:
            if cell.cell_type == "markdown" and not cell.is_answer:
                title = [title, *HEADING.findall(FENCED.sub("", cell.source))][-1]
            if cell.is_answer and cell.cell_type == "code":
                untested.append(cell.grade_id)
            if cell.is_test:
                tested, untested = tuple(untested) or tested, []
            if not cell.is_graded:
                continue
            has_hidden = cell.is_test and tests[name][cell.grade_id] != cell.source
            yield GradedCell(
                notebook=name,
                grade_id=cell.grade_id,
                title=title,
                points=cell.points,
                manual=not cell.is_test,
                answer_ids=tested if cell.is_test else (cell.grade_id,) * cell.is_answer,
                has_hidden=has_hidden,
                public_texts=_texts(cell.source) if has_hidden else frozenset(),
            )


def _texts(source: str) -> frozenset[str]:
    nodes = ast.walk(parse(source) or ast.Pass())
    return frozenset(n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) is str)


@dataclass(frozen=True)
class Answer:
    text: str
    is_untouched: bool
    is_blank: bool


class Answers:
    """What a student wrote in one notebook."""

    def __init__(self, notebook: Notebook, release: Notebook) -> None:
        given = {cell.source.strip() for cell in release.cells} | {""}
        self.cells = notebook.cells
        self.stubs = release.by_grade_id()
        self.places = {cell.grade_id: n for n, cell in enumerate(self.cells) if cell.is_answer}
        self.is_own = [not c.is_locked and c.source.strip() not in given for c in self.cells]

    @property
    def code(self) -> str:
        cells = zip(self.cells, self.is_own, strict=True)
        return "\n\n".join(c.source for c, is_own in cells if is_own and c.cell_type == "code")

    def to(self, question: GradedCell) -> Answer:
        texts, is_untouched, is_blank = [], True, True
        for grade_id in question.answer_ids:
            place = self.places[grade_id]
            text = self.cells[place].source
            is_stub = text.strip() == self.stubs[grade_id].source.strip()
            is_open = is_stub or not text.strip()
            # Some leave the answer cell alone and write in a new one beside it.
            beside = self._added(place, -1)[::-1] + self._added(place, 1) if is_open else []
            if not question.manual:
                beside = [n for n in beside if self.cells[n].cell_type == "code"]
            texts += [self.cells[n].source for n in beside] or [text]
            is_untouched &= is_stub and not beside
            is_blank &= is_open and not beside
        return Answer("\n\n".join(texts), is_untouched and bool(texts), is_blank and bool(texts))

    def _added(self, place: int, step: int) -> list[int]:
        found = []
        while 0 <= (place := place + step) < len(self.cells) and not self.cells[place].grade_id:
            if self.is_own[place]:
                found.append(place)
            elif self.cells[place].source.strip():
                break
        return found
