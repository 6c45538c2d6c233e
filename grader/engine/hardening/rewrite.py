"""Rewrite an assert test so that its comparisons and its calls go through the guard."""

import ast
import builtins
import re
from collections.abc import Collection

from grader.notebook.names import CodeFacts

GUARD = "@guard"
"""The built-in through which rewritten tests reach the guard. No source text can spell it."""
COMPARES = re.compile(r"^_*(assert|fail)|close$|equal|equiv|^approx$|^(ok|eq)_$", re.IGNORECASE)
TOLERATES = re.compile(r"close$|almost|approx_", re.IGNORECASE)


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
