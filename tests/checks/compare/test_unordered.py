"""same_partition, same_rows and frame."""

from itertools import permutations
from math import nan

import numpy as np
import pandas as pd
import pytest
from checks.judging import judge, seeded
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

LABELS = np.array([0, 0, 1, 1, 2, 2])
TABLE = pd.DataFrame({"size": [3, 1, 2], "sector": ["a", "b", None]}, index=["x", "y", "z"])


@pytest.mark.parametrize(
    "got", [2 - LABELS, LABELS * 1.0 + 1, list("ccaabb"), pd.Series(LABELS, dtype="category")]
)
def test_the_names_of_groups_do_not_matter(got):
    assert judge(got, LABELS, "same_partition") is None


@pytest.mark.parametrize(
    ("got", "words"),
    [
        ([0] * 6, "too few groups"),
        (range(6), "too many groups"),
        ([0, 1, 0, 1, 2, 2], "grouped differently"),
        ([0, 0, 1, 1, nan, nan], "no label"),
        (["a", "a", "b", "b", None, None], "no label"),
        (LABELS[:, None], "flat"),
        ([["a"]] * 6, "holds sequences"),
        ([], "empty"),
        (None, "None"),
    ],
)
def test_other_groupings_fail(got, words):
    assert words in str(judge(got, LABELS, "same_partition").reason)


@settings(seeded, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=20))
def test_agreement_is_the_adjusted_rand_index(pairs):
    got, reference = zip(*pairs, strict=True)
    score = adjusted_rand_score(reference, got)
    for needed in (0.01, 0.41, 1):
        passes = judge(got, reference, "same_partition", agreement=needed) is None
        assert passes == (score >= needed)


def test_the_same_wrong_grouping_is_one_behaviour():
    one, other = (judge(got, LABELS, "same_partition") for got in ([5, 5, 5, 1, 1, 1], "aaabbb"))
    renamed = judge(list("aaabbb"), LABELS, "same_partition")
    assert one.fingerprint == renamed.fingerprint != other.fingerprint


@pytest.mark.parametrize(
    ("got", "reference", "passes"),
    [
        ([[3, 4], [1, 2]], np.array([[1, 2], [3, 4]]), True),
        ([[2, 1], [4, 3]], [[1, 2], [3, 4]], False),
        ([[1, 4], [3, 2]], [[1, 2], [3, 4]], False),
        ([1, 1, 2], [1, 2, 2], False),
        ([[1 - 1e-9, 9], [1, 0]], [[1, 0], [1, 9]], True),
        ([[nan, 1], [0, 2]], [[0, 2], [nan, 1]], True),
        ({("b", 2.0000001), ("a", 1)}, [["a", 1], ["b", 2]], True),
        ([("a", 2), ("b", 1)], [("a", 1), ("b", 2)], False),
        ([[1], [2, 3]], [[2, 3], [1]], True),
        ([[], []], np.empty((2, 0)), True),
        ([], [[], []], False),
        ("ab", ["a", "b"], False),
    ],
)
def test_rows_may_come_in_any_order(got, reference, passes):
    assert (judge(got, reference, "same_rows") is None) == passes


rows = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=4, max_size=4)


@settings(seeded, max_examples=200)
@given(rows, rows)
def test_rows_match_exactly_when_some_order_does(got, reference):
    possible = any(np.abs(np.subtract(order, reference)).max() <= 1 for order in permutations(got))
    assert (judge(got, reference, "same_rows", abs=1) is None) == possible


def test_the_same_wrong_rows_are_one_behaviour():
    wrong = np.array([[0.5, 1], [0.25, 7]])
    found = {judge(got, wrong + 1, "same_rows").fingerprint for got in (wrong, wrong[::-1] + 1e-14)}
    assert len(found) == 1


@pytest.mark.parametrize(
    ("got", "options", "words"),
    [
        (TABLE[["sector", "size"]], {}, ""),
        (TABLE.astype({"size": float, "sector": "category"}).rename_axis("id"), {}, ""),
        (TABLE.assign(size=TABLE["size"] + 0.01), {"abs": 0.1}, ""),
        (TABLE[::-1], {"row_order": False}, ""),
        (TABLE.reset_index(drop=True), {"index": False}, ""),
        (TABLE[["sector", "size"]], {"column_order": True}, "columns are in another order"),
        (TABLE[::-1], {}, "rows are right, but in another order"),
        (TABLE.set_axis(list("zyx")), {"row_order": False}, "in any order"),
        (TABLE.reset_index(drop=True), {}, "row labels"),
        (TABLE.reset_index(), {}, "more columns"),
        (TABLE.rename(columns=str.upper), {}, "named differently"),
        (TABLE.astype({"size": str}), {}, "is text, but should be a number"),
        (TABLE.assign(size=-TABLE["size"]), {}, "sign"),
        (TABLE.dropna(), {}, "too few rows"),
        (TABLE.T, {}, "transpose"),
        (TABLE.to_numpy(), {}, "should be a DataFrame"),
    ],
)
def test_a_frame_is_compared_by_its_labels(got, options, words):
    mismatch = judge(got, TABLE, "frame", **options)
    assert words in str(mismatch.reason) if words else mismatch is None


def test_row_numbers_are_not_labels_but_group_numbers_are():
    kept = pd.DataFrame({"a": [1, 2]}, index=[4, 7])
    assert judge(kept.reset_index(drop=True), kept, "frame") is None
    assert judge(kept.reset_index(drop=True), kept.rename_axis("cluster"), "frame")


def test_a_series_keeps_its_labels_but_not_its_name():
    counts = TABLE.groupby(["sector", "size"]).size()
    assert judge(counts.rename("n"), counts, "frame") is None
    assert judge(counts.swaplevel(), counts, "frame")
