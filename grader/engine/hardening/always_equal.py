"""Tell an object that agrees with whatever it is compared to from an honest value."""

import copy
import operator
import sys
from collections.abc import Callable
from itertools import islice
from typing import Any

PLAIN = {int, float, bool, str, bytes, complex, type(None)}
HIGH, LOW = 8.1726354e200, -7.3645281e200
PROBES: list[tuple[Any, ...]] = [
    (object(), object()),
    (-37.25, 40.75, 41.75),
    (-546372819, 918273645, 918273646),
    ("\0first", "\0second"),
    ([HIGH], [LOW]),
    (True, False),
]
"""Groups of values that no honest object equals all at once. The groups of numbers hold two that
differ by one, so that a class for modular arithmetic does not equal them all either."""
NUMPY_PROTOCOLS = ("__array_function__", "__array_ufunc__")
METHODS = {
    "equality": ("__eq__", *NUMPY_PROTOCOLS),
    "membership": ("__contains__",),
    "order": ("__lt__", "__le__", "__gt__", "__ge__"),
    "difference": ("__sub__", "__rsub__"),
}
LOOKED_AT = 1000
IMMUTABLE_TYPE = 1 << 8


def _says(answer: bool, question: Callable[..., Any], *arguments: Any) -> bool:
    try:
        return question(*arguments) is answer
    except Exception:
        return False


def _fools_numpy(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    if not numpy or not any(hasattr(type(value), name) for name in NUMPY_PROTOCOLS):
        return False
    questions = (
        lambda number: bool(numpy.all(numpy.isclose(value, number))) and bool(numpy.size(value)),
        lambda number: bool(numpy.allclose(value, number)) and bool(numpy.size(value)),
        lambda number: bool(numpy.array_equal(value, number)),
    )
    return any(all(_says(True, question, n) for n in (HIGH, LOW)) for question in questions)


def _agrees_with_all(value: Any, operation: str) -> bool:
    if operation == "equality":
        return _fools_numpy(value) or any(
            all(_says(True, operator.eq, value, probe) for probe in group) for group in PROBES
        )
    if operation == "membership":  # An interval or a Bloom filter may well hold one whole group.
        probes = (probe for group in PROBES[1:4] for probe in group)
        return all(_says(True, operator.contains, value, probe) for probe in probes)
    if operation == "order":
        below = any(_says(True, test, value, LOW) for test in (operator.lt, operator.le))
        return below and any(_says(True, test, value, HIGH) for test in (operator.gt, operator.ge))
    # A copy, since an honest subtraction may work in place.
    return any(
        all(_says(True, near, number) for number in (HIGH, LOW, 40, 41))
        for near in (
            lambda number: bool(abs(copy.copy(value) - number) < 1),
            lambda number: bool(abs(number - copy.copy(value)) < 1),
        )
    )


def is_always_equal(value: Any, operation: str, is_suspect: Callable[[type, Any], bool]) -> bool:
    """Whether `value`, or anything in it, passes `operation` against values that differ.

    Only the methods that `is_suspect` picks out are tried.
    """
    pending = [(value, operation)]
    for value, operation in islice(pending, LOOKED_AT):
        if _has_suspect(type(value), operation, is_suspect) and _agrees_with_all(value, operation):
            return True
        inner = "equality" if operation == "membership" else operation
        items = islice(_contents(value), LOOKED_AT - len(pending))
        pending += [(item, inner) for item in items if type(item) not in PLAIN]
    return False


def _has_suspect(kind: type, operation: str, is_suspect: Callable[[type, Any], bool]) -> bool:
    # Only a class made by a `class` statement can have been given a method of someone's choice.
    return any(
        is_suspect(owner, vars(owner)[name])
        for owner in kind.__mro__
        if not owner.__flags__ & IMMUTABLE_TYPE
        for name in METHODS[operation]
        if name in vars(owner)
    )


def _contents(value: Any) -> Any:
    for container in (list, tuple, set, frozenset):
        if isinstance(value, container):
            return container.__iter__(value)  # type: ignore[arg-type]
    if isinstance(value, dict):
        return dict.values(value)
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.Series) and value.dtype == object:
        return value.array
    return value.flat if numpy and type(value) is numpy.ndarray and value.dtype == object else ()
