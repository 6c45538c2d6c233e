"""The cells that carry points."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from grader.notebook.document import Notebook
from grader.notebook.file_cells import notes_of, part_of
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
    public_source: str
    """The released text of a test that has a hidden part."""

    @cached_property
    def public_texts(self) -> frozenset[str]:
        """The strings in it, among them the names of its visible checks."""
        return _texts(self.public_source)

    @property
    def key(self) -> Key:
        return self.notebook, self.grade_id

    def hides(self, check: str) -> bool:
        return self.has_hidden and check not in self.public_texts


def graded_cells(
    release: Mapping[str, Notebook], tests: Mapping[str, Mapping[str, str]]
) -> Iterator[GradedCell]:
    """Each is titled by the heading above it, and by a grade id too if answers share a heading."""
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
            if cell.is_answer and cell.cell_type == "code" and not part_of(cell):
                untested.append(cell.grade_id)
            # A test of answers in files says which they are.
            named = notes_of(cell).get("answers")
            if cell.is_test and part_of(cell):
                tested = tuple(named or ())
            elif cell.is_test:
                tested, untested = (*untested, *(named or ())) or tested, []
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
                public_source=cell.source if has_hidden else "",
            )


def _texts(source: str) -> frozenset[str]:
    nodes = ast.walk(parse(source) or ast.Pass())
    return frozenset(n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) is str)
