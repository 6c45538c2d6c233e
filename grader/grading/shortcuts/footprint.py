"""What a cell can touch when it runs, judged from its text. Whatever is in doubt counts."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from grader.grading.shortcuts import vocabulary
from grader.notebook.names import bound_by, parse_python

WORLD = "<world>"
"""Stands, among names, for files and for the settings of libraries."""
CHANCE = "<chance>"
"""Stands for the global random generators."""
INLINE_PLOTS = re.compile(r"^%matplotlib inline *$", re.MULTILINE)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
Scopes = tuple[set[str], ...]


class Kind(Enum):
    INERT = auto()
    """An import, a plain function or a constant: it runs no code, and binds nothing with state."""
    LITERAL = auto()
    """It runs no code, but makes a value that can be changed."""
    CHECK = auto()
    """It runs code, with random generators of its own."""
    CODE = auto()


@dataclass
class Step:
    """One statement at the top of a cell."""

    kind: Kind
    uses: set[str] = field(default_factory=set)
    """The global names in it, and WORLD or CHANCE if it may change those."""
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    """The names that it declares global, and so may bind at any time."""
    hints: set[str] = field(default_factory=set)
    """The names in its annotations, which even a plain function needs when it is defined."""
    imports: set[str] = field(default_factory=set)
    """Dotted names."""
    origins: dict[str, str] = field(default_factory=dict)
    """If it is an import, what each name stands for."""


Footprint = tuple[Step, ...]


class _Unbounded(Exception):
    pass


@lru_cache(maxsize=2048)
def footprint(source: str, is_test: bool = False) -> Footprint | None:
    """None if the cell may reach anything. The steps are shared, and must not be changed."""
    text, magics = INLINE_PLOTS.subn("", source)
    if vocabulary.AUTOMAGIC.fullmatch(text) or (tree := parse_python(text)) is None:
        return None
    try:
        steps = [_step(statement, is_test) for statement in tree.body]
    except _Unbounded:
        return None
    return (*[Step(Kind.LITERAL, {WORLD})] * bool(magics), *steps)


def check_call(statement: ast.stmt) -> ast.Call | None:
    """The `check(...)` that a statement is decorated with."""
    match statement:
        case ast.FunctionDef(decorator_list=[ast.Call(ast.Name("check")) as call]):
            return call
    return None


def _step(statement: ast.stmt, is_test: bool) -> Step:
    step = Step(_kind(statement, is_test))
    attributes: set[str] = set()
    names: list[tuple[str, Scopes]] = []
    # A student's tree may be deeper than Python's stack, so this does not recurse.
    pending: list[tuple[ast.AST, Scopes]] = [(statement, ())]
    while pending:
        node, scopes = pending.pop()
        bound = scopes[-1] if scopes else step.binds
        if type(node) is ast.Name:
            names.append((node.id, scopes))
            if type(node.ctx) is not ast.Load:
                bound.add(node.id)
        elif type(node) is not ast.Constant:
            if type(node) not in _ORDINARY:
                bound.update(_note(node, step, attributes, is_inner=bool(scopes)))
            pending += _children(node, scopes)
    step.uses |= step.changes
    step.uses |= {name for name, scopes in names if not any(name in each for each in scopes)}
    effects = {*map(vocabulary.of_attribute, attributes), *map(vocabulary.of_global, step.uses)}
    if vocabulary.Effect.ANYTHING in effects:
        raise _Unbounded
    if vocabulary.Effect.WORLD in effects:
        step.uses.add(WORLD)
    if any(map(vocabulary.draws, attributes)):
        step.uses.add(CHANCE)
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        step.origins.clear()
    return step


_ORDINARY = {ast.BinOp, ast.Subscript, ast.Tuple, ast.List, ast.Assign, ast.Return, ast.Compare}


def _note(node: ast.AST, step: Step, attributes: set[str], is_inner: bool) -> list[str]:
    """Add what one node shows. Returns the names that it binds."""
    match node:
        case ast.Attribute(ast.Attribute(attr="style") | ast.Name("style"), "use", ast.Load()):
            attributes.add("style")
        case ast.arg(annotation=hint) | ast.FunctionDef(returns=hint) if hint:
            step.hints.update(each.id for each in ast.walk(hint) if type(each) is ast.Name)
            return [node.name] if isinstance(node, ast.FunctionDef) else []
        case ast.Attribute(owner, name, context):
            is_own = is_inner and isinstance(owner, ast.Name) and owner.id == "self"
            if not (type(context) is ast.Load or is_own or name in vocabulary.LABELS):
                raise _Unbounded  # It may be a library's function that is being replaced.
            attributes.add(name)
        case ast.Call(ast.Name("getattr"), [_, name, *_]):
            if not isinstance(name, ast.Constant):
                raise _Unbounded
            attributes.add(str(name.value))
        case ast.keyword(name) if name in vocabulary.KEYWORDS:
            attributes.add(name)
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name, alias in zip(bound_by(node), aliases, strict=True):
                dotted = package + alias.name
                if getattr(node, "level", 0) or not vocabulary.is_known(dotted):
                    raise _Unbounded
                step.imports.add(dotted)
                step.origins[name] = dotted if alias.asname or package else name
                attributes.update(dotted.split("."))
                step.uses.update([WORLD] * vocabulary.is_worldly(dotted))
            return bound_by(node)
        case ast.Global(declared):
            step.changes.update(declared)
        case ast.NamedExpr(ast.Name(name)) if step.kind is Kind.CODE:
            step.binds.add(name)  # From inside a comprehension too.
        case ast.Await() | ast.AsyncFunctionDef():
            raise _Unbounded
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
            return [name]
        case ast.MatchMapping(rest=str(name)):
            return [name]
    return []


def _children(node: ast.AST, scopes: Scopes) -> Iterator[tuple[ast.AST, Scopes]]:
    """Each with the names of the functions and comprehensions that it is evaluated in.

    A class is no scope here: what it binds is taken for a global too.
    """
    outer, inner = list(ast.iter_child_nodes(node)), list[ast.AST]()
    own: set[str] = set()
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        inner = [*node.body] if isinstance(node.body, list) else [node.body]
        outer = [child for child in outer if child not in inner]
        own = {each.arg for each in ast.iter_child_nodes(node.args) if type(each) is ast.arg}
    elif isinstance(node, COMPREHENSIONS):
        outer, inner = [node.generators[0].iter], outer
    elif isinstance(node, ast.ClassDef) and scopes:
        raise _Unbounded  # Its names would hide globals from its own methods.
    yield from ((child, scopes) for child in outer if not isinstance(child, ast.expr_context))
    yield from ((child, (*scopes, own)) for child in inner)


def _kind(statement: ast.stmt, is_test: bool) -> Kind:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
            return Kind.INERT
        case ast.FunctionDef() if is_test and (call := check_call(statement)):
            return Kind.CODE if _calls(*call.args, *call.keywords, statement.args) else Kind.CHECK
        case ast.FunctionDef(args=given, decorator_list=[], returns=returns):
            defaults = filter(None, [*given.defaults, *given.kw_defaults])
            is_plain = all(map(_is_constant, defaults)) and not _calls(given, returns)
            return Kind.INERT if is_plain else Kind.CODE
        case ast.Assign([ast.Name()], value) if _is_constant(value):
            return Kind.INERT
        case ast.Assign([ast.Name()], value):
            has_names = any(type(node) is ast.Name for node in ast.walk(value))
            return Kind.CODE if has_names else Kind.LITERAL
    return Kind.CODE


def _calls(*nodes: ast.AST | None) -> bool:
    return any(type(each) is ast.Call for node in nodes if node for each in ast.walk(node))


def _is_constant(node: ast.expr) -> bool:
    items = node.elts if isinstance(node, ast.Tuple) else [node]
    return all(type(getattr(item, "operand", item)) is ast.Constant for item in items)
