"""Take a `satisfies` rule out of the run that defined it, and put it together again elsewhere."""

import ast
import builtins
import importlib
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from grader.checks.introspection import origins
from grader.checks.introspection.bytecode import mentions
from grader.checks.rules import BrokenCheck, Captured, Data, Defined, Function, Imported, Satisfies
from grader.checks.values.decode import restore
from grader.checks.values.encode import Encoder
from grader.checks.values.model import TooLarge

_ONLY = "A rule may use only its arguments, libraries and what is defined inside the check."


def capture(
    rule: Callable[..., object], context: Mapping[str, object], body: CodeType
) -> Satisfies:
    if not callable(rule):
        raise BrokenCheck("satisfies() needs a function.\nWrite def rule(got, reference): ...")
    packer = _Packer(body)
    packed = packer.pack(getattr(rule, "__name__", "the rule"), rule)
    given = {name: packer.pack(name, value) for name, value in context.items()}
    source = origins.source(body) if packer.functions else ""
    if packer.functions and not source:
        raise BrokenCheck("The text of this check is not available.\nDefine it in a cell or file.")
    return Satisfies(source, packer.functions, packed, given, _reads_reference(rule))


def rebuild(rule: Satisfies) -> Callable[[object, object], object]:
    """A fresh copy of the rule, with its context filled in."""
    functions: dict[str, FunctionType] = {}

    def unpack(captured: Captured) -> Any:
        if isinstance(captured, Data):
            return restore(captured.value)
        if isinstance(captured, Defined):
            return functions[captured.key]
        for name in captured.submodules:
            importlib.import_module(name)
        module = importlib.import_module(captured.module)
        return getattr(module, captured.name) if captured.name else module

    # Two passes, because the functions may refer to each other.
    for key, packed in rule.functions.items():
        code = _compiled(rule.source)[packed.place]
        cells = tuple(CellType() for _ in code.co_freevars)
        functions[key] = FunctionType(code, {"__builtins__": builtins}, closure=cells)
    for key, packed in rule.functions.items():
        function = functions[key]
        names = {name: unpack(value) for name, value in packed.names.items()}
        function.__globals__.update(names)
        for name, cell in _cells(function):
            cell.cell_contents = names.get(name)
        function.__defaults__ = tuple(map(unpack, packed.defaults))
        function.__kwdefaults__ = {n: unpack(v) for n, v in packed.keyword_defaults.items()}
    return partial(unpack(rule.rule), **{n: unpack(v) for n, v in rule.context.items()})


class _Packer:
    def __init__(self, body: CodeType) -> None:
        self.functions: dict[str, Function] = {}
        self._outer = body.co_freevars
        self._places = {id(code): place for place, code in _places(body).items()}
        self._keys: dict[FunctionType, str] = {}

    def pack(self, name: str, value: object, attributes: Collection[str] = ()) -> Captured:
        if isinstance(value, FunctionType) and id(value.__code__) in self._places:
            return self._function(value)
        if imported := _imported(value, attributes):
            return imported
        if callable(value) or isinstance(value, ModuleType):
            raise BrokenCheck(
                f"The rule uses `{name}`, which is neither from a library nor a function "
                f"defined inside the check.\n{_ONLY} Define it there with def."
            )
        encoder = Encoder()
        try:
            data = Data(encoder.describe(value))
        except TooLarge:
            raise BrokenCheck(f"`{name}` is too large for a rule.\nUse less data.") from None
        if encoder.unsupported:
            raise BrokenCheck(
                f"The rule uses `{name}`, but a {encoder.unsupported[0]} cannot be recorded.\n"
                "Create it inside the rule, or pass its numbers instead."
            )
        return data

    def _function(self, function: FunctionType) -> Defined:
        if function not in self._keys:
            key = self._keys[function] = str(len(self._keys))
            self.functions[key] = Function(
                self._places[id(function.__code__)],
                dict(self._names(function)),
                [self.pack("a default argument", value) for value in function.__defaults__ or ()],
                {n: self.pack(n, value) for n, value in (function.__kwdefaults__ or {}).items()},
            )
        return Defined(self._keys[function])

    def _names(self, function: FunctionType) -> Iterator[tuple[str, Captured]]:
        used = [each for code in origins.nested(function.__code__) for each in mentions(code)]
        attributes = {name for mention in used for name in mention.path[1:]}
        outside = {
            name: function.__globals__.get(name)
            for name in (mention.path[0] for mention in used if mention.is_global)
            if name not in vars(builtins) or callable(function.__globals__.get(name))
        }
        for name, cell in _cells(function):
            if name in self._outer:
                outside[name] = cell.cell_contents
            else:
                yield name, self.pack(name, cell.cell_contents, attributes)
        for name, value in outside.items():
            if not (imported := _imported(value, attributes)):
                raise BrokenCheck(
                    f"The rule uses `{name}`, which is not defined inside the check.\n{_ONLY} "
                    f"Define it there, or pass data as satisfies(rule, {name}={name})."
                )
            yield name, imported


def _cells(function: FunctionType) -> Iterator[tuple[str, CellType]]:
    return zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)


def _imported(value: object, attributes: Collection[str]) -> Imported | None:
    """How to import the value, if it belongs to a library."""
    if isinstance(value, ModuleType):
        submodules = tuple(_submodules(value.__name__, attributes))
        return (
            None if origins.is_local(value.__name__) else Imported(value.__name__, "", submodules)
        )
    if not callable(value):
        return None
    name = getattr(value, "__name__", "")
    # The shortest path is the public one, which other versions of the library have too.
    homes = sorted(origins.exporters(value), key=lambda home: (home.count("."), home))
    return next((Imported(home, name) for home in homes if not origins.is_local(home)), None)


def _submodules(module: str, attributes: Collection[str]) -> Iterator[str]:
    for name in sorted(attributes):
        if f"{module}.{name}" in sys.modules:
            yield f"{module}.{name}"
            yield from _submodules(f"{module}.{name}", attributes)


def _reads_reference(rule: object) -> bool:
    if not inspect.isfunction(rule) or rule.__code__.co_argcount < 2:
        return True
    name = rule.__code__.co_varnames[1]
    return any(m.path[0] == name for code in origins.nested(rule.__code__) for m in mentions(code))


def _places(body: CodeType) -> dict[str, CodeType]:
    """Name the functions in a check in a way that every version of Python agrees on."""
    places = {}
    seen: Counter[str] = Counter()
    for code in origins.nested(body):
        place = f"{code.co_name}:{code.co_firstlineno - body.co_firstlineno}"
        places[f"{place}:{seen[place]}"] = code
        seen[place] += 1
    return places


@lru_cache(maxsize=128)
def _compiled(source: str) -> dict[str, CodeType]:
    # Dedenting would change the strings that span lines.
    tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    name = next(node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    module = compile(tree, "<rule>", "exec", dont_inherit=True)
    return _places(next(code for code in origins.nested(module) if code.co_name == name))
