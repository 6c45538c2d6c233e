"""Runs inside an audited notebook: keeps the shape of an answer and takes out its content."""

import contextlib
import copy
import inspect
import io
import itertools
import math
from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

_serial = itertools.count(1001)


def without_content(answer: Any, kind: str) -> Any:
    """A stand-in for a function or a value, of one of the kinds in `degenerate.KINDS`."""
    return (
        _function_without_content(answer, kind)
        if inspect.isfunction(answer)
        else _unlike(answer, kind)
    )


def _function_without_content(function: Callable[..., Any], kind: str) -> Callable[..., Any]:
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        # The solution runs only to show the shape, so none of its effects may earn anything.
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                result = function(*copy.deepcopy(args), **copy.deepcopy(kwargs))
        except Exception:
            result = 0
        if (emptied := _emptied(result, kind)) is None:
            raise NotImplementedError
        return emptied

    return stand_in


def _unlike(value: Any, kind: str) -> Any:
    """A value without content, but never the right one, which may well be 0 or empty."""
    if isinstance(value, dict) and value and kind != "empty":
        return {key: _unlike(item, kind) for key, item in value.items()}
    emptied = _emptied(value, kind)
    with contextlib.suppress(ValueError, TypeError):
        if np.array_equal(emptied, value) or repr(emptied) == repr(value):
            return None
    return emptied


def _emptied(value: Any, kind: str) -> Any:
    # Importing pandas would take longer than the rest of the trial.
    is_table = hasattr(value, "iloc")
    match value:
        case tuple() if hasattr(value, "_make"):
            return value._make(_emptied(item, kind) for item in value)
        case tuple():
            return tuple(_emptied(item, kind) for item in value)
        case dict() | list() | set() | str() if kind == "empty":
            return type(value)()
        case np.ndarray(ndim=0) | Number() | np.generic() | str():
            return _filler(value, kind)
        case _ if kind == "empty" and (is_table or isinstance(value, np.ndarray)):
            return value[:0]
        case dict():
            return {key: _emptied(item, kind) for key, item in value.items()}
        case list():
            return [_emptied(item, kind) for item in value]
        case set():
            return {_filler(item, kind) for item in value}
        case np.ndarray():
            return np.array([_filler(item, kind) for item in value.flat]).reshape(value.shape)
        case _ if is_table:
            return value.map(lambda item: _filler(item, kind))
    return None


def _filler(value: Any, kind: str) -> Any:
    is_text = isinstance(value, str)
    match kind:
        case "constant":
            return "" if is_text else 0
        case "all different":
            return str(next(_serial)) if is_text else next(_serial)
        case "empty":
            return []
    return math.nan
