"""The arguments of one call, taken apart into arrays and put together again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from grader.checks.values.model import Array

Arguments = dict[str, Any]
"""By the name of the parameter."""
Change = Callable[[str, Array], Any]
_SCALARS = (bool, int, float, str, np.generic)


def is_data(value: Any) -> bool:
    """Other objects, such as a generator or a model, mean something only in the test's own run."""
    if type(value) in (list, tuple, set):
        return all(map(is_data, value))
    if type(value) is dict:
        return is_data([*value, *value.values()])
    return value is None or isinstance(value, (*_SCALARS, range, np.ndarray)) or is_table(value)


def is_table(value: object) -> bool:
    return type(value).__name__ in ("DataFrame", "Series") and hasattr(value, "iloc")


def shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, np.ndarray) or is_table(value):
        return tuple(value.shape)
    if isinstance(value, list | dict | str):
        return array.shape if (array := _array(value)) is not None and array.ndim else (len(value),)
    return ()


def rows(value: Any, positions: Array, axis: int = 0) -> Any:
    if isinstance(value, np.ndarray) or is_table(value):
        return value.take(positions, axis=axis)
    if axis:
        return [rows(row, positions, axis - 1) for row in value]
    items = list(value.items() if isinstance(value, dict) else value)
    taken = [items[position] for position in positions]
    return "".join(taken) if isinstance(value, str) else type(value)(taken)


def changed(arguments: Arguments, change: Change) -> Arguments:
    """With `change` applied to each number, text, array and column, in the same containers."""
    return {name: _changed(name, value, change) for name, value in arguments.items()}


def parts(arguments: Arguments) -> Iterator[tuple[str, Array]]:
    found: list[tuple[str, Array]] = []
    changed(arguments, lambda name, array: found.append((name, array)))
    return ((name, array) for name, array in found if array.size)


def _changed(name: str, value: Any, change: Change) -> Any:
    """A change that returns None leaves its part as it is."""
    if isinstance(value, dict):
        return {key: _changed(f"{name}[{key!r}]", item, change) for key, item in value.items()}
    if is_table(value) and value.ndim == 2:
        table = value.copy()
        for column in value.columns if value.columns.is_unique else ():
            table[column] = _changed(f"{name}[{column!r}]", value[column], change)
        return table
    array = _array(value)
    if array is None or (new := change(name, array)) is None:
        return value
    if is_table(value):
        return type(value)(new, index=value.index, name=value.name)
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(new)[()]
    items = np.asarray(new).tolist()
    return tuple(items) if isinstance(value, tuple) else items


def _array(value: Any) -> Array | None:
    if isinstance(value, list | tuple):
        kinds = {type(item) for item in value}
        if kinds == {list}:
            inner = [_array(item) for item in value]
            forms = {None if each is None else (each.shape, each.dtype.kind) for each in inner}
            if len(forms) > 1 or None in forms:
                return None
        elif kinds != {int, float} and (len(kinds) > 1 or not _are_scalars(value)):
            return None
    elif is_table(value):
        if not isinstance(value.dtype, np.dtype):
            return None
    elif not isinstance(value, (*_SCALARS, np.ndarray)):
        return None
    array = np.asarray(value)
    return array if array.dtype.kind in "biufU" else None


def _are_scalars(items: Any) -> bool:
    return all(isinstance(item, _SCALARS) for item in items)
