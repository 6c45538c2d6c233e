"""Read a code cell, and edit it in place so that its comments and layout stay."""

import ast
import re
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from grader.notebook.names import parse

Placed = ast.stmt | ast.expr | ast.keyword


class Edit(NamedTuple):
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

    def replacing(self, node: Placed, text: str) -> Edit:
        return Edit(self.start(node), self.end(node), text)

    def edited(self, edits: Iterable[Edit]) -> str:
        text = self.text
        for edit in sorted(edits, reverse=True):
            text = text[: edit.start] + edit.text + text[edit.end :]
        return text

    def _offset(self, line: int, column: int) -> int:
        # The tree counts columns in bytes.
        return self._starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())


def bound_names(node: ast.AST) -> set[str]:
    """The notebook's variables, functions and classes that `node` defines or fills in."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.Name(ctx=ast.Store()):
            return {node.id}
        case ast.Subscript(ctx=ast.Store(), value=ast.Name(id=name)):
            return {name}
        case ast.expr() if not isinstance(node, ast.Tuple | ast.List | ast.Starred):
            return set()
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def read_names(text: str) -> set[str]:
    """The notebook's names that a cell reads, which leaves out its functions' own variables."""
    return _read_names(Code(text).tree)


def outside_names(text: str) -> set[str]:
    """The names that a cell reads and does not define itself."""
    tree = Code(text).tree
    return _read_names(tree) - bound_names(tree)


def _read_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = {name for child in ast.iter_child_nodes(node) for name in _read_names(child)}
    if isinstance(node, ast.FunctionDef):
        names -= {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
        names -= {name for statement in node.body for name in bound_names(statement)}
    return names
