"""The fields of an object whose class the student wrote."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from types import MemberDescriptorType
from typing import Any

_NEUTRAL_BASES = ("builtins", "abc", "typing")


def is_own_class(kind: type, is_local: Callable[[str], bool]) -> bool:
    """False for a library's class and for one derived from it, whose state lies elsewhere."""
    modules = [str(base.__module__) for base in kind.__mro__]
    return is_local(modules[0]) and all(m in _NEUTRAL_BASES or is_local(m) for m in modules)


def fields(value: Any) -> dict[str, object]:
    """Those that a dataclass declares, or else the public attributes."""
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    computed = set(_declared(type(value), cached_property))
    return {
        name: field
        for name, field in sorted(stored(value).items())
        if not name.startswith("_") and name not in computed
    }


def stored(value: object) -> dict[str, object]:
    slots = _read(value, _declared(type(value), MemberDescriptorType))
    return slots | dict(getattr(value, "__dict__", {}))


def properties(value: object) -> dict[str, object]:
    names = _declared(type(value), property | cached_property)
    return _read(value, [name for name in names if not name.startswith("_")])


def _declared(kind: type, descriptor: Any) -> list[str]:
    members = (each for base in kind.__mro__[:-1] for each in vars(base).items())
    return sorted({name for name, member in members if isinstance(member, descriptor)})


def _read(value: object, names: list[str]) -> dict[str, object]:
    found = {}
    for name in names:
        with suppress(Exception):  # Such as the top of an empty stack. It then counts as missing.
            found[name] = getattr(value, name)
    return found
