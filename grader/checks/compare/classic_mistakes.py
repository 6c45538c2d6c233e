"""Name the classic ways of being wrong, in sentences that give no value away."""

import numpy as np

from grader.checks.compare.tolerance import accepts
from grader.checks.rules import Bound, Close, Tolerance
from grader.checks.values.model import Array

TRANSPOSED = "Rows and columns are swapped: this is the transpose of the expected result."
REORDERED = "The values are right, but in another order."
WRONG_VALUE = "The value is not the expected one."

_NEARLY = Close(rel=0.01, abs=1e-9)
_EXACTLY = Close(rel=1e-9, abs=0)


def in_shape(got: tuple[int, ...], expected: tuple[int, ...]) -> str:
    if not expected:
        if all(size == 1 for size in got):
            return "The number is inside a list or an array, but should stand alone."
        return "The value is a whole sequence, but should be a single number."
    if not got:
        return "The value is a single number, but should be a sequence. Is an axis= missing?"
    if 0 in got and 0 not in expected:
        return "The value is empty."
    if len(got) != len(expected):
        if [n for n in got if n != 1] == [n for n in expected if n != 1] and len(expected) == 1:
            return "The values are in a column or a nested list, but should be flat. Try .ravel()."
        return f"The value has too {'many' if len(got) > len(expected) else 'few'} dimensions."
    if len(got) == 2 and got == expected[::-1]:
        return "The numbers of rows and columns are swapped."
    axis = next(axis for axis, size in enumerate(got) if size != expected[axis])
    noun = ("rows", "columns")[axis] if len(got) == 2 else "items"
    return f"There are too {'many' if got[axis] > expected[axis] else 'few'} {noun}."


def is_transposed(got: Array, expected: Array, tolerance: Tolerance) -> bool:
    fits = got.ndim == 2 and got.T.shape == expected.shape and not isinstance(tolerance, Bound)
    return fits and bool(accepts(tolerance, got.T, expected).all())


def in_numbers(got: Array, expected: Array, tolerance: Tolerance) -> str:
    """Why two arrays of one shape differ."""
    truths = expected.dtype == bool
    got, expected = got + 0.0, expected + 0.0

    def right(mended: Array) -> bool:
        return bool(accepts(tolerance, mended, expected).all())

    if (np.isnan(got) & ~np.isnan(expected)).any():
        return "The result has NaN (not a number) in it. Look for 0/0 or for missing values."
    if (np.isinf(got) & np.isfinite(expected)).any():
        return "The result has an infinity in it. Look for a division by zero, log(0) or overflow."
    if isinstance(tolerance, Bound):
        return f"The value is too {'large' if tolerance.upper else 'small'}."
    if is_transposed(got, expected, tolerance):
        return TRANSPOSED
    # With a wide tolerance, any factor turns zero into a match.
    if got.any() and not truths:
        if right(-got):
            return "The sign is flipped."
        if right(got / 100):
            return "The result is 100 times too large. Give a fraction, not a percentage."
        if right(got * 100):
            return "The result is 100 times too small. Give a percentage, not a fraction."
    if (expected.real % 1 > 0).any():
        if _is_rounded(got, expected):
            return "The result is rounded. Keep all digits, and round only when printing."
        if accepts(_NEARLY, got, expected).all():
            return "The result is close, but not close enough. Did you round along the way?"
    # Two wrong labels that cancel out are not a matter of order.
    distinct = got.ndim == 1 and 2 * len(np.unique(expected)) > len(expected)
    if distinct and accepts(tolerance, np.sort(got), np.sort(expected)).all():
        return REORDERED
    return "Some values are not the expected ones." if got.size > 1 else WRONG_VALUE


def _is_rounded(got: Array, expected: Array) -> bool:
    # A 0 or a 1 for a fraction is more often a wrong answer than a rounded one.
    if np.isin(got, (0, 1)).all():
        return False
    fewest = 0 if np.abs(expected).max() >= 10 else 1
    return any(accepts(_EXACTLY, got, expected.round(n)).all() for n in range(fewest, 7))


def in_text(got: str, expected: str) -> str:
    if not got.strip() and expected.strip():
        return "The text is empty."
    if got.casefold().split() == expected.casefold().split():
        return "The text differs only in capital letters or in spaces."
    return "The text is not the expected one."
