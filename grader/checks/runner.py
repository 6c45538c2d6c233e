"""Run a check and collect what it observed. Nothing here decides whether it passed."""

from __future__ import annotations

import hashlib
import importlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grader.checks.cases.pools import EXAMPLES, Pools
from grader.checks.introspection import origins
from grader.checks.namespace import shadowed_names
from grader.checks.observation import Case, Observation
from grader.checks.rules import BrokenCheck

if TYPE_CHECKING:
    from grader.checks.recorder import Recorder


@dataclass(frozen=True)
class Check:
    name: str
    weight: float
    hint: str
    uses: tuple[str, ...]
    forbid: tuple[str, ...]
    body: Callable[..., object]
    cases: int = 0

    @property
    def identity(self) -> str:
        """A digest of the name and the text, by which its visible reference is found."""
        return identity(self.name, origins.source(self.body.__code__).splitlines())


def identity(name: str, lines: Iterable[str]) -> str:
    text = "\n".join([name, *filter(None, map(str.rstrip, lines))])
    return hashlib.sha256(text.encode()).hexdigest()[:24]


@dataclass(frozen=True)
class CheckRun:
    observations: tuple[Observation, ...]
    error: BaseException | None
    forbidden: str
    """The entry of the check's `forbid` that the answer used, if any."""
    cases: tuple[Case, ...] = ()


@dataclass
class _Process:
    """Global state, because a notebook calls `check` and `expect` without any context."""

    handler: Callable[[Check], None] | None = None
    recorder: Recorder | None = None


_process = _Process()


def take_over(handler: Callable[[Check], None]) -> None:
    """From now on, `@check` only calls `handler`."""
    # Imported here once, so that no fork of this process pays for it.
    importlib.import_module("grader.checks.recorder")
    shadowed_names.attach()
    _process.handler = handler


def dispatch(check: Check, default: Callable[[Check], None]) -> None:
    """Hand a newly defined check to the handler that has taken over, or else to `default`."""
    if _process.recorder is not None:
        raise BrokenCheck("A check cannot contain another.\nMove the inner one out.")
    (_process.handler or default)(check)


def current_recorder() -> Recorder:
    if _process.recorder is None:
        raise BrokenCheck(
            'expect() and call() work only inside a check.\nPut it under @check("Name").'
        )
    return _process.recorder


def run_check(check: Check, *, rules: bool, seed: int, pools: Pools = EXAMPLES) -> CheckRun:
    """Run the check. With `rules`, the run is the solution's and also records how to compare."""
    from grader.checks.cases.series import Series
    from grader.checks.recorder import Recorder

    numbers = pools.numbers(check.identity, check.cases) if check.cases else []
    series = Series(pools, check.name, check.cases, numbers)
    with shadowed_names.restored(check.body) as body:
        recorder = _process.recorder = Recorder(body, check.forbid, rules, series)
        try:
            error = recorder.run(seed)
        finally:
            _process.recorder = None
    return CheckRun(tuple(recorder.observations), error, recorder.watch.used, tuple(series.cases))
