"""Name the classic ways of being wrong, such as a transpose or a flipped sign."""

import numpy as np

from grader.checks.compare.difference import Differs, wrong_count
from grader.checks.compare.tolerance import accepts
from grader.checks.failure_messages import Why
from grader.checks.rules import Bound, Close, Tolerance
from grader.checks.values.model import Array

_NEARLY = Close(rel=0.01, abs=1e-9)
_EXACTLY = Close(rel=1e-9, abs=0)


def in_shape(got: tuple[int, ...], expected: tuple[int, ...]) -> Differs:
    note = f"shape {got}, expected {expected}"
    if not expected:
        why = Why.WRAPPED_NUMBER if all(size == 1 for size in got) else Why.NOT_A_NUMBER
        return Differs(why, note=note)
    if not got:
        return Differs(Why.NOT_A_SEQUENCE, note=note)
    if 0 in got and 0 not in expected:
        return Differs(Why.EMPTY, note=note)
    if len(got) != len(expected):
        if [n for n in got if n != 1] == [n for n in expected if n != 1] and len(expected) == 1:
            return Differs(Why.NOT_FLAT, note=note)
        return Differs(Why.DIMENSIONS, "many" if len(got) > len(expected) else "few", note=note)
    if len(got) == 2 and got == expected[::-1]:
        return Differs(Why.SWAPPED_SHAPE, note=note)
    axis = next(axis for axis, size in enumerate(got) if size != expected[axis])
    noun = ("rows", "columns")[axis] if len(got) == 2 else "items"
    return wrong_count(got[axis], expected[axis], noun, note)


def is_transposed(got: Array, expected: Array, tolerance: Tolerance) -> bool:
    fits = got.ndim == 2 and got.T.shape == expected.shape and not isinstance(tolerance, Bound)
    return fits and bool(accepts(tolerance, got.T, expected).all())


def in_numbers(got: Array, expected: Array, tolerance: Tolerance) -> Why:
    """Why two arrays of one shape differ."""
    truths = expected.dtype == bool
    got, expected = got + 0.0, expected + 0.0

    def right(mended: Array) -> bool:
        # A wide tolerance accepts a hundredth of almost anything, which would prove nothing.
        return all(accepts(each, mended, expected).all() for each in (tolerance, _NEARLY))

    if (np.isnan(got) & ~np.isnan(expected)).any():
        return Why.NAN
    if (np.isinf(got) & np.isfinite(expected)).any():
        return Why.INFINITY
    if isinstance(tolerance, Bound):
        return Why.TOO_LARGE if tolerance.upper else Why.TOO_SMALL
    if is_transposed(got, expected, tolerance):
        return Why.TRANSPOSED
    # With a wide tolerance, any factor turns zero into a match.
    if got.any() and not truths:
        if right(-got):
            return Why.SIGN
        if right(got / 100):
            return Why.PERCENTAGE
        if right(got * 100):
            return Why.FRACTION
    if (expected.real % 1 > 0).any():
        if _is_rounded(got, expected):
            return Why.ROUNDED
        if accepts(_NEARLY, got, expected).all():
            return Why.NEARLY
    # Two wrong labels that cancel out are not a matter of order.
    distinct = got.ndim == 1 and 2 * len(np.unique(expected)) > len(expected)
    if distinct and accepts(tolerance, np.sort(got), np.sort(expected)).all():
        return Why.REORDERED
    return Why.WRONG_VALUES if got.size > 1 else Why.WRONG_VALUE


def _is_rounded(got: Array, expected: Array) -> bool:
    # A 0 or a 1 for a fraction is more often a wrong answer than a rounded one.
    if np.isin(got, (0, 1)).all():
        return False
    fewest = 0 if np.abs(expected).max() >= 10 else 1
    return any(accepts(_EXACTLY, got, expected.round(n)).all() for n in range(fewest, 7))


def in_text(got: str, expected: str) -> Why:
    if not got.strip() and expected.strip():
        return Why.EMPTY_TEXT
    if got.casefold().split() == expected.casefold().split():
        return Why.CASE_OR_SPACES
    return Why.WRONG_TEXT
