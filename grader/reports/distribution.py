"""How a class's scores are spread, for the terminal and for the class report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Distribution:
    out_of: float
    median: float
    counts: list[int]
    """The students in each of equal bands of the points, from the lowest."""


def distribution(scores: Sequence[float], out_of: float, bands: int) -> Distribution:
    shares = (max(0, score) / out_of if out_of else 0 for score in scores)
    # Rounding must not put a score that is on an edge into the band below.
    counts = Counter(min(bands - 1, int(bands * share + 1e-9)) for share in shares)
    return Distribution(out_of, median(scores), [counts[n] for n in range(bands)])
