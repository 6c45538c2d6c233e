"""The random choices of one case."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from grader.checks.cases.pools import EXAMPLES_PER_CASE, Pools
from grader.checks.rules import BrokenCheck
from grader.checks.values.model import Array

Item = TypeVar("Item")
Span = int | tuple[int, int]
"""A count, or its least and its greatest value."""

_MOST_IN_TURN = 12
_NOISE = 1e-13
# NumPy promises the same stream in every version only for this older generator.
_STATE = np.random.RandomState(0)


class Unwanted(Exception):
    """The inputs do not meet an assumption of the check, so the case is drawn again."""


class Chance:
    """Counts, choices and numbers. `Draw` builds the ready-made inputs on these."""

    def __init__(self, pools: Pools, name: str, number: int, count: int, attempt: int = 0) -> None:
        is_example = number < 0
        self._key = "example" if is_example else f"scoring {pools.seed}"
        self._key += f" {name}"
        self._position = -1 - number if is_example else number
        self._attempt, self._noise = attempt, pools.noise
        self._turns: Counter[int] = Counter()
        # Examples grow, so that the first to fail is a small one.
        growing = min(1, (self._position + 1) / (0.6 * EXAMPLES_PER_CASE * count)) ** 2
        self._reach = 1 if attempt > 3 else growing if is_example else (1, 0.25, 1)[number % 3]
        self.rng = _STATE
        """A `numpy.random.RandomState` for inputs of your own."""
        self.rng.seed(np.frombuffer(self._hash(self._position, attempt), "<u4"))

    def _hash(self, *parts: int) -> bytes:
        return hashlib.blake2b(f"{self._key} {parts}".encode(), digest_size=16).digest()

    def choice(self, options: Sequence[Item]) -> Item:
        """One of the options. Cases take turns, so that even a few of them try every option."""
        count = len(options)
        if not count:
            raise BrokenCheck("draw.choice() has nothing to choose from.\nGive it some options.")
        if self._attempt or count > _MOST_IN_TURN:
            return options[self.rng.randint(count)]
        self._turns[count] += 1
        lap, place = divmod(self._position, count)
        order = sorted(range(count), key=lambda n: self._hash(count, self._turns[count], lap, n))
        return options[order[place]]

    def count(self, span: Span) -> int:
        """A size within the span. Both of its ends are frequent, and early examples are small."""
        low, high = (span, span) if isinstance(span, int | np.integer) else span
        _require_order(low, high)
        high = low + math.ceil((high - low) * self._reach)
        kind = self.choice(("least", "most", "any", "any", "any", "any"))
        return int({"least": low, "most": high}.get(kind, self.rng.randint(low, high + 1)))

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`. Both ends and zero are frequent."""
        _require_order(low, high)
        if high - low < 4:
            return self.choice(range(low, high + 1))
        anywhere = int(self.rng.randint(low, high + 1, dtype=np.int64))
        return self.choice((low, high, 0 if low < 0 < high else anywhere, *[anywhere] * 3))

    def number(self, low: float, high: float) -> float:
        """A float from `low` to `high`. Both ends and zero are frequent."""
        anywhere = self._uniform(low, high, 1)[0]
        picked = self.choice((low, high, 0 if low < 0 < high else anywhere, *[anywhere] * 3))
        return float(self._noisy(np.array([picked], dtype=float))[0])

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        return [items[position] for position in self.rng.permutation(len(items))]

    def assume(self, condition: object) -> None:
        """Draw the case again unless the condition holds. It may depend only on the inputs."""
        if not condition:
            raise Unwanted

    def _uniform(self, low: float, high: float, shape: Any, digits: int = 3) -> Array:
        """Numbers with so few digits that a student can read them."""
        _require_order(low, high)
        decimals = digits - math.ceil(math.log10(high - low)) if high > low else 15
        rounded: Array = self.rng.uniform(low, high, shape).round(decimals).clip(low, high)
        return rounded + 0.0

    def _noisy(self, values: Array) -> Array:
        return noisy(values, self._noise) if self._noise and values.dtype.kind == "f" else values


def noisy(values: Array, sign: int) -> Array:
    """For a trial of stability, floats as other rounding might have left them.

    Equal numbers stay equal, and those that binary holds exactly stay as they are.
    """
    mixed = np.ascontiguousarray(values, float).view("<u8") * np.uint64(0x9E3779B97F4A7C15)
    shift = ((mixed >> np.uint64(40)) / 2**23 - 1) * sign * _NOISE
    return np.where(values * 1024 % 1 == 0, values, values * (1 + shift))


def _require_order(low: float, high: float) -> None:
    if not low <= high:
        raise BrokenCheck(f"Nothing can be drawn from {low} to {high}.\nPut the least first.")
