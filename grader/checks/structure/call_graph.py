"""Which of the student's functions each one calls, as far as the source tells."""

import ast
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum

from grader.checks.structure.scopes import Binding, Expression, Import, Instance, Program, Scope

MAX_STEPS = 200_000


class Foreign(Enum):
    """A library or a built-in container, whose methods are not the student's."""

    VALUE = 0


Target = Scope | Instance | Foreign

_CONTAINERS = (list, dict, set, frozenset, str, tuple, deque)
_CONTAINER_METHODS = {name for kind in (*_CONTAINERS, int) for name in dir(kind)}
_MAKE_CONTAINERS = {kind.__name__ for kind in _CONTAINERS} | {"sorted", "defaultdict", "Counter"}
_ONLY_LOOK = {"hasattr", "getattr", "setattr", "isinstance", "callable", "print", "id", "type"}
_BUILT_IN_CALLS = {"len", "str", "repr", "iter", "next", "hash", "abs", "bool", "reversed"}
_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Pow: "pow",
    ast.Eq: "eq",
    ast.NotEq: "eq",
    ast.Lt: "lt",
}
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")


class TooTangled(Exception):
    """Following the names takes more than `MAX_STEPS`."""


class CallGraph:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._visited: set[Binding] = set()
        self._known: dict[Binding, set[Target]] = {}
        self._steps = 0
        self._calls: dict[Scope, dict[Scope, bool]] = {}

    def entries(self, module: str, path: Iterable[str]) -> set[Scope]:
        """The functions that a dotted name stands for. A class stands for all its methods."""
        found = self._meanings([Import(module)])
        for name in path:
            found = self._members(found, name)
        for kind in [each for each in found if isinstance(each, Scope) and each.is_class]:
            for name in {name for each in self._lineage(kind) for name in each.bindings}:
                found |= self._members([kind], name)
        return self._run_by(found)

    def calls(self, function: Scope) -> dict[Scope, bool]:
        """What a function may call, and for each whether the source leaves no doubt."""
        if function not in self._calls:
            found = self._calls[function] = {}
            self._visited.clear()  # More may be known by now of the names that lead in a circle.
            for node in [*function.nodes(), *_lambda_result(function)]:
                for called, is_certain in self._called_by(node, function):
                    found[called] = is_certain or found.get(called, False)
        return self._calls[function]

    def _called_by(self, node: ast.AST, scope: Scope) -> Iterator[tuple[Scope, bool]]:
        certain: set[Scope] = set()
        match node:
            case ast.Call(callee):
                certain = self._run_by(self._value(callee, scope))
                if isinstance(callee, ast.Attribute):
                    yield from self._methods(callee.value, callee.attr, scope)
                for argument in _arguments(node):
                    certain |= _functions(self._value(argument, scope))
            case ast.Return(ast.expr() as value):
                certain = _functions(self._value(value, scope))
            case ast.Attribute(owner, name, ast.Load()):
                yield from (
                    each for each in self._methods(owner, name, scope) if _is_property(each[0])
                )
        for owner, name in _special_calls(node):
            # `len(x)` on an unknown x is a call of the student's `__len__` only inside that method.
            if self._value(owner, scope) or getattr(scope.node, "name", "") == name:
                yield from self._methods(owner, name, scope)
        yield from ((function, True) for function in certain)

    def _methods(self, owner: ast.expr, name: str, scope: Scope) -> Iterator[tuple[Scope, bool]]:
        owners = self._value(owner, scope)
        yield from ((method, True) for method in _functions(self._members(owners, name)))
        known = {each.of for each in owners if isinstance(each, Instance)}
        if owners and (not known or _is_super(owner)):
            return
        classes = [
            each
            for each in list(self._program.scopes.values())
            if each.is_class and name in each.bindings
            if not owners or known.intersection(self._lineage(each))
        ]
        is_certain = not owners and len(classes) == 1 and name not in _CONTAINER_METHODS
        yield from ((method, is_certain) for method in _functions(self._members(classes, name)))

    def _run_by(self, targets: set[Target]) -> set[Scope]:
        """The functions that start when one of these is called."""
        classes = [each for each in targets if isinstance(each, Scope) and each.is_class]
        instances = [each for each in targets if isinstance(each, Instance)]
        found = targets | self._members(instances, "__call__")
        return _functions(found.union(*(self._members(classes, name) for name in _CONSTRUCTORS)))

    def _value(self, node: ast.expr, scope: Scope) -> set[Target]:
        """All that an expression may stand for. Nothing means that it is not known."""
        match node:
            case ast.Name(name):
                return self._lookup(name, scope)
            case ast.Lambda():
                return {self._program.scopes[node]} if node in self._program.scopes else set()
            case ast.Attribute(owner, name):
                owners = self._value(owner, scope)
                return self._members(owners, name) if owners else self._assigned(name)
            case ast.Call():
                return self._result(node, scope)
            case ast.Subscript(container):
                return {*_functions(self._value(container, scope))}
            case ast.IfExp(_, first, second):
                return self._values([first, second], scope)
            case ast.BoolOp(_, parts):
                return self._values(parts, scope)
            case ast.NamedExpr(_, value) | ast.Starred(value) | ast.Await(value):
                return self._value(value, scope)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts) | ast.Dict(_, parts):
                return {Foreign.VALUE, *_functions(self._values(parts, scope))}
            case ast.Constant(str()) | ast.JoinedStr() | ast.ListComp() | ast.DictComp():
                return {Foreign.VALUE}
        return set()

    def _values(self, nodes: Iterable[ast.expr], scope: Scope) -> set[Target]:
        return self._meanings(Expression(node, scope) for node in nodes)

    def _result(self, call: ast.Call, scope: Scope) -> set[Target]:
        if _is_super(call) and scope.parent and scope.parent.is_class:
            return {*map(Instance, self._lineage(scope.parent)[1:2])} or {Foreign.VALUE}
        match call:
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
                return self._value(ast.Attribute(owner, name), scope)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _MAKE_CONTAINERS:
                return {Foreign.VALUE}
        # A wrapper such as `partial(f, 1)` or `cache(f)` stands for what it wraps.
        found: set[Target] = {*_functions(self._values(_arguments(call), scope))}
        for callee in self._value(call.func, scope):
            if isinstance(callee, Scope) and callee.is_class:
                found.add(Instance(callee))
            elif isinstance(callee, Scope) and callee.is_function:
                nodes = [*callee.nodes(), *_lambda_result(callee)]
                self._steps += len(nodes)
                returned = [n.value for n in nodes if isinstance(n, ast.Return) and n.value]
                found |= self._values(returned, callee)
        return found

    def _lookup(self, name: str, scope: Scope) -> set[Target]:
        place: Scope | None = scope
        while place:
            if name in place.bindings and (place is scope or not place.is_class):
                return self._meanings(place.bindings[name])
            place = place.parent
        stars = [module for module in scope.module.stars if self._program.module(module)]
        return self._meanings(Import(module, name) for module in stars)

    def _members(self, owners: Iterable[Target], name: str) -> set[Target]:
        found: set[Target] = set()
        for owner in owners:
            scope = owner.of if isinstance(owner, Instance) else owner
            if isinstance(scope, Foreign):
                found.add(scope)
            elif scope.parent is None:
                submodule = self._program.module(f"{scope.name}.{name}")
                found |= self._lookup(name, scope) or ({submodule} if submodule else set())
            elif scope.is_class:
                homes = [each for each in self._lineage(scope) if name in each.bindings]
                found |= self._meanings(homes[0].bindings[name] if homes else ())
                found |= self._assigned(name)
            else:
                found |= {scope} if name == "__wrapped__" else self._assigned(name)
        return found

    def _assigned(self, attribute: str) -> set[Target]:
        return self._meanings(self._program.attributes.get(attribute, ()))

    def _lineage(self, kind: Scope) -> list[Scope]:
        lineage = [kind]
        for each in lineage:
            for node in getattr(each.node, "bases", ()):
                bases = self._values([node], each.parent or each)
                lineage += [
                    b for b in bases if isinstance(b, Scope) and b.is_class and b not in lineage
                ]
        return lineage

    def _meanings(self, bindings: Iterable[Binding]) -> set[Target]:
        found: set[Target] = set()
        for binding in list(bindings):
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise TooTangled
            # `node = node.next` leads in a circle, which ends at what is known so far.
            if binding not in self._visited:
                self._visited.add(binding)
                known = self._known.setdefault(binding, set())
                known |= self._meaning(binding)
            found |= self._known[binding]
        return found

    def _meaning(self, binding: Binding) -> set[Target]:
        match binding:
            case Expression(node, scope):
                return self._value(node, scope)
            case Import(name, member):
                module = self._program.module(name)
                if module is None:
                    inner = self._program.module(f"{name}.{member}") if member else None
                    return {inner or Foreign.VALUE}
                return self._members([module], member) if member else {module}
            case Scope(node, _, Scope() as parent) if binding.is_function:
                decorators = self._values(getattr(node, "decorator_list", ()), parent)
                return {binding, *_functions(decorators)}
        return {binding}


def _functions(targets: Iterable[Target]) -> set[Scope]:
    return {each for each in targets if isinstance(each, Scope) and each.is_function}


def _arguments(call: ast.Call) -> list[ast.expr]:
    """Those that the callee might call in turn, as `map` does."""
    if getattr(call.func, "id", "") in _ONLY_LOOK:
        return []
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _lambda_result(function: Scope) -> list[ast.AST]:
    return [ast.Return(function.node.body)] if isinstance(function.node, ast.Lambda) else []


def _is_super(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super"


def _is_property(method: Scope) -> bool:
    marks = getattr(method.node, "decorator_list", ())
    return any(ast.unparse(mark).endswith("property") for mark in marks)


def _special_calls(node: ast.AST) -> list[tuple[ast.expr, str]]:
    """The special methods that an operator or a built-in function calls, each with its object."""
    match node:
        case ast.Call(ast.Name(name), [owner]) if name in _BUILT_IN_CALLS:
            return [(owner, f"__{name}__")]
        case ast.Call(ast.Name("list" | "sum" | "sorted" | "max" | "min" | "tuple"), [owner]):
            return [(owner, "__iter__")]
        case ast.For(_, owner) | ast.comprehension(_, owner) | ast.YieldFrom(owner):
            return [(owner, "__iter__")]
        case ast.FormattedValue(owner):
            return [(owner, "__str__"), (owner, "__repr__")]
        case ast.Subscript(owner, _, ast.Load()):
            return [(owner, "__getitem__")]
        case ast.Compare(_, [ast.In() | ast.NotIn()], [owner]):
            return [(owner, "__contains__")]
        case ast.BinOp(owner, sign) | ast.Compare(owner, [sign]) if type(sign) in _OPERATORS:
            return [(owner, f"__{_OPERATORS[type(sign)]}__")]
    return []
