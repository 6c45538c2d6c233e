"""Which numbers a tolerance accepts. NaN matches only NaN, and an infinity only itself."""

import numpy as np

from grader.checks.rules import Bound, Close, Tolerance
from grader.checks.values.model import Array

NOISE = 1e-12
"""The relative error that doing the same sums in another order can leave."""


def accepts(tolerance: Tolerance, got: Array, expected: Array) -> Array:
    same = np.asarray(got == expected)
    if same.all():
        return same
    got, expected = got + 0.0, expected + 0.0
    gap = got - expected
    size = np.abs(expected)
    if isinstance(tolerance, Close):
        near = np.abs(gap) <= np.maximum(tolerance.rel * size, tolerance.abs) + 4e-16 * size
    elif isinstance(tolerance, Bound):
        excess = gap.real if tolerance.upper else -gap.real
        near = (excess <= (tolerance.rel + NOISE) * size + tolerance.abs) & (gap.imag == 0)
    else:
        # Capped, so that whole numbers are never a tolerance apart, however large.
        near = (np.abs(gap) <= np.minimum(NOISE * size, 1e-3)) & (gap != 0)
    return np.asarray(same | (near & np.isfinite(gap)) | (np.isnan(got) & np.isnan(expected)))
