"""Read a code cell, and edit it in place so that its comments and layout stay."""

import ast
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from grader.notebook.names import parse

Placed = ast.stmt | ast.expr | ast.keyword


class SourceEdit(NamedTuple):
    start: int
    end: int
    text: str


class Code:
    """A cell's text and tree. A cell that is not Python has an empty tree."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = parse(text) or ast.Module([], [])
        self.lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def start(self, node: Placed) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Placed) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def of(self, node: Placed) -> str:
        return self.text[self.start(node) : self.end(node)]

    def replacing(self, node: Placed, text: str) -> SourceEdit:
        return SourceEdit(self.start(node), self.end(node), text)

    def edited(self, edits: Iterable[SourceEdit]) -> str:
        text = self.text
        for edit in sorted(edits, reverse=True):
            text = text[: edit.start] + edit.text + text[edit.end :]
        return text

    def _offset(self, line: int, column: int) -> int:
        # The tree counts columns in bytes.
        return self._starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
