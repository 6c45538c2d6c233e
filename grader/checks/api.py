"""`check`, `call` and `expect`, as a notebook writes them."""

import inspect
import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, ParamSpec, TypeVar

from grader.checks import runner
from grader.checks.cases.pools import MOST_CASES
from grader.checks.pytest_checks import as_test, is_pytest_test
from grader.checks.rules import (
    CONSTRUCTS,
    USUAL_TOLERANCE,
    Bound,
    BrokenCheck,
    Close,
    Equal,
    Raises,
    Rule,
    SameFrame,
    SamePartition,
    SamePlot,
    SameRows,
    SameTypes,
    Written,
)
from grader.checks.values.outcomes import error_kind

_Errors = type[BaseException] | tuple[type[BaseException], ...]
Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_GENERATOR_OR_COROUTINE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def check(
    name: str,
    *,
    weight: float = 1,
    hint: str = "",
    uses: Iterable[str] = (),
    forbid: Iterable[str] = (),
    cases: int = 0,
) -> Callable[[Callable[..., object]], Any]:
    """Run the function below as one check, right where it is defined.

    `weight` is its share of the cell's points, `hint` is shown when it fails, `uses` names the
    earlier answers it builds on, and `forbid` the modules or functions that may not do the work.
    With `cases`, the function takes `draw` and runs that many times, on generated inputs.
    Above a test in a pytest file, it runs when pytest calls that test.
    """
    if not isinstance(name, str) or not name.strip():
        raise BrokenCheck('A check needs a name.\nWrite @check("What it tests") above def _():')
    options = _number("weight", weight), hint, _names("uses", uses), _names("forbid", forbid)
    if type(cases) is not int or not 0 <= cases <= MOST_CASES:
        raise BrokenCheck(f"cases={cases!r} cannot be used.\nGive a count up to {MOST_CASES}.")

    def run(body: Callable[..., object]) -> None:
        if not inspect.isfunction(body) or body.__code__.co_flags & _GENERATOR_OR_COROUTINE:
            raise BrokenCheck("A check is an ordinary function.\nWrite def _(): without yield.")
        if body.__code__.co_argcount - len(body.__defaults__ or ()) != bool(cases):
            raise BrokenCheck(
                "A check takes `draw` if it has cases, and otherwise nothing.\n"
                'Write def _(draw): under @check("Name", cases=20), or def _(): without cases.'
            )
        runner.dispatch(runner.Check(name, *options, body, cases), _show)

    return lambda body: as_test(body, run, bool(cases)) if is_pytest_test(body) else run(body)


def _show(check: runner.Check) -> None:
    from grader.checks.notebook_display import show  # It loads NumPy, which is slow.

    show(check)


def call(
    function: Callable[Arguments, Returned],
    /,
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Returned:
    """Call an answer and return its result.

    The check fails if the call changes an argument that the solution leaves alone. In a check with
    cases, this is also the call that an example shows.
    """
    finish = runner.current_recorder().begin_call(function, arguments, options)
    result = function(*arguments, **options)
    finish(result)
    return result


def expect(value: object, label: str = "") -> "Expectation":
    """Look at a value. The method called next says how to compare it with the solution's."""
    return Expectation(value, str(label))


class Expectation:
    def __init__(self, value: object, label: str) -> None:
        self._recorder = runner.current_recorder()
        self._recorder.unfinished.add(self)
        self._value = value
        self._label = label

    def equal(self, *, types: bool = False) -> None:
        """The same values, in whatever container. With `types`, 3.0 does not pass for 3."""
        self._record(SameTypes(Equal()) if types else Equal())

    def close(
        self, rel: float | None = None, abs: float | None = None, *, types: bool = False
    ) -> None:
        """Numbers within `rel` times the reference, or within `abs`. The rest must be equal."""
        self._record(SameTypes(_tolerance(rel, abs)) if types else _tolerance(rel, abs))

    def at_most(self, factor: float = 1, plus: float = 0) -> None:
        """No more than `factor` times the reference, plus `plus`."""
        self._record(Bound(True, _number("factor", factor, low=1) - 1, _number("plus", plus)))

    def at_least(self, factor: float = 1, minus: float = 0) -> None:
        """No less than `factor` times the reference, minus `minus`."""
        self._record(Bound(False, 1 - _number("factor", factor, high=1), _number("minus", minus)))

    def same_partition(self, agreement: float = 1.0) -> None:
        """The same groups, whatever their labels. `agreement` is an adjusted Rand index."""
        self._record(SamePartition(_number("agreement", agreement, high=1)))

    def same_rows(self, rel: float | None = None, abs: float | None = None) -> None:
        """The same rows or items, in any order."""
        self._record(SameRows(_tolerance(rel, abs)))

    def frame(
        self,
        rel: float | None = None,
        abs: float | None = None,
        *,
        index: bool = True,
        row_order: bool = True,
        column_order: bool = False,
    ) -> None:
        """A DataFrame or Series with the same labels and close values."""
        self._record(SameFrame(_tolerance(rel, abs), *map(bool, (index, row_order, column_order))))

    def plot(
        self, data: bool = True, labels: bool = True, colours: bool = False, style: bool = False
    ) -> None:
        """An Axes or Figure that shows the same data, with its axes labelled.

        With `style`, it must have dots, a line or bars wherever the solution has.
        """
        self._record(SamePlot(*map(bool, (data, labels, colours, style))))

    def raises(self, error: _Errors, saying: str = "") -> None:
        """Calling the value raises this error, with a message that contains `saying`."""
        kinds = error if isinstance(error, tuple) else (error,)
        if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
            raise BrokenCheck("raises() takes a class of error.\nWrite .raises(ValueError).")
        self._record(Raises(tuple(map(error_kind, kinds)), str(saying)))

    def written_with(self, *constructs: str) -> None:
        """The function, or one that it calls, uses each of these, such as "recursion"."""
        self._written(constructs, wanted=True)

    def written_without(self, *constructs: str) -> None:
        """Neither the function nor one that it calls uses any of these, such as "loop"."""
        self._written(constructs, wanted=False)

    def _written(self, constructs: tuple[str, ...], wanted: bool) -> None:
        if not constructs or not all(isinstance(c, str) and c in CONSTRUCTS for c in constructs):
            choices = ", ".join(map(repr, CONSTRUCTS))
            raise BrokenCheck(f"{list(constructs)} cannot be looked for.\nChoose from {choices}.")
        self._record(Written(*self._recorder.locate(self._value), constructs, wanted))

    def satisfies(self, rule: Callable[..., object], /, **context: object) -> None:
        """`rule(got, reference, **context)` is true."""
        self._record(self._recorder.capture(rule, context))

    def _record(self, rule: Rule) -> None:
        self._recorder.unfinished.discard(self)
        self._recorder.record(self._value, self._label, rule)


def _tolerance(rel: float | None, abs: float | None) -> Close:
    if rel is None and abs is None:
        return USUAL_TOLERANCE
    return Close(_number("rel", rel or 0), _number("abs", 1e-12 if abs is None else abs))


def _number(name: str, value: object, low: float = 0, high: float = math.inf) -> float:
    if isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high:
        return float(value)
    allowed = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
    raise BrokenCheck(f"{name}={value!r} cannot be used.\nGive a number {allowed}.")


def _names(option: str, given: Iterable[str]) -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(given)
    for name in names:
        if not isinstance(name, str) or not all(map(str.isidentifier, name.split("."))):
            raise BrokenCheck(f'{option}= takes names in quotes, not {name!r}.\nWrite ["name"].')
    return names
