"""Runs inside any notebook: calls an answer on each case, as one check for each."""

from __future__ import annotations

import copy
import inspect
import math
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from grader.audit.variations.inputs import Arguments, changed
from grader.checks import runner
from grader.checks.api import call, expect
from grader.checks.cases.call_text import CallText
from grader.checks.cases.chance import noisy
from grader.checks.values.model import Array

AXES = "<new axes>"
"""Stands for the axes that a test gave the answer to draw on."""
SECONDS = 1.5
"""Of processor time, after which no more cases of a function are begun."""
LONGEST_CALL = 4
"""In seconds of processor time, and twenty times the most that the solution may take."""
LONGEST_LITERAL = 2000


class Endless(Exception):
    pass


@dataclass(frozen=True)
class Case:
    identity: str
    kind: str
    """What was changed. Empty for a call just as a test makes it."""
    arguments: Arguments
    signature: inspect.Signature
    floats: frozenset[str]
    """The parts that held floats before the change."""
    reversed: Arguments


class Description(msgspec.Struct):
    kind: str
    call: str
    check: str
    assertion: str
    """For a course without checks. Empty if the result cannot be written out."""


def probe(function: Any, name: str, cases: list[bytes], manner: str) -> None:
    """`manner` has "describe" in it for the reference, one of the keys of `SHAKES`, or empty."""
    deadline = time.process_time() + (math.inf if manner else SECONDS)
    for data in cases if callable(function) else ():
        case: Case = pickle.loads(data)
        if manner in SHAKES:
            case = replace(case, arguments=SHAKES[manner](case))

        def body(case: Case = case) -> None:
            result = attempt(function, case, is_checked=True)
            if AXES not in _texts(case):
                expect(result).close()

        hint = _describe(function, name, case, "asserts" in manner) if "describe" in manner else ""
        check = runner.Check(f"{name} {case.identity}", 1, hint, (), (), body)
        runner.dispatch(check, lambda _: None)
        if time.process_time() > deadline:
            return


def attempt(
    function: Any, case: Case, seconds: float = LONGEST_CALL, *, is_checked: bool = False
) -> Any:
    given = copy.deepcopy(case.arguments)
    with _axes_in(given) as axes, _at_most(seconds):
        bound = inspect.BoundArguments(case.signature, given)
        if not is_checked:
            return function(*bound.args, **bound.kwargs)
        result = call(function, *bound.args, **bound.kwargs)
        if axes:
            expect(axes).plot(labels=False, style=True)
        return result


def _texts(case: Case) -> list[str]:
    return [value for value in case.arguments.values() if isinstance(value, str)]


@contextmanager
def _axes_in(arguments: Arguments) -> Iterator[Any]:
    names = [name for name, value in arguments.items() if isinstance(value, str) and value == AXES]
    if not names:
        yield None
        return
    pyplot = sys.modules["matplotlib.pyplot"]
    figure, axes = pyplot.subplots()
    arguments.update(dict.fromkeys(names, axes))
    try:
        yield axes
    finally:
        pyplot.close(figure)


@contextmanager
def _at_most(seconds: float) -> Iterator[None]:
    """Processor time, so that a busy machine makes no answer look endless."""

    def stop(*_: object) -> None:
        raise Endless(f"no result after {seconds:g} s")

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _describe(function: Any, name: str, case: Case, asserts: bool) -> str:
    text, draws = CallText(), AXES in _texts(case)
    text.name(function, name)
    for value in _texts(case):
        if value == AXES:
            text.name(value, "ax")
    bound = inspect.BoundArguments(case.signature, case.arguments)
    plain = text.of_call(name, bound.args, bound.kwargs)
    called = text.of_call("call", (function, *bound.args), bound.kwargs)
    lines = ["ax = plt.subplots()[1]", called, "expect(ax).plot(style=True)"]
    check = "\n".join(lines) if draws else f"expect({called}).close()"
    try:
        assertion = _assertion(plain, attempt(function, case)) if asserts and not draws else ""
    except Exception:  # The check itself is about to report it.
        assertion = ""
    return msgspec.json.encode(Description(case.kind, plain, check, assertion)).decode()


def _assertion(called: str, result: Any) -> str:
    literal = CallText().of_call("", [result], {})[1:-1]
    if len(literal) > LONGEST_LITERAL or hasattr(result, "iloc"):
        return ""
    if isinstance(result, float | np.generic | np.ndarray) or "." in literal:
        kind = np.asarray(result).dtype.kind
        if kind == "f":
            return f"np.testing.assert_allclose({called}, {literal}, rtol=1e-6, atol=1e-9)"
        if isinstance(result, np.ndarray):
            return f"np.testing.assert_array_equal({called}, {literal})"
    return f"assert {called} == {literal}"


def _rounded(sign: int) -> Callable[[Case], Arguments]:
    return lambda case: changed(
        case.arguments,
        lambda _, a: noisy(a, sign).reshape(a.shape) if a.dtype.kind == "f" else None,
    )


def _untied(sign: int) -> Callable[[Case], Arguments]:
    def shake(case: Case) -> Arguments:
        rng = np.random.RandomState(0)

        def move(name: str, array: Array) -> Array | None:
            is_measured = name in case.floats and array.ndim
            return array * (1 + sign * 1e-12 * rng.random(array.shape)) if is_measured else None

        return changed(case.arguments, move)

    return shake


SHAKES: dict[str, Callable[[Case], Arguments]] = {
    "rounded up": _rounded(1),
    "rounded down": _rounded(-1),
    "untied": _untied(1),
    "reversed": lambda case: case.reversed,
}
"""Changes to a case that should not change its result, or not unless there is a tie in it."""
