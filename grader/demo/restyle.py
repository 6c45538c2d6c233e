"""The same answer as another person would have typed it: other names, other steps."""

import ast
import re
from collections.abc import Iterator
from random import Random

from grader.notebook.names import statement_facts
from grader.notebook.syntax import Code, SourceEdit, words

SOLUTION_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
NAMES = ("tmp", "res", "out", "val", "part", "step", "item", "cur", "found", "work", "aux", "got")
REMARKS = ("checked on the example", "second try", "as in the lecture", "works now", "TODO tidy")


def restyle(answer: str, random: Random) -> str:
    """Code that behaves as `answer` does. Only the insides of its functions change."""
    taken = words(answer)
    answer = SOLUTION_MARKER.sub("", answer)
    for step in (_split_statements, _split_statements, _rename_locals):
        code = Code(answer)
        functions = [part for part in code.tree.body if isinstance(part, ast.FunctionDef)]
        answer = code.edited(edit for one in functions for edit in step(code, one, random, taken))
    return f"{answer}\n# {random.choice(REMARKS)}" if random.random() < 0.15 else answer


def _new_name(random: Random, taken: set[str]) -> str:
    name = random.choice(NAMES)
    while name in taken:
        name += str(random.randrange(1, 10))
    taken.add(name)
    return name


def _split_statements(
    code: Code, function: ast.FunctionDef, random: Random, taken: set[str]
) -> Iterator[SourceEdit]:
    """Give a name of its own to something that a statement computes first."""
    for statement in ast.walk(function):
        if not isinstance(statement, ast.Return | ast.Assign) or statement.value is None:
            continue
        start = code.start(statement)
        indent = code.text[code.text.rfind("\n", 0, start) + 1 : start]
        parts = [part for part in _first_computed(statement.value) if "\n" not in code.of(part)]
        if isinstance(statement, ast.Assign):
            parts = [part for part in parts if part is not statement.value]
        if parts and not indent.strip() and random.random() < 0.3:
            part, name = random.choice(parts), _new_name(random, taken)
            yield SourceEdit(start, start, f"{name} = {code.of(part)}\n{indent}")
            yield code.replacing(part, name)


def _first_computed(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.Call | ast.BinOp | ast.Compare | ast.Subscript | ast.ListComp):
        yield node
    match node:
        case ast.Call(func=ast.Name() | ast.Attribute(value=ast.Name()), args=[first, *_]):
            yield from _first_computed(first)
        case (
            ast.Call(func=first)
            | ast.BinOp(left=first)
            | ast.Compare(left=first)
            | ast.Attribute(value=first)
            | ast.Subscript(value=first)
        ):
            yield from _first_computed(first)


def _rename_locals(
    code: Code, function: ast.FunctionDef, random: Random, taken: set[str]
) -> Iterator[SourceEdit]:
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    renamed = {
        name: _new_name(random, taken)
        for name in sorted(_own_variables(function))
        if random.random() < 0.6
    }
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in renamed:
            yield code.replacing(node, renamed[node.id])


def _own_variables(function: ast.FunctionDef) -> set[str]:
    """The locals that appear as plain names only: never a parameter, an import or in a string."""
    assigned = statement_facts(function.body).written
    stored, other = set(), set()
    for node in ast.walk(function):
        match node:
            case ast.Name(ctx=ast.Store()):
                stored.add(node.id)
            case ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.ExceptHandler(name=str(name)):
                other.add(name)
            case ast.Global() | ast.Nonlocal() | ast.alias() | ast.JoinedStr() | ast.pattern():
                other |= words(ast.unparse(node))
            case ast.Constant(value=str(text)) if text != ast.get_docstring(function, clean=False):
                other |= words(text)
    return (assigned & stored) - other
