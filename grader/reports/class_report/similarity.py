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
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

RUN = 10
MOST_SHARERS = 100
SMALL_CIRCLE = 4
"""So many may share a rare run even in a small class, unless they are most of it."""
LEAST_EVIDENCE = 20
"""About three lines that only the pair wrote. A run counts less the more students have it."""
CHANCE = 1e-4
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
        self.given = {run for code in given for run, _, _ in _runs(code)}
        self.ids: list[str] = []
        self.outside: set[int] = set()
        self.runs: list[Runs] = []
        self.pieces: list[NDArray[np.uint16]] = []
        """For each of a student's runs, the function or stretch of script that it is in."""

    def add(self, student: str, code: str, *, is_outside: bool = False) -> None:
        """Two pieces of code from outside the class are never a pair."""
        if is_outside:
            self.outside.add(len(self.ids))
        own = {run: piece for run, piece, _ in _runs(code) if run not in self.given}
        self.ids.append(student)
        self.runs.append(np.fromiter(own, np.uint32))
        self.pieces.append(np.fromiter(own.values(), np.uint16))

    def pairs(self, most: int) -> tuple[list[Pair], int]:
        """The `most` alike of the pairs worth a look, and how many there are in all."""
        size = len(self.ids)
        limit = max(2, min(SMALL_CIRCLE, (size + 1) // 2), min(round(size / 4), MOST_SHARERS))
        # Or each further copy of one piece of work would make it look more usual.
        copies: dict[bytes, list[Runs]] = {}
        for own in self.runs:
            copies.setdefault(np.sort(own).tobytes(), []).append(own)
        counted = [
            own for same in copies.values() for own in (same[:2] if len(same) <= limit else same)
        ]
        known, counts = np.unique(_joined(counted), return_counts=True)

        def writers(runs: Runs) -> NDArray[np.intp]:
            return counts[np.searchsorted(known, runs)]

        rare = [own[writers(own) <= limit] for own in self.runs]
        closest = list(_closest(rare))
        usual = median([max(shared.values(), default=0) for shared in closest] or [0])
        found = {}
        for one, others in enumerate(closest):
            for other, count in others.items():
                if self.outside >= {one, other}:
                    continue
                sizes = len(rare[one]), len(rare[other])
                mostly = count >= max(RUN, 0.8 * min(sizes))
                # One long answer copied into otherwise honest work is a small share of it.
                if mostly or count >= max(2 * LEAST_EVIDENCE, 3 * usual):
                    evidence = np.sum(1 / (writers(np.intersect1d(rare[one], rare[other])) - 1))
                    if evidence >= LEAST_EVIDENCE or (
                        mostly and self._expected_by_chance(one, other, writers) < CHANCE
                    ):
                        found[min(one, other), max(one, other)] = 2 * count / sum(sizes), count
        # Much code largely shared is stronger evidence than a little shared wholly.
        best = sorted(found, key=lambda pair: -math.prod(found[pair]))[:most]
        pairs = [
            Pair(self.ids[a], self.ids[b], found[a, b][0], frozenset(rare[a]) & frozenset(rare[b]))
            for a, b in best
        ]
        return pairs, len(found)

    def _expected_by_chance(
        self, one: int, other: int, writers: Callable[[Runs], NDArray[np.intp]]
    ) -> float:
        """How many pairs of the class would agree so, if all chose each function by chance."""
        students = len(self.ids)
        shared = np.isin(self.runs[one], self.runs[other])
        pieces, counts = self.pieces[one][shared], writers(self.runs[one][shared])
        chances = (float(counts[pieces == piece].min()) / students for piece in np.unique(pieces))
        return math.comb(students, 2) * math.prod(chances)


def lines_with(code: str, runs: frozenset[int]) -> set[int]:
    return {line for run, _, lines in _runs(code) if run in runs for line in lines}


def line_forms(code: str) -> dict[int, tuple[int, ...]]:
    """The tokens of each line that has any, blind to names."""
    forms: dict[int, list[int]] = {}
    for token, line in (each for piece in _pieces(code) for each in piece):
        forms.setdefault(line, []).append(token)
    return {line: tuple(tokens) for line, tokens in forms.items()}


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


def _runs(code: str) -> Iterator[tuple[int, int, list[int]]]:
    """Each run of tokens, with the number of its piece and the lines that it lies on."""
    for number, piece in enumerate(_pieces(code)):
        tokens, lines = [token for token, _ in piece], [line for _, line in piece]
        for start in range(len(tokens) - RUN + 1):
            run = hash(tuple(tokens[start : start + RUN])) & 0xFFFFFFFF
            yield run, number, lines[start : start + RUN]


def _pieces(code: str) -> list[list[tuple[int, int]]]:
    """Tokens and their lines, with each top-level function or class apart.

    Otherwise, which common answer happens to follow which would look like rare code.
    """
    pieces: list[list[tuple[int, int]]] = [[]]
    line, position, in_definition = 1, 0, False
    for match in TOKEN.finditer(code, 0, LONGEST_CODE):
        kind, text = match.lastgroup, match[0]
        if kind in (None, "block"):
            continue
        if kind == "text" or (kind == "name" and text not in KEPT_NAMES):
            text = f"<{kind}>"
        line += code.count("\n", position, match.start())
        position = match.start()
        if not position or code[position - 1] == "\n":
            was_in_definition, in_definition = in_definition, text in ("def", "class")
            if was_in_definition or in_definition:
                pieces.append([])
        pieces[-1].append((zlib.crc32(text.encode(errors="replace")), line))
    return pieces
