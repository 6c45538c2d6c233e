"""Notice when an answer has a forbidden library do its work.

Python code of a library is seen when it starts to run, however it was reached. Compiled code
gives no such sign, so it counts as used when a line that names it runs. Only the few functions
that name something forbidden are followed line by line.
"""

import ast
import builtins
import functools
import sys
import threading
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from types import CodeType, FrameType, MethodType, ModuleType
from typing import Any

from grader.checks import origins
from grader.checks.mentions import Mention, mentions, resolve

_WORKING_METHODS = ("__init__", "__new__", "__call__")
_SEARCHED_ITEMS = 20
_IGNORE, _FOLLOW = "-ignore", "-follow"


class Watch:
    def __init__(self, forbid: tuple[str, ...], body: Callable[[], object]) -> None:
        self.used = ""
        """The first entry of `forbid` that the answer used."""
        self._forbid = forbid
        self._body = body
        self._plans: dict[int, str] = {}
        self._seen: list[CodeType] = []
        self._unread: dict[int, dict[int, list[Mention]]] = {}

    def run(self) -> None:
        if not self._forbid:
            self._body()
            return
        self._inspect_check()
        outer = sys.gettrace(), threading.gettrace()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)
        try:
            self._body()
        finally:
            sys.settrace(outer[0])
            threading.settrace(outer[1])

    def _inspect_check(self) -> None:
        """An answer that is a mere alias, as in `predict = model.predict`, has no frame to see."""
        code, namespace = self._body.__code__, self._body.__globals__
        own = _bound_in(origins.cell_text(code))
        for nested in origins.nested(code):
            for _, is_global, path in mentions(nested):
                root = namespace.get(path[0])
                foreign = is_global and path[0] not in own and path[0] in namespace
                if foreign and not (isinstance(root, ModuleType) and _is_library(root)):
                    self.used = self.used or self._entry_for(resolve(path, namespace))

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        plan = self._plans.get(id(frame.f_code)) or self._plan(frame)
        if plan is _IGNORE or self.used:
            return None
        if plan is _FOLLOW:
            return self._on_line
        if self._on_behalf_of_answer(frame):
            self.used = plan
        return None

    def _plan(self, frame: FrameType) -> str:
        """What to do whenever this code starts: nothing, follow it, or blame a `forbid` entry."""
        code = frame.f_code
        if not self._is_answer(frame):
            plan = _entry(self._forbid, _module(frame), code.co_qualname) or _IGNORE
        elif self._looks_suspect(frame):
            plan = _FOLLOW
            lines = self._unread[id(code)] = {}
            for mention in mentions(code):
                lines.setdefault(mention.line, []).append(mention)
        else:
            plan = _IGNORE
        # Hashing a code object is slow. Its id will do, as long as the object is kept alive.
        self._seen.append(code)
        self._plans[id(code)] = plan
        return plan

    def _is_check(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename == self._body.__code__.co_filename

    def _is_answer(self, frame: FrameType) -> bool:
        ours = frame.f_globals is self._body.__globals__ or origins.is_local(_module(frame))
        return ours and not self._is_check(frame)

    def _looks_suspect(self, frame: FrameType) -> bool:
        words = {word for entry in self._forbid for word in entry.split(".")}
        if any(name.partition(".")[0] in words for name in frame.f_code.co_names):
            return True
        scope = _scope(frame)
        return any(self._entry_for(resolve(each.path, scope)) for each in mentions(frame.f_code))

    def _on_line(self, frame: FrameType, event: str, argument: object) -> Any:
        unread = self._unread[id(frame.f_code)]
        if event == "line" and (named := unread.pop(frame.f_lineno, None)):
            scope = _scope(frame)
            only_asks = any(each.path[0] in ("isinstance", "issubclass") for each in named)
            for mention in named:
                value = resolve(mention.path, scope)
                if not (only_asks and isinstance(value, type)):
                    self.used = self.used or self._entry_for(value)
        return self._on_line if unread and not self.used else None

    def _on_behalf_of_answer(self, called: FrameType) -> bool:
        """Whether the answer set this library code going, and for more than bookkeeping."""
        entered = called
        while (caller := entered.f_back) is not None:
            if _module(caller).startswith("importlib._bootstrap"):
                return False
            if self._is_check(caller):
                # The check may be calling a method that the student's class only inherits.
                owner = type(called.f_locals.get("self"))
                return origins.is_local(owner.__module__) and _does_work(entered)
            if self._is_answer(caller):
                return _does_work(entered)
            entered = caller
        return False

    def _entry_for(self, value: object) -> str:
        """The `forbid` entry that calling the value, or something kept in it, would break."""
        for function in _callables(value, depth=3):
            name = getattr(function, "__qualname__", None) or getattr(function, "__name__", "")
            owner = getattr(function, "__objclass__", function)
            for module in (getattr(owner, "__module__", None), *origins.exporters(function)):
                if isinstance(module, str) and (entry := _entry(self._forbid, module, str(name))):
                    return entry
        return ""


@functools.lru_cache(maxsize=8192)
def _entry(forbid: tuple[str, ...], module: str, qualname: str) -> str:
    for entry in forbid:
        if f"{module}.".startswith(f"{entry}."):
            return entry
        # sklearn.metrics.f1_score is defined in a private module below sklearn.metrics.
        steps = entry.split(".")
        for cut in range(1, len(steps)):
            package, name = ".".join(steps[:cut]), ".".join(steps[cut:])
            if f"{module}.".startswith(f"{package}.") and f"{qualname}.".startswith(f"{name}."):
                return entry
    return ""


def _callables(value: Any, depth: int) -> Iterator[object]:
    kind = type(value)
    inside: list[object] = []
    if issubclass(kind, functools.partial):
        inside = [value.func, *value.args]
    elif kind in (MethodType, staticmethod, classmethod):
        inside = [value.__func__]
    elif kind in (list, tuple, dict):
        inside = list(islice(value.values() if kind is dict else value, _SEARCHED_ITEMS))
    elif callable(value) and not (issubclass(kind, type) and issubclass(value, BaseException)):
        yield value
        # A compiled method knows its class only through its object. Wrappers keep what they wrap.
        if not isinstance(owner := getattr(value, "__self__", None), ModuleType | None):
            yield type(owner)
        kept = getattr(value, "__dict__", {})
        inside = [kept[name] for name in ("__wrapped__", "pyfunc") if name in kept]
    for item in inside if depth else ():
        yield from _callables(item, depth - 1)


def _does_work(frame: FrameType) -> bool:
    """Reading `iris.data` or printing a model runs library code too, in a special method."""
    name = frame.f_code.co_name
    return name in _WORKING_METHODS or not name.endswith("__")


def _is_library(module: ModuleType) -> bool:
    return not origins.is_local(module.__name__)


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _scope(frame: FrameType) -> Mapping[str, object]:
    unbound = dict.fromkeys(frame.f_code.co_varnames)
    return ChainMap(dict(frame.f_locals), unbound, frame.f_globals, vars(builtins))


@functools.lru_cache(maxsize=64)
def _bound_in(cell: str) -> set[str]:
    """The names that the check's own cell imports or assigns at its top level."""
    names = set()
    for statement in ast.parse(cell).body:
        if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
            for node in ast.walk(statement):
                if isinstance(node, ast.alias):
                    names.add(node.asname or node.name.partition(".")[0])
                elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    names.add(node.id)
    return names
