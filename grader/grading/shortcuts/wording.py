"""Split an assignment into its words and weights, its checks, and everything else."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment
from grader.checks.runner import identity
from grader.checks.verdict import share
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.grading.shortcuts.footprint import check_call
from grader.notebook.file_cells import part_of
from grader.notebook.names import parse_python
from grader.record.result import CellScore

DEFAULTS: dict[str, Any] = {"hint": "", "weight": 1}


def digest_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


@dataclass
class TestText:
    """A test cell taken apart. Comments and layout are in none of the parts."""

    rest: list[str] = field(default_factory=list)
    checks: list[object] = field(default_factory=list)
    words: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The hint and the weight of each check, where they are written out."""
    identities: dict[str, str] = field(default_factory=dict)


class Wording:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.words: dict[Key, dict[str, dict[str, Any]]] = {}
        self.checks: dict[Key, str] = {}
        """A digest of what the checks of each cell do."""
        self._dropped = dict(assignment.pools.dropped)
        self._known: set[str] = set()
        cells = list(self._cells())
        unknown = sorted(each for each in self._dropped.items() if each[0] not in self._known)
        files = assignment.files.digest(without=[VISIBLE_FILE])
        self.frame = digest_of(cells, files, assignment.pools.seed, unknown)
        """A digest of all that can change a verdict, but for the checks."""
        self.basis = digest_of(self.frame, self.checks)
        """A digest of all that can change a verdict."""

    def _cells(self) -> Iterator[object]:
        assignment = self.assignment
        for name, notebook in assignment.release.items():
            solved = assignment.solution.get(name, notebook)
            for cell, model in zip(notebook.cells, solved.cells, strict=True):
                if cell.cell_type != "code":
                    yield from [
                        (name, cell.grade_id, cell.is_answer, cell.is_graded)
                    ] * cell.is_graded
                    yield from [cell.source] * cell.is_answer
                    continue
                kind = cell.is_answer, cell.is_test, cell.metadata.get("tags"), part_of(cell)
                role = name, cell.grade_id, kind
                text = assignment.text(name, cell)
                whole = _taken_apart(text) if cell.is_test else None
                shown = _taken_apart(cell.source) if whole else None
                if not (whole and shown and whole.checks):
                    yield role, text, cell.source, model.source, cell.is_test and cell.points
                    continue
                yield role, whole.rest, shown.rest
                found = [*whole.identities.items(), *shown.identities.items()]
                self._known.update(each for _, each in found)
                dropped = [(check, self._dropped.get(each)) for check, each in found]
                self.words[name, cell.grade_id] = whole.words
                self.checks[name, cell.grade_id] = digest_of(whole.checks, shown.checks, dropped)

    def reworded(self, scores: tuple[CellScore, ...]) -> tuple[CellScore, ...]:
        """Scores given on the same `basis`, with the present words, weights and points."""
        cells = {cell.key: cell for cell in self.assignment.graded_cells}
        found = []
        for old in scores:
            score = replace(old, title=cells[old.key].title, points=cells[old.key].points)
            if (words := self.words.get(old.key)) is not None:
                verdicts = tuple(replace(v, **words.get(v.name, {})) for v in old.verdicts)
                score = replace(score, verdicts=verdicts, earned=share(score.points, verdicts))
            found.append(score)
        return tuple(found)


def _taken_apart(source: str) -> TestText | None:
    if (tree := parse_python(source)) is None:
        return None
    text, lines = TestText(), source.splitlines()
    for statement in tree.body:
        call = check_call(statement)
        name = (
            call.args[0].value if call and call.args and type(call.args[0]) is ast.Constant else 0
        )
        if not (call and isinstance(name, str)):
            text.rest.append(ast.dump(statement))
            continue
        text.identities[name] = identity(name, lines[call.lineno - 1 : statement.end_lineno])
        text.words[name] = _take_words(call)
        # Its place among the cell's other statements decides what it sees.
        text.checks.append((len(text.rest), ast.dump(statement)))
    return text


def _take_words(call: ast.Call) -> dict[str, Any]:
    """Remove the hint and the weight from the call, where they are plain values."""
    if any(keyword.arg is None for keyword in call.keywords):
        return {}
    words = dict(DEFAULTS)
    for keyword in [each for each in call.keywords if each.arg in DEFAULTS]:
        value: Any = keyword.value.value if type(keyword.value) is ast.Constant else None
        is_number = type(value) in (int, float) and isfinite(value)
        if is_number if keyword.arg == "weight" else type(value) is str:
            words[str(keyword.arg)] = value
            call.keywords.remove(keyword)
        else:
            del words[str(keyword.arg)]
    return words | ({"weight": float(words["weight"])} if "weight" in words else {})
