"""Pairs of submissions that share unusual code, found in time proportional to the class.

Code is cut into overlapping runs of tokens, blind to names, comments and layout. Only students who
share a rare run are ever compared, and a run is rare only up to a fixed number of students.
"""

import builtins
import keyword
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

RUN = 10
MOST_SHARERS = 30
FEWEST_SHARED = 25
"""Runs in common below which a likeness may be chance: about four lines of code."""
LONGEST_CODE = 200_000
KEPT_NAMES = {*keyword.kwlist, *dir(builtins)}
TOKEN = re.compile(
    r"""\#.*
    | (?P<block>[rRbBfFuU]{0,2}(?:"{3}[\s\S]*?(?:"{3}|\Z)|'{3}[\s\S]*?(?:'{3}|\Z)))
    | (?P<text>[rRbBfFuU]{0,2}(?:"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?))
    | (?P<number>\.?\d[\w.]*) | (?P<attribute>\.\s*\w+) | (?P<name>\w+) | (?P<sign>[^\s(),;\\])""",
    re.VERBOSE,
)
Runs = NDArray[np.uint32]


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    share: float
    """How much of their unusual code they have in common."""
    runs: frozenset[int]


class Similarity:
    def __init__(self, given: Iterable[str]) -> None:
        self.given = {run for code in given for run, _ in _runs(code)}
        self.students: dict[str, Runs] = {}

    def add(self, student: str, code: str) -> None:
        own = {run for run, _ in _runs(code)} - self.given
        self.students[student] = np.fromiter(own, np.uint32, len(own))

    def pairs(self, most: int) -> tuple[list[Pair], int]:
        """The `most` alike of the pairs worth a look, and how many there are in all."""
        ids, rare = list(self.students), self._rare_runs()
        closest = list(_closest(rare))
        usual = median([max(shared.values(), default=0) for shared in closest] or [0])
        found = {}
        for one, others in enumerate(closest):
            for other, shared in others.items():
                sizes = len(rare[one]), len(rare[other])
                mostly = shared >= max(FEWEST_SHARED, 0.8 * min(sizes))
                # One long answer copied into otherwise honest work is a small share of it.
                if mostly or shared >= max(2 * FEWEST_SHARED, 3 * usual):
                    found[min(one, other), max(one, other)] = 2 * shared / sum(sizes), shared
        # Much code largely shared is stronger evidence than a little shared wholly.
        best = sorted(found, key=lambda pair: -math.prod(found[pair]))[:most]
        return [
            Pair(
                ids[a], ids[b], found[a, b][0], frozenset(np.intersect1d(rare[a], rare[b]).tolist())
            )
            for a, b in best
        ], len(found)

    def _rare_runs(self) -> list[Runs]:
        everyone = list(self.students.values())
        runs, counts = np.unique(_joined(everyone), return_counts=True)
        limit = max(2, min(round(len(everyone) / 4), MOST_SHARERS))
        return [own[counts[np.searchsorted(runs, own)] <= limit] for own in everyone]


def lines_with(code: str, runs: frozenset[int]) -> set[int]:
    return {line for run, lines in _runs(code) if run in runs for line in lines}


def _closest(rare: list[Runs]) -> Iterator[dict[int, int]]:
    """For each student, those who share most runs with them, and how many."""
    runs = _joined(rare)
    order = np.argsort(runs)
    runs = runs[order]
    owners = np.repeat(np.arange(len(rare), dtype=np.int32), [len(own) for own in rare])[order]
    for student, own in enumerate(rare):
        shared: Counter[int] = Counter()
        starts, ends = (np.searchsorted(runs, own, side).tolist() for side in ("left", "right"))
        for start, end in zip(starts, ends, strict=True):
            if end - start > 1:
                shared.update(owners[start:end].tolist())
        del shared[student]
        yield dict(shared.most_common(5))


def _joined(arrays: list[Runs]) -> Runs:
    return np.concatenate([np.empty(0, np.uint32), *arrays])


def _runs(code: str) -> Iterator[tuple[int, list[int]]]:
    """Each run of tokens, and the lines that it lies on."""
    tokens, lines = [], []
    line, position = 1, 0
    for match in TOKEN.finditer(code, 0, LONGEST_CODE):
        kind, text = match.lastgroup, match[0]
        if kind in (None, "block"):
            continue
        if kind == "text" or (kind == "name" and text not in KEPT_NAMES):
            text = f"<{kind}>"
        line += code.count("\n", position, match.start())
        position = match.start()
        tokens.append(zlib.crc32(text.encode(errors="replace")))
        lines.append(line)
    for start in range(len(tokens) - RUN + 1):
        yield hash(tuple(tokens[start : start + RUN])) & 0xFFFFFFFF, lines[start : start + RUN]
