"""Compare two formulas by their values at the points where the solution's is defined."""

import numpy as np

from grader.checks.compare.difference import Differs, wrong_type
from grader.checks.failure_messages import Why
from grader.checks.rules import Close, Tolerance
from grader.checks.values import views
from grader.checks.values.model import FRACTIONAL, SAMPLES, Array, Formula, Value

NOISE = 1e-9
"""A float in a formula, such as Python's 1/3, is not exact, and terms that cancel magnify that."""


def compare(got: Value, reference: Value, tolerance: Tolerance) -> None:
    """One of the two may be a plain number."""
    found, wanted = _samples(got), _samples(reference)
    if found is None or wanted is None:
        raise wrong_type(got, reference)
    relation = reference.relation if isinstance(reference, Formula) else ""
    if relation != (got.relation if isinstance(got, Formula) else ""):
        raise Differs(Why.WRONG_RELATION)
    is_fractional = np.arange(SAMPLES) < FRACTIONAL
    counts = views.telling_points(reference) if isinstance(reference, Formula) else is_fractional
    # (1 - x**n) / (1 - x) has a hole at x = 1, and is right all the same.
    holes = counts & ~is_fractional & ~np.isfinite(found)
    if 3 * holes.sum() <= counts.sum():
        counts = counts & ~holes
    found, wanted = found[counts], wanted[counts]
    if relation:
        found = _scaled(found, wanted, may_flip=relation in ("=", "!="))
    if not _agree(found, wanted, tolerance):
        is_negated = not relation and _agree(-found, wanted, tolerance)
        raise Differs(Why.SIGN if is_negated else Why.WRONG_FORMULA)


def _samples(value: Value) -> "Array | None":
    if isinstance(value, Formula):
        return views.unpack(value.samples)
    number = views.as_number(value)
    return None if number is None else np.full(SAMPLES, complex(number))


def _scaled(found: Array, wanted: Array, may_flip: bool) -> Array:
    """Both sides of an equation may be multiplied by a constant."""
    largest = np.abs(wanted).argmax() if len(wanted) else slice(0)
    factor = wanted[largest] / found[largest]
    return np.asarray(found * (factor if may_flip else np.abs(factor)))


def _agree(found: Array, wanted: Array, tolerance: Tolerance) -> bool:
    rel, least = (tolerance.rel, tolerance.abs) if isinstance(tolerance, Close) else (0, 0)
    size = np.abs(wanted)
    typical = np.median(size[size > 0]) if size.any() else 1
    # The default `abs` would make all formulas with a tiny constant in them alike.
    floor = least if least > NOISE else 1e-13 * typical
    return bool((np.abs(found - wanted) <= np.maximum(max(rel, NOISE) * size, floor)).all())
