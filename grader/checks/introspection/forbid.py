"""What the entries of `forbid=` cover."""

import functools
import pkgutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any

from grader.checks.introspection import origins, tensor_calls
from grader.checks.rules import BrokenCheck

_SEARCHED_ITEMS = 20
_SCALARS = {bool, int, float, str, type(None)}


class Forbidden:
    def __init__(self, entries: tuple[str, ...]) -> None:
        self._entries = entries
        self.operations = tensor_calls.operations(entries)
        self.words = {word for entry in entries for word in entry.split(".")}

    def entry_for_code(self, module: str, qualname: str) -> str:
        return _entry(self._entries, module, qualname)

    def entry_for_value(self, value: object) -> str:
        """The entry that calling the value, or something kept in it, would break."""
        for function in _callables(value, depth=3):
            if self.operations and (entry := tensor_calls.entry_for(function, self.operations)):
                return entry
            name = getattr(function, "__qualname__", None) or getattr(function, "__name__", "")
            owner = getattr(function, "__objclass__", function)
            for module in (getattr(owner, "__module__", None), *origins.exporters(function)):
                if isinstance(module, str) and (entry := self.entry_for_code(module, str(name))):
                    return entry
        return ""

    def may_lead_to(self, value: Any) -> bool:
        """False for the everyday values that need no closer look."""
        kind = type(value)
        if kind is ModuleType:
            return value.__name__.partition(".")[0] in self.words or origins.is_local(
                value.__name__
            )
        if kind is FunctionType:
            return value.__globals__.get("__name__") != "__main__" or bool(vars(value))
        return kind not in _SCALARS and (kind.__module__, kind.__name__) != ("numpy", "ndarray")


def validate_entry(entry: str) -> None:
    """Refuse an entry that would silently forbid nothing."""
    package, _, rest = entry.partition(".")
    if not rest or not (package in sys.modules or find_spec(package)):
        return
    try:
        target = pkgutil.resolve_name(entry)
    except (ImportError, AttributeError):
        raise BrokenCheck(
            f"forbid= names {entry}, which does not exist.\nCheck its spelling."
        ) from None
    members = vars(target).values() if isinstance(target, ModuleType) else [target]
    if not hasattr(target, "__path__") and not any(
        map(Forbidden((entry,)).entry_for_value, members)
    ):
        raise BrokenCheck(
            f"forbid= names {entry}, whose code is defined elsewhere.\n"
            f"Name the module that holds it, or all of {package}."
        )


@functools.lru_cache(maxsize=8192)
def _entry(entries: tuple[str, ...], module: str, qualname: str) -> str:
    for entry in entries:
        if _is_within(module, entry):
            return entry
        # sklearn.metrics.f1_score is defined in a private module below sklearn.metrics.
        steps = entry.split(".")
        for cut in range(1, len(steps)):
            if _is_within(module, ".".join(steps[:cut])) and _is_within(
                qualname, ".".join(steps[cut:])
            ):
                return entry
    return ""


def _is_within(name: str, prefix: str) -> bool:
    return name == prefix or name.startswith(f"{prefix}.")


def _callables(value: Any, depth: int) -> Iterator[object]:
    kind = type(value)
    inside: list[object] = []
    if issubclass(kind, functools.partial):
        inside = [value.func, *value.args]
    elif kind is MethodType:
        inside = [value.__func__, type(value.__self__)]
    elif kind in (staticmethod, classmethod):
        inside = [value.__func__]
    elif kind in (list, tuple, dict):
        # Which item gets used is not known yet. Python code will show itself if it does.
        items = islice(value.values() if kind is dict else value, _SEARCHED_ITEMS)
        inside = [
            each for each in items if not issubclass(type(each), FunctionType | MethodType | type)
        ]
    elif issubclass(kind, type):
        if not issubclass(value, BaseException):
            yield value
    elif callable(value) and not origins.is_local(kind.__module__):
        yield value
        # A compiled method knows its class only through its object. Wrappers keep what they wrap.
        if not isinstance(owner := getattr(value, "__self__", None), ModuleType | None):
            yield type(owner)
        kept = getattr(value, "__dict__", {})
        inside = [kept[name] for name in ("__wrapped__", "pyfunc") if name in kept]
    for item in inside if depth else ():
        yield from _callables(item, depth - 1)
