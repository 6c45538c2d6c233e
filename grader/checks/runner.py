"""Run a check and collect what it observed. Nothing here decides whether it passed."""

from __future__ import annotations

import hashlib
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grader.checks.introspection import origins
from grader.checks.namespace import lender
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
    body: Callable[[], object]

    @property
    def identity(self) -> str:
        """The same wherever the check has the same name and text."""
        lines = filter(None, map(str.rstrip, origins.source(self.body.__code__).splitlines()))
        return hashlib.sha256("\n".join([self.name, *lines]).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Observation:
    value: bytes
    rule: bytes


@dataclass(frozen=True)
class Performance:
    observations: tuple[Observation, ...]
    error: BaseException | None
    forbidden: str
    """The entry of the check's `forbid` that the answer used, if any."""


@dataclass
class _Process:
    """`check` and `expect` are bare names in a notebook, so they have only this to go by."""

    handler: Callable[[Check], None] | None = None
    recorder: Recorder | None = None


_process = _Process()


def take_over(handler: Callable[[Check], None]) -> None:
    """From now on, `@check` only calls `handler`."""
    # Imported here once, so that no fork of this process pays for it.
    importlib.import_module("grader.checks.recorder")
    lender.attach()
    _process.handler = handler


def dispatch(check: Check) -> None:
    if _process.recorder is not None:
        raise BrokenCheck("A check cannot contain another.\nMove the inner one out.")
    if _process.handler is None:
        from grader.checks.notebook_display import show

        show(check)
    else:
        _process.handler(check)


def current_recorder() -> Recorder:
    if _process.recorder is None:
        raise BrokenCheck('expect() works only inside a check.\nPut it under @check("Name").')
    return _process.recorder


def perform(check: Check, *, rules: bool, seed: int) -> Performance:
    """Run the check. With `rules`, the run is the solution's and also records how to compare."""
    from grader.checks.recorder import Recorder

    with lender.students_names(check.body) as body:
        _process.recorder = Recorder(body, check.forbid, rules)
        try:
            return _process.recorder.run(seed)
        finally:
            _process.recorder = None
