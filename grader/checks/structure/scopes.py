"""What each name is bound to in a notebook's cells and in the modules that they import."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.util import decode_source, resolve_name

from grader.notebook.names import parse

NOTEBOOK = "__main__"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_WRITEFILE = re.compile(r"\s*%%(?:writefile|file) +(?:\./)?(\S+\.py) *\n")
_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)

Reader = Callable[[str], bytes | None]
"""Gives a file beside the notebook by its relative path."""


@dataclass(frozen=True)
class Import:
    module: str
    name: str = ""


@dataclass(eq=False)
class Scope:
    """A module, a class or a function."""

    node: ast.AST
    name: str
    parent: Scope | None = None
    package: str = ""
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)
    """The modules of its `from module import *`."""

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, FUNCTIONS)

    @property
    def module(self) -> Scope:
        return self.parent.module if self.parent else self

    def nodes(self) -> Iterator[ast.AST]:
        """What can run in this scope itself, without the insides of what it defines."""
        body = getattr(self.node, "body", [])
        return _walk(body if isinstance(body, list) else [body])


@dataclass(frozen=True)
class Instance:
    of: Scope


@dataclass(frozen=True)
class Expression:
    node: ast.expr
    scope: Scope


Binding = Scope | Instance | Expression | Import


class Program:
    def __init__(self, cells: Sequence[str], read: Reader) -> None:
        self.scopes: dict[ast.AST, Scope] = {}
        self.attributes: dict[str, list[Binding]] = {}
        """All that is assigned to `something.name`, by that name."""
        self._read = read
        self._written = {
            found[1]: cell[found.end() :] for cell in cells if (found := _WRITEFILE.match(cell))
        }
        self._modules: dict[str, Scope | None] = {}
        self._add_module(NOTEBOOK, "", [cell for cell in cells if not _WRITEFILE.match(cell)])

    def module(self, name: str) -> Scope | None:
        """The notebook or a module beside it. None stands for a library."""
        if name not in self._modules:
            self._modules[name] = None
            stem = name.replace(".", "/")
            for path, package in (
                (f"{stem}/__init__.py", name),
                (f"{stem}.py", name.rpartition(".")[0]),
            ):
                if (text := self._text(path)) is not None:
                    return self._add_module(name, package, [text])
        return self._modules[name]

    def _text(self, path: str) -> str | None:
        if path in self._written:
            return self._written[path]
        data = self._read(path)
        try:
            return None if data is None else decode_source(data)
        except (SyntaxError, UnicodeError):
            return ""

    def _add_module(self, name: str, package: str, texts: Iterable[str]) -> Scope:
        trees = [tree for text in texts if (tree := parse(text))]
        body = [statement for tree in trees for statement in _reachable(tree.body)]
        scope = self._modules[name] = Scope(ast.Module([], []), name, package=package)
        self._bind_all(scope, body)
        return scope

    def _define(self, node: ast.AST, parent: Scope) -> Scope:
        own = getattr(node, "name", "a lambda")
        name = f"{parent.name}.{own}" if parent.is_class else own
        scope = self.scopes[node] = Scope(node, name, parent)
        if isinstance(node, FUNCTIONS):
            _bind_parameters(scope, parent, node)
        body = getattr(node, "body", [])
        self._bind_all(scope, _reachable(body) if isinstance(body, list) else [body])
        return scope

    def _bind_all(self, scope: Scope, body: Iterable[ast.AST]) -> None:
        shared: dict[str, Scope] = {}
        for statement in body:
            nodes = list(_walk([statement]))
            mentioned = {node.id for node in nodes if isinstance(node, ast.Name) and _is_load(node)}
            for node in nodes:
                if isinstance(node, ast.Global | ast.Nonlocal):
                    home = scope.module if isinstance(node, ast.Global) else scope.parent
                    shared.update(dict.fromkeys(node.names, home or scope))
                for name, binding in self._bindings(node, scope):
                    known = shared.get(name, scope).bindings.setdefault(name, [])
                    # A later definition replaces an earlier one, unless it is `f = cache(f)`.
                    if node is statement and not scope.is_function and name not in mentioned:
                        known.clear()
                    known += [binding] if binding else []

    def _bindings(self, node: ast.AST, scope: Scope) -> Iterator[tuple[str, Binding | None]]:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name, self._define(node, scope)
            case ast.Lambda():
                self._define(node, scope)
            case ast.Assign(targets, value):
                for target in targets:
                    yield from self._assigned(target, value, scope)
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                yield from self._assigned(target, value, scope)
            case ast.For(target, value) | ast.comprehension(target, value):
                yield from self._assigned(target, _item_of(value), scope)
            case ast.withitem(value, ast.expr() as target):
                yield from self._assigned(target, value, scope)
            case ast.Import(names):
                for alias in names:
                    self.module(alias.name)
                    top = alias.name.partition(".")[0]
                    yield alias.asname or top, Import(alias.name if alias.asname else top)
            case ast.ImportFrom(module, names, level):
                try:
                    source = resolve_name("." * level + (module or ""), scope.module.package)
                except ImportError:
                    return
                self.module(source)
                scope.stars += [source for alias in names if alias.name == "*"]
                for alias in names:
                    yield alias.asname or alias.name, Import(source, alias.name)

    def _assigned(
        self, target: ast.expr, value: ast.expr, scope: Scope
    ) -> Iterator[tuple[str, Binding | None]]:
        match target, value:
            case ast.Name(name), _:
                yield name, Expression(value, scope)
            case ast.Attribute(attr=name), _:
                self.attributes.setdefault(name, []).append(Expression(value, scope))
            case ast.Tuple(parts), ast.Tuple(values) if len(parts) == len(values):
                for part, each in zip(parts, values, strict=True):
                    yield from self._assigned(part, each, scope)
            case ast.Tuple(parts) | ast.List(parts), _:
                for part in parts:
                    yield from self._assigned(part, _item_of(value), scope)
            case ast.Starred(ast.Name(name)), _:
                yield name, None


def _bind_parameters(
    scope: Scope, parent: Scope, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
) -> None:
    given = node.args
    positional = given.posonlyargs + given.args
    for each in (*positional, *given.kwonlyargs, given.vararg, given.kwarg):
        if each:
            scope.bindings[each.arg] = []
    defaults = [
        *zip(positional[::-1], given.defaults[::-1], strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    for each, default in defaults:
        if default:
            scope.bindings[each.arg].append(Expression(default, parent))
    marks = {getattr(mark, "id", "") for mark in getattr(node, "decorator_list", ())}
    if parent.is_class and positional and "staticmethod" not in marks:
        scope.bindings[positional[0].arg] = [parent if "classmethod" in marks else Instance(parent)]


def _item_of(value: ast.expr) -> ast.expr:
    return ast.Subscript(value, ast.Constant(0), ast.Load())


def _is_load(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def _reachable(body: list[ast.stmt]) -> list[ast.stmt]:
    ends = (position for position, each in enumerate(body, 1) if isinstance(each, _EXITS))
    return body[: next(ends, None)]


def _walk(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Leaves out code that can never run: after a `return`, or under `if False`."""
    stack = _live(body)[::-1]
    while stack:
        yield (node := stack.pop())
        fields = dict(ast.iter_fields(node))
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            del fields["body"]
        elif isinstance(node, ast.If | ast.IfExp | ast.While) and isinstance(
            node.test, ast.Constant
        ):
            del fields["orelse" if node.test.value else "body"]
        for part in reversed(fields.values()):
            stack += _live(part if isinstance(part, list) else [part])[::-1]


def _live(parts: Sequence[object]) -> list[ast.AST]:
    statements = [part for part in parts if isinstance(part, ast.stmt)]
    return [*_reachable(statements)] or [part for part in parts if isinstance(part, ast.AST)]
