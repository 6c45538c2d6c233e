"""Runs inside the solution's notebook: notes what the tests pass to it, and makes cases of that."""

import copy
import functools
import hashlib
import inspect
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from grader.audit.variations.changes import taken, variations
from grader.audit.variations.domain import Domain
from grader.audit.variations.inputs import Arguments, is_data, parts, shape
from grader.audit.variations.probe import AXES, Case, attempt
from grader.checks.cases.arguments import state

MOST_CALLS = 60
MOST_ORIGINALS = 10
MOST_CASES = 60
LARGEST_CALL = 100_000
SECONDS = 0.4
"""Of processor time, for the solution to run all the cases of one function."""


class Tap:
    """The calls of one notebook's answers. Those that one answer makes of another are left out."""

    def __init__(self) -> None:
        self.functions: dict[str, tuple[Callable[..., Any], dict[bytes, Arguments]]] = {}
        self.depth = 0

    def watch(self, namespace: dict[str, Any], label: str, names: list[str]) -> None:
        for name in names:
            if inspect.isfunction(function := namespace.get(name)):
                namespace[name] = self._watched(f"{label} {name}", function)

    def _watched(self, key: str, function: Callable[..., Any]) -> Callable[..., Any]:
        calls: dict[bytes, Arguments] = {}
        self.functions[key] = function, calls

        @functools.wraps(function)
        def watched(*arguments: Any, **options: Any) -> Any:
            is_wanted = not self.depth and len(calls) < MOST_CALLS
            noted = _noted(function, arguments, options) if is_wanted else None
            self.depth += 1
            try:
                result = function(*arguments, **options)
            finally:
                self.depth -= 1
            if noted and len(data := pickle.dumps(noted)) < LARGEST_CALL:
                calls[data] = noted
            return result

        return watched

    def cases(self) -> dict[str, list[bytes]]:
        """Pickled, by the answer's label and the function's name."""
        self.depth = 1
        found = {}
        for key, (function, calls) in self.functions.items():
            found[key] = kept = list[bytes]()
            with suppress(Exception):  # Data of a kind that cannot be varied keeps what it has.
                kept.extend(map(pickle.dumps, _cases(function, list(calls.values()))))
        return found


def _noted(function: Callable[..., Any], arguments: Any, options: Any) -> Arguments | None:
    with suppress(TypeError, RecursionError):
        given = inspect.signature(function).bind(*arguments, **options).arguments
        given = {k: AXES if type(v).__name__ == "Axes" else v for k, v in given.items()}
        return copy.deepcopy(given) if is_data(given) else None
    return None


def _cases(function: Callable[..., Any], calls: list[Arguments]) -> Iterator[Case]:
    domain, rng = (
        Domain(calls, repr(inspect.unwrap(function).__code__.co_consts)),
        np.random.RandomState(0),
    )
    # Calls of different forms come first, and among them the small ones, which a person can read.
    forms: dict[object, list[Arguments]] = {}
    for call in sorted(calls, key=lambda call: len(pickle.dumps(call))):
        forms.setdefault(tuple((k, shape(v)) for k, v in call.items()), []).append(call)
    originals = [c for c in chain(*zip_longest(*forms.values())) if c][:MOST_ORIGINALS]
    by_kind: dict[str, list[tuple[str, Arguments, Arguments]]] = {}
    for call in originals:
        for kind, varied in variations(call, originals[-3:], domain, rng):
            by_kind.setdefault(kind, []).append((kind, varied, call))
    # Each kind of change gets a turn on a small call, then on a large one, and so on.
    turns = [[*chain(*zip(each, each[::-1], strict=True))] for each in by_kind.values()]
    candidates = [("", c, c) for c in originals] + [c for c in chain(*zip_longest(*turns)) if c]
    seen, count, spent = set[str](), 0, 0.0
    for kind, varied, origin in candidates:
        identity = hashlib.sha256(repr((state(varied), _types(varied))).encode()).hexdigest()[:16]
        is_over = spent > (SECONDS if kind else SECONDS / 3) or count == MOST_CASES
        if identity in seen or is_over or not domain.admits(varied):
            continue
        seen.add(identity)
        floats = frozenset(name for name, array in parts(origin) if array.dtype.kind == "f")
        case = Case(identity, kind, varied, _bare(function), floats, _reversed(varied, domain))
        started = time.process_time()
        is_sound = _is_at_ease(function, case, origin) or not kind
        spent += time.process_time() - started
        if is_sound:
            count += 1
            yield case


def _bare(function: Callable[..., Any]) -> inspect.Signature:
    """Without defaults and annotations, which need not be data."""
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([inspect.Parameter(each.name, each.kind) for each in parameters])


def _types(arguments: Arguments) -> list[str]:
    return [type(value).__name__ for value in arguments.values()]


def _reversed(arguments: Arguments, domain: Domain) -> Arguments:
    for dimension in domain.dimensions(arguments):
        size = shape(arguments[dimension[0][0]])[dimension[0][1]]
        arguments = taken(arguments, dimension, np.arange(size)[::-1])
    return arguments


def _is_at_ease(function: Callable[..., Any], case: Case, origin: Arguments) -> bool:
    """An error, a warning or a NaN shows that the solution was not written for this input."""
    try:
        with warnings.catch_warnings(record=True, action="always") as warned:
            result = attempt(function, case, seconds=SECONDS / 2)
    except Exception:
        return False
    is_wary = any(not issubclass(w.category, DeprecationWarning | FutureWarning) for w in warned)
    return not is_wary and (not _has_nan(result) or _has_nan(origin))


def _has_nan(value: Any) -> bool:
    items = dict(enumerate(value)) if isinstance(value, tuple) else value
    return any(a.dtype.kind == "f" and np.isnan(a).any() for _, a in parts({"": items}))


tap = Tap()
