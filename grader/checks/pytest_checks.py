"""What a check does differently in a pytest file."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from types import FunctionType
from typing import Any

Body = Callable[..., object]
_CURRENT = re.compile(r"[^\[]*(\[.*\]) \(\w+\)", re.DOTALL)


def is_pytest_test(body: Body) -> bool:
    """Whether it is a function for pytest to call, and not one inside a test or a notebook."""
    is_in_file = body.__module__ != "__main__" and "<locals>" not in body.__qualname__
    return is_in_file and body.__name__.startswith("test")


def as_test(body: Body, run: Callable[[Body], object]) -> Body:
    """A test that pytest calls with its fixtures, and that then runs `body` as a check."""

    @functools.wraps(body)
    def test(*arguments: object, **fixtures: object) -> None:
        __tracebackhide__ = True
        given = inspect.signature(body).bind(*arguments, **fixtures)
        given.apply_defaults()
        # A copy and not a closure, since a check is known by its code.
        bound = FunctionType(body.__code__, body.__globals__, None, given.args, body.__closure__)
        bound.__kwdefaults__ = given.kwargs
        run(bound)

    return test


def is_under_pytest(body: Any) -> bool:
    """Whether the check is in a file, whose tests a student runs with plain `pytest`."""
    return "PYTEST_CURRENT_TEST" in os.environ and body.__module__ != "__main__"


def current_case() -> str:
    """The id of the parameters that pytest is running a test with, in its brackets."""
    found = _CURRENT.fullmatch(os.environ.get("PYTEST_CURRENT_TEST", ""))
    return found[1] if found else ""
