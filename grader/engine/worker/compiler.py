"""Compile a cell statement by statement, so that one of them can be left out of a replay."""

import ast
import inspect
from dataclasses import dataclass
from types import CodeType

from grader.engine.worker.shell import Shell
from grader.notebook.names import bound_by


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
