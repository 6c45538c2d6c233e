"""Put alike answers one after another, by TF-IDF on character n-grams. It sets no mark."""

from collections.abc import Sequence
from functools import lru_cache

NEAR_IDENTICAL = 0.9
LONGEST = 3000
MOST_COMPARED = 2500
"""Texts at a time, since each is compared with each."""


@lru_cache(maxsize=32)
def in_order(texts: tuple[str, ...]) -> list[list[str]]:
    """Distinct texts, in runs of near-identical ones. Each run follows one that is like it."""
    blocks = (texts[start : start + MOST_COMPARED] for start in range(0, len(texts), MOST_COMPARED))
    return [run for block in blocks for run in _chain(block)]


def _chain(texts: Sequence[str]) -> list[list[str]]:
    if len(texts) < 2:
        return [list(texts)]
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), dtype=np.float32)
    vectors = vectorizer.fit_transform(text[:LONGEST] for text in texts)
    alike = (vectors @ vectors.T).toarray()
    is_left, runs = np.ones(len(texts), bool), []
    nearness = alike.sum(axis=1)  # The most typical answer comes first.
    while is_left.any():
        leader = int(np.where(is_left, nearness, -1).argmax())
        is_left[leader] = False
        nearness = alike[leader]
        twins = np.flatnonzero(is_left & (nearness >= NEAR_IDENTICAL))
        is_left[twins] = False
        runs.append([texts[n] for n in (leader, *twins[np.argsort(-nearness[twins])])])
    return runs
