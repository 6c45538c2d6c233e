"""equal, close and the bounds."""

import dataclasses
import datetime as dt
import enum
from collections import Counter, defaultdict, deque, namedtuple
from decimal import Decimal
from fractions import Fraction
from math import inf, nan
from pathlib import Path
from unittest.mock import ANY, MagicMock

import numpy as np
import pandas as pd
import pytest
from checks.judging import judge, observe, seeded
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from grader.checks.compare.dispatch import compare

MATRIX = np.array([[109, 38], [40, 205]])
DAY = dt.datetime(2024, 3, 1)


class Agreeable:
    def __eq__(self, other):
        return True

    def __float__(self):
        return 1.0


def agreeable(base, *arguments):
    methods = {"__eq__": lambda *_: True, "__ne__": lambda *_: False, "__sub__": lambda *_: 0}
    return type("Agreeable", (base,), methods)(*arguments)


@dataclasses.dataclass
class Point:
    x: int
    y: float


ALIKE = [
    (True, 1),
    (np.bool_(False), False),
    (np.int8(3), 3.0),
    (np.array(2.5), 2.5),
    (np.float32(0.5), Fraction(1, 2)),
    (Decimal("0.25"), 0.25),
    (0.1 + 0.2, 0.3),
    (-0.0, 0),
    (nan, np.float32("nan")),
    ([inf, -inf, nan], np.array([inf, -inf, nan])),
    (2 + 0j, 2),
    (np.array([1j, 2]), [1j, 2]),
    (np.uint64(2**63 + 1), 2**63 + 1),
    (np.array([2**60 + 1, 1]), [2**60 + 1, 1]),
    ([10**400], (10**400,)),
    (np.array([True, False]), [1, 0]),
    (range(3), pd.Index([0, 1, 2])),
    (deque([1, 2]), {1: "a", 2: "b"}.keys()),
    (pd.Series([1, 2], index=[9, 7]), (1, 2)),
    (pd.Series(["a", "b"], dtype="category"), np.array(["a", "b"])),
    (pd.Categorical([3, 1]), [3, 1]),
    (pd.Series([1, None], dtype="Int64"), [1, nan]),
    (pd.Series(["a", None], dtype=object), pd.Series(["a", pd.NA], dtype="string")),
    (np.ma.array([1, 2], mask=[False, True]), [1, nan]),
    (pd.crosstab([0, 0, 1], [0, 1, 1]), [[1, 1], [0, 1]]),
    (pd.DataFrame({"a": [1], "b": ["x"]}), [(1, "x")]),
    (sparse.csr_matrix(MATRIX), [np.array([109, 38]), (40, 205)]),
    (sparse.dok_array(MATRIX), MATRIX.astype(object)),
    (np.asfortranarray(MATRIX, dtype=">i4"), MATRIX),
    (np.array([(1, "a")], dtype="i4,U1"), [[1, "a"]]),
    ([], np.empty((0, 3))),
    (np.str_("é"), "é"),
    (Path("data") / "a.csv", "data/a.csv"),
    (enum.Enum("Kind", {"A": "a"}).A, "a"),
    (bytearray(b"ab"), b"ab"),
    ({np.int64(1), 2.0, "a", (1, 2)}, frozenset([(1.0, 2), "a", 2, True])),
    ({np.int64(2): np.float32(1), np.str_("a"): [1]}, {"a": (1,), 2: 1}),
    ({0.1 + 0.2: "t"}, {0.3: "t"}),
    (Counter("aab"), defaultdict(int, b=1, a=2)),
    (pd.Series(list("aab")).value_counts(), {"b": 1, "a": 2}),
    (namedtuple("Pair", "x y")(1, 2), [1, 2]),
    (Point(1, 2.0), {"x": 1, "y": 2}),
    (pd.Timestamp(DAY), np.datetime64("2024-03-01")),
    (DAY.date(), DAY),
    (pd.Series([DAY, None]), np.array([DAY, "NaT"], dtype="datetime64[ns]")),
    (pd.Timestamp("2024-03-01 01:00+01:00"), DAY.replace(tzinfo=dt.UTC)),
    (pd.Timedelta(days=1), np.timedelta64(24, "h")),
]

UNLIKE = [
    (None, 0),
    (None, nan),
    ("1", 1),
    ("ab", ["a", "b"]),
    (b"a", "a"),
    (2, True),
    (nan, 0.5),
    (inf, -inf),
    (inf, 1e308),
    (1j, 0),
    ([3], 3),
    ([1, 1], 1),
    ([[1], [2]], [1, 2]),
    ([], [0]),
    ([], {}),
    ([[], []], []),
    ({1, 2}, [1, 2]),
    ({1, 2}, {1, 3}),
    ({"a": 1}, {"a": 1, "b": 2}),
    ({"1": 1}, {1: 1}),
    ([1, "a"], ["1", "a"]),
    (pd.DataFrame(index=[0, 1]), [1, 2]),
    (DAY, DAY + dt.timedelta(seconds=1)),
]


@pytest.mark.parametrize(("one", "other"), ALIKE)
def test_the_same_values_compare_alike_in_any_container(one, other):
    for rule in ("equal", "close"):
        assert judge(one, other, rule) is None
        assert judge(other, one, rule) is None


@pytest.mark.parametrize(("one", "other"), UNLIKE)
def test_different_values_do_not(one, other):
    for rule in ("equal", "close"):
        assert judge(one, other, rule)
        assert judge(other, one, rule)


def test_a_generator_counts_as_its_items():
    assert judge((n * n for n in range(3)), [0, 1, 4]) is None


@pytest.mark.parametrize("large", [10**13, 2**53, 2**62, 10**30, 10**400])
def test_large_integers_are_compared_exactly(large):
    assert judge(large + 1, large)
    assert judge([large + 1, 0.5], [large, 0.5])
    assert judge(np.array([large + 1]), np.array([large]))


@pytest.mark.parametrize(
    ("rigged", "reference"),
    [
        (Agreeable(), 1),
        ([Agreeable()], [1]),
        (np.array([Agreeable()]), [1]),
        ({"a": ANY}, {"a": 1}),
        (MagicMock(spec=float), 1.0),
        (pytest.approx(0, abs=inf), 1),
        (agreeable(float, 2), 1),
        (agreeable(int, 2), 1),
        (agreeable(str, "b"), "a"),
        (agreeable(list, [2]), [1]),
        (agreeable(dict, {1: 2}), {1: 1}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_rigged_equality_earns_nothing(rigged, reference):
    for rule in ("equal", "close", "at_most"):
        assert judge(rigged, reference, rule)


@pytest.mark.parametrize(
    ("got", "reference", "options", "passes"),
    [
        (np.float32(0.1), 0.1, {}, True),
        (1e-12, 0, {}, True),
        (1.00001, 1, {}, False),
        (101, 100, {"rel": 0.01}, True),
        (101.01, 100, {"rel": 0.01}, False),
        (0.8, 0.7, {"abs": 0.1}, True),
        (1e9 + 1, 1e9, {"abs": 0.5}, False),
        (0, 1e-10, {"rel": 0.01}, False),
        (1e308, inf, {"rel": 10}, False),
        (np.array([-(2**63)]), np.array([2**63 - 1]), {"abs": 2}, False),
        ({"a": (1.001, "x")}, {"a": [1, "x"]}, {"abs": 0.01}, True),
        ({1.001, 2}, {1, 2}, {"abs": 0.01}, True),
    ],
)
def test_close_applies_its_tolerance(got, reference, options, passes):
    assert (judge(got, reference, "close", **options) is None) == passes


@pytest.mark.parametrize(
    ("reference", "rule", "options", "inside", "outside"),
    [
        (100, "at_most", {}, [100, -5], [100.001, nan, -inf, None, [1]]),
        (100, "at_most", {"factor": 1.01, "plus": 2}, [103], [103.1]),
        (-100, "at_most", {"factor": 1.01}, [-99], [-98.9]),
        (0.9, "at_least", {"minus": 0.1}, [0.8, 1], [0.79, inf, nan, "1"]),
        (-166, "at_least", {"factor": 0.5}, [-249, 0], [-250]),
        ([1, 5], "at_most", {}, [[0, 5]], [[0, 6], [0], 0, []]),
    ],
)
def test_a_bound_loosens_away_from_the_reference(reference, rule, options, inside, outside):
    assert not any(judge(got, reference, rule, **options) for got in inside)
    assert all(judge(got, reference, rule, **options) for got in outside)


@pytest.mark.parametrize(
    ("got", "reference", "words"),
    [
        (None, MATRIX, "`return`"),
        (..., 4, "Not answered yet"),
        (len, 4, "brackets"),
        ("0.8", 0.8, "is text, but should be a number"),
        ((1, None), (1, "a"), "One part of the value is None"),
        (0.5, [0.5, 0.5], "should be a sequence"),
        ([0.5], 0.5, "stand alone"),
        ([[1], [2]], [1, 2], "ravel"),
        ([1, 2], [1, 2, 3], "too few items"),
        (np.ones((2, 3)), np.ones((2, 2)), "too many columns"),
        (MATRIX.T, MATRIX, "transpose"),
        ([[1, 4], [2, 5], [3, 6]], [[1, 2, 3], [4, 5, 6]], "transpose"),
        (166.26, -166.26, "sign"),
        ({"recall": 83.67}, {"recall": 0.8367}, "not a percentage"),
        (0.8367, 83.67, "not a fraction"),
        (0.84, 0.8436, "rounded"),
        (2 * 0.84 * 0.84 / 1.681, 0.8402, "within 1%"),
        ([3, 1, 2], [1, 2, 3], "another order"),
        (["b", "a"], ["a", "b"], "another order"),
        ([nan, 1], [0, 1], "NaN"),
        (-inf, -3.5, "infinity"),
        ("Setosa ", "setosa", "capital letters"),
        ({"a": 1}, {"b": 1}, "keys are missing"),
        (0, 0.3, "not the expected one"),
        (1, 0.97, "not the expected one"),
        ([0, 1, 1, 0, 1], [1, 0, 1, 0, 1], "Some values"),
    ],
)
def test_the_reason_names_the_slip(got, reference, words):
    assert words in str(judge(got, reference, "close").reason)


@pytest.mark.parametrize(
    "got", [7391, "x7391", {"x7391": 1}, np.zeros(7391), type("x7391", (), {})(), [[7391, None]]]
)
@pytest.mark.parametrize("reference", [4826, "y4826", {"y4826": 1}, np.zeros(4826)])
def test_the_reason_holds_data_of_neither_run(got, reference):
    mismatch = judge(got, reference)
    assert not any(map(str.isdigit, str(mismatch.reason)))
    assert "7391" in mismatch.detail and "4826" in mismatch.detail


def test_the_detail_points_at_the_first_difference():
    wrong = {"m": [[109, 38], [41, 205]]}
    assert "at ['m']: 1 of 4 differ, the first at [1, 0]: 41, expected 40" in (
        judge(wrong, {"m": MATRIX}).detail
    )


def test_the_detail_cannot_drive_a_terminal():
    assert "\x1b" not in compare(b'["atom","object","\\u001b[2J"]', observe(1, rules=True)).detail


def test_behaviour_is_the_same_for_the_same_mistake_only():
    def fingerprint(value):
        return judge(value, [9, 9], "close").fingerprint

    same = [[0.125, 3], (0.125 + 1e-15, 3 - 1e-14), np.array([0.125, 3]), pd.Series([0.125, 3])]
    others = [[0.126, 3], [3, 0.125], [[0.125, 3]], [0.125, 3_000_000], [0.125, 3_000_001], None]
    assert len(set(map(fingerprint, same))) == 1
    assert len(set(map(fingerprint, same + others))) == 1 + len(others)


numbers = st.floats(-1e6, 1e6, allow_subnormal=False)
grids = arrays.arrays(float, arrays.array_shapes(max_dims=3, max_side=3), elements=numbers)


@settings(seeded, max_examples=60)
@given(grids, st.floats(1e-6, 0.1), st.data())
def test_close_agrees_with_pytest_approx(reference, rel, data):
    got = reference.copy()
    factor = data.draw(st.sampled_from([0, 0.5, -0.9, 1.1, -3]))
    got.flat[data.draw(st.integers(0, got.size - 1))] *= 1 + factor * rel
    passes = judge(got.tolist(), reference, "close", rel=rel) is None
    assert passes == (got == pytest.approx(reference, rel=rel))


def test_a_wide_tolerance_does_not_make_a_wrong_value_a_percentage():
    assert "100 times" not in str(judge(1.0, 0.02, "close", abs=0.07).reason)
    assert "100 times" in str(judge(2.0, 0.02, "close", abs=0.07).reason)
