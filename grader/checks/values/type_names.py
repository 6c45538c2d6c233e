"""Write a value's types as an annotation would, such as `list[tuple[str, int]]`."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from grader.checks.values import views
from grader.checks.values.encode import Encoder

# bool is a kind of int, so it comes first.
_SCALARS: dict[str, tuple[type, ...]] = {
    "bool": (bool, np.bool_),
    "int": (int, np.integer),
    "float": (float, np.floating),
    "complex": (complex, np.complexfloating),
    "str": (str,),
}
_DTYPES = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}


def type_name(value: Any) -> str:
    """Call it only on a value that is known to be within the limits. It uses up no iterator."""
    kind = type(value)
    for name, kinds in _SCALARS.items():
        if issubclass(kind, kinds):
            return name
    if issubclass(kind, list | tuple):
        return _holding("list" if issubclass(kind, list) else "tuple", map(type_name, value))
    if issubclass(kind, set | frozenset):
        return _holding("set" if issubclass(kind, set) else "frozenset", _distinct(value))
    if issubclass(kind, Mapping):
        entries = sorted(value.items(), key=lambda entry: _key(entry[0]))
        return _holding("dict", (f"{type_name(key)}: {type_name(item)}" for key, item in entries))
    if issubclass(kind, Iterator):
        return "iterator"
    if issubclass(kind, np.ndarray):
        return f"array[{_dtype(value)}]"
    if (pandas := sys.modules.get("pandas")) is not None:
        if issubclass(kind, pandas.Series):
            return f"Series[{_dtype(value)}]"
        if issubclass(kind, pandas.DataFrame):
            columns = sorted(value.items(), key=lambda column: _key(column[0]))
            return _holding("DataFrame", (_dtype(column) for _, column in columns))
    if (torch := sys.modules.get("torch")) is not None and issubclass(kind, torch.Tensor):
        return f"tensor[{str(value.dtype).removeprefix('torch.')}]"
    if (sympy := sys.modules.get("sympy")) is not None and issubclass(kind, sympy.Basic):
        return "SymPy"
    return "None" if value is None else kind.__name__


def _holding(container: str, parts: Iterable[str]) -> str:
    names = list(parts)
    inside = ", ".join(names[:1] if len(set(names)) == 1 else names)
    return f"{container}[{inside}]" if inside else container


def _distinct(members: Iterable[object]) -> list[str]:
    return sorted(set(map(type_name, members)))


def _key(label: object) -> str:
    return views.key(Encoder().describe(label))


def _dtype(value: Any) -> str:
    return _DTYPES.get(value.dtype.kind, "other")
