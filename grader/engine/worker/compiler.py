"""Compile a cell statement by statement, so that one of them can be left out of a replay."""

import ast
import builtins
import inspect
import re
from collections.abc import Collection
from dataclasses import dataclass
from types import CodeType

from grader.engine.worker.shell import Shell
from grader.notebook.names import CodeFacts, bound_by

GUARD = "@guard"
"""The built-in through which rewritten tests reach the guard. No source text can spell it."""
COMPARES = re.compile(r"^_*(assert|fail)|close$|equal|equiv|^approx$|^(ok|eq)_$", re.IGNORECASE)
TOLERATES = re.compile(r"close$|almost|approx_", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    code: CodeType
    binds: tuple[str, ...]

    @property
    def is_magic(self) -> bool:
        return self.code.co_names == ("get_ipython", "run_line_magic")


@dataclass(frozen=True)
class Program:
    statements: tuple[Statement, ...]
    shown: ast.expr | None
    """The final expression, if its value is the cell's result."""
    text: str
    filename: str

    @property
    def awaits(self) -> bool:
        return any(step.code.co_flags & inspect.CO_COROUTINE for step in self.statements)


def compile_cell(shell: Shell, source: str, rewriter: ast.NodeTransformer | None = None) -> Program:
    text = source
    try:
        # IPython's transformers are slow. Only a lone line can be both Python and a magic: `ls`.
        tree = ast.parse(source) if "\n" in source.strip() else None
    except SyntaxError:
        tree = None
    if tree is None:
        text = shell.transform_cell(source)
    filename = shell.compile.cache(text, raw_code=source)
    nodes = (tree or ast.parse(text, filename)).body
    shown = None
    if nodes and isinstance(last := nodes[-1], ast.Expr):
        rest = text.encode().splitlines()[(last.end_lineno or 1) - 1][last.end_col_offset :]
        shown = None if rest.strip().startswith(b";") else last.value
    statements = []
    with shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
        for node in nodes:
            final = ast.fix_missing_locations(rewriter.visit(node)) if rewriter else node
            if shown and node is nodes[-1] and isinstance(final, ast.Expr):
                code = shell.compile(ast.Expression(final.value), filename, "eval")  # type: ignore[arg-type]
            else:
                code = shell.compile(ast.Module([final], []), filename, "exec")  # type: ignore[arg-type]
            statements.append(Statement(code, tuple(bound_by(node))))
    return Program(tuple(statements), shown, text, filename)


def instructors_names(course: CodeFacts, answers: CodeFacts) -> set[str]:
    """The names by which a test can only mean the instructor's import, helper or a built-in."""
    names = {name for name, _ in course.imported} | course.defined
    if not (course.is_partial or answers.is_partial):
        names |= course.called & (vars(builtins).keys() - {"super", "input", "print"})
    rebound = course.assigned | course.local | course.patched | course.quoted
    own_imports = {name for name, _ in answers.imported - course.imported}
    return names - rebound - answers.names - own_imports


def _guard(method: str, *arguments: ast.expr | str | int) -> ast.expr:
    given = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Attribute(ast.Name(GUARD, ast.Load()), method, ast.Load()), given, [])


def _vetted(operand: ast.expr, operation: str) -> ast.expr:
    is_tolerance = isinstance(operand, ast.Call) and "approx" in ast.unparse(operand.func)
    if is_tolerance or isinstance(operand, ast.Constant | ast.Starred):
        return operand
    return ast.copy_location(_guard("vet", operand, operation), operand)


class Hardener(ast.NodeTransformer):
    """Rewrites a test so that its operands pass `Guard.vet` and its helpers come from the guard."""

    def __init__(self, pinned: Collection[str]) -> None:
        self.pinned = pinned

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_pinned = node.id in self.pinned and isinstance(node.ctx, ast.Load)
        return ast.copy_location(_guard("look_up", node.id), node) if is_pinned else node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.body = [self.visit(statement) for statement in node.body]  # Patterns take no calls.
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        first = node.ops[0]
        if not isinstance(first, ast.Is | ast.IsNot):
            is_order = isinstance(first, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            left = "order" if is_order else "equality"
            right = "membership" if isinstance(first, ast.In | ast.NotIn) else left
            node.left = _vetted(node.left, left)
            node.comparators = [_vetted(each, right) for each in node.comparators]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left, node.right = (_vetted(x, "difference") for x in (node.left, node.right))
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        self.generic_visit(node)
        if COMPARES.search(name):
            node.args = [_vetted(each, "equality") for each in node.args]
        if TOLERATES.search(name):
            node.args = [_vetted(each, "difference") for each in node.args]
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        self.generic_visit(node)

        def kept(operands: list[ast.expr]) -> list[ast.expr]:
            return [
                each if isinstance(each, ast.Starred) else _guard("keep", each, node.lineno, slot)
                for slot, each in enumerate(operands)
            ]

        if isinstance(test := node.test, ast.Compare):
            test.left, *test.comparators = kept([test.left, *test.comparators])
        elif isinstance(test, ast.Call):
            test.args = kept(test.args)
        return node
