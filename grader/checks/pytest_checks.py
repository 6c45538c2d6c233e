"""What a check does differently in a pytest file."""

import functools
import inspect
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

from grader.checks.introspection import origins
from grader.checks.rules import BrokenCheck

Body = Callable[..., object]
_CURRENT = re.compile(r"[^\[]*(\[.*\]) \(\w+\)", re.DOTALL)
_IS_CHECK = "is_grader_check"


def is_pytest_test(body: Body) -> bool:
    """Whether it is a function for pytest to call, and not one inside a test or a notebook."""
    is_in_file = inspect.isfunction(body) and body.__module__ != "__main__"
    return is_in_file and body.__name__.startswith("test") and "<" not in body.__qualname__


def as_test(body: Body, run: Callable[[Body], object], draws: bool) -> Body:
    """A test that pytest calls with its fixtures, and that then runs `body` as a check."""
    parameters = list(inspect.signature(body).parameters.values())
    if draws and (not parameters or parameters[0].name == "self"):
        raise BrokenCheck(
            "A test with cases takes `draw` first.\nIn a class, put the check inside the test."
        )
    signature = inspect.Signature(parameters[draws:])

    @functools.wraps(body)
    def test(*arguments: object, **fixtures: object) -> None:
        given = signature.bind(*arguments, **fixtures)
        given.apply_defaults()
        # A copy and not a closure, since a check is known by its code.
        bound = FunctionType(body.__code__, body.__globals__, None, given.args, body.__closure__)
        bound.__kwdefaults__ = given.kwargs
        run(bound)

    vars(test).update({"__signature__": signature, _IS_CHECK: True})
    return test


def makes_checks(test: Any) -> bool:
    """Whether running the test runs checks. Any other test counts as one check itself."""
    return hasattr(test, _IS_CHECK) or not {"check", "expect"}.isdisjoint(_api_names(test))


def only_expects(test: Any) -> bool:
    names = set(_api_names(test))
    return "expect" in names and "check" not in names and not hasattr(test, _IS_CHECK)


def _api_names(test: Any) -> Iterator[str]:
    """What the test, and the functions of its file that it calls, use of this package."""
    functions = [inspect.unwrap(getattr(test, "__func__", test))]
    for function in functions:
        codes = origins.nested(function.__code__) if inspect.isfunction(function) else ()
        for names in (code.co_names for code in codes):
            for value in map(function.__globals__.get, names):
                if inspect.ismodule(value) and value.__name__ == "grader":
                    yield from names
                elif inspect.isfunction(value) and value.__module__.startswith("grader."):
                    yield value.__name__
                elif inspect.isfunction(value) and value.__globals__ is function.__globals__:
                    functions += [value] * (value not in functions)


def is_under_pytest(body: Body) -> bool:
    """Whether the check is in a file, whose tests a student runs with plain `pytest`."""
    running = os.environ.get("PYTEST_CURRENT_TEST", "").partition("::")[0]
    return bool(running) and Path(body.__code__.co_filename).name == Path(running).name


def current_case() -> str:
    """The id of the parameters that pytest is running a test with, in its brackets."""
    found = _CURRENT.fullmatch(os.environ.get("PYTEST_CURRENT_TEST", ""))
    return found[1] if found else ""
