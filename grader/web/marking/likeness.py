"""Put alike answers one after another, by TF-IDF on character n-grams. It sets no mark."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

NEAR_IDENTICAL = 0.9
LONGEST = 3000
COLUMNS = 2048
MIXER = np.uint64(0x9E3779B97F4A7C15)
MOST_COMPARED = 2500
"""Texts at a time, since each is compared with each."""


@lru_cache(maxsize=32)
def in_order(texts: tuple[str, ...]) -> list[list[str]]:
    """Distinct texts, in runs of near-identical ones. Each run follows one that is like it."""
    blocks = (texts[start : start + MOST_COMPARED] for start in range(0, len(texts), MOST_COMPARED))
    return [run for block in blocks for run in _chain(block)]


def _chain(texts: Sequence[str]) -> list[list[str]]:
    vectors = _vectors(texts)
    alike = vectors @ vectors.T
    is_left, runs = np.ones(len(texts), bool), []
    nearness = alike.sum(axis=1)  # The most typical answer comes first.
    while is_left.any():
        leader = int(np.where(is_left, nearness, -np.inf).argmax())
        is_left[leader] = False
        nearness = alike[leader]
        twins = np.flatnonzero(is_left & (nearness >= NEAR_IDENTICAL))
        is_left[twins] = False
        runs.append([texts[n] for n in (leader, *twins[np.argsort(-nearness[twins])])])
    return runs


def _vectors(texts: Sequence[str]) -> NDArray[np.float32]:
    """Unit vectors. scikit-learn would hold up every marker for seconds, by its import alone."""
    grams, counts = zip(
        *(np.unique(_grams(text), return_counts=True) for text in texts), strict=True
    )
    rows = np.repeat(np.arange(len(texts)), [len(own) for own in grams])
    every = np.concatenate(grams)
    _, which, having = np.unique(every, return_inverse=True, return_counts=True)
    weights = np.concatenate(counts) * (np.log((1 + len(texts)) / (1 + having[which])) + 1)
    # N-grams share columns. With a random sign each, what they add to a cosine cancels out.
    columns, signs = (every >> 40) % COLUMNS, 1 - 2 * (every >> 63).astype(int)
    sums = np.bincount(rows * COLUMNS + columns.astype(int), weights * signs, len(texts) * COLUMNS)
    vectors = sums.reshape(-1, COLUMNS).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return vectors


def _grams(text: str) -> NDArray[np.uint64]:
    """A hash of each run of three and of four characters."""
    data = f" {text[:LONGEST].lower()} ".encode("utf-32-le", "replace")
    codes = np.frombuffer(data, np.uint32).astype(np.uint64)
    threes = ((codes[:-2] * MIXER + codes[1:-1]) * MIXER + codes[2:]) * MIXER
    return np.concatenate([threes, (threes[:-1] + codes[3:]) * MIXER])
