"""Drawn inputs keep to the stated domain, reach its edges, and can be written as code."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from grader import call, expect
from grader.checks.cases.pools import EXAMPLES, Pools
from grader.checks.compare.dispatch import compare
from grader.checks.failure_messages import Reason, Why
from grader.checks.rules import BrokenCheck
from grader.checks.runner import Check, run_check
from grader.checks.verdict import Mismatch, agreed_reason

SCORING = Pools("seed")


def run_cases(body, cases=40, pools=SCORING, rules=True):
    check = Check("A check", 1, "", (), (), body, cases)
    return run_check(check, rules=rules, seed=0, pools=pools)


def drawn(make, cases=40, pools=SCORING):
    values = []
    if error := run_cases(lambda draw: values.append(make(draw)), cases, pools).error:
        raise error
    return values


def test_a_seed_gives_the_same_cases_and_examples_owe_it_nothing():
    def numbers(pools):
        return drawn(lambda draw: draw.rng.rand(), 3, pools)

    assert numbers(SCORING) == numbers(Pools("seed")) != numbers(Pools("other"))
    assert numbers(Pools("seed", examples=True)) == numbers(SCORING) + numbers(EXAMPLES)
    assert set(numbers(SCORING)).isdisjoint(numbers(EXAMPLES))


def test_a_few_cases_try_every_choice():
    assert sorted(drawn(lambda draw: draw.choice("abcde"), 5)) == list("abcde")


def test_points_reach_the_edges_of_their_domain():
    points = drawn(lambda draw: draw.points((1, 9), (1, 3)))
    assert {each.shape[1] for each in points} == {1, 2, 3}
    assert (min(map(len, points)), max(map(len, points))) == (1, 9)
    assert {each.dtype.kind for each in points} == {"i", "f"}
    assert min(abs(each).max() for each in points if each.any()) < 0.1
    assert max(abs(each).max() for each in points) > 1000
    assert any(len(np.unique(each, axis=0)) < len(each) for each in points)


def test_what_is_turned_off_is_never_drawn():
    for each in drawn(lambda draw: draw.points(30, 1, integers=False, scales=False, ties=False)):
        assert each.dtype == float
        assert len(np.unique(each)) == 30
        assert 1 < abs(each).max() < 30


def test_labels_have_gaps_and_each_class_as_often_as_asked():
    labels = drawn(lambda draw: draw.labels((6, 12), (2, 3), least=2))
    counts = [np.unique(each, return_counts=True)[1] for each in labels]
    assert all(2 <= len(each) <= 3 and each.min() >= 2 for each in counts)
    assert min(each.min() for each in labels) == 0
    assert any(each.max() > 5 for each in labels)
    kinds = drawn(lambda draw: draw.labels(5, negative=True, text=True))
    assert any(each.dtype.kind == "U" for each in kinds)
    assert any(each.dtype.kind == "i" and each.min() < 0 for each in kinds)


def test_probabilities_scores_and_texts_keep_to_their_ranges():
    assert all(p.min() > 0 and p.max() < 1 for p in drawn(lambda draw: draw.probabilities(9)))
    assert all(np.allclose(p.sum(1), 1) for p in drawn(lambda draw: draw.probabilities(4, 3)))
    scores = drawn(lambda draw: draw.scores(draw.labels(9, [0, 1]), -1, 1))
    assert all(abs(each).max() <= 1 for each in scores)
    assert any(len(set(each)) < 9 for each in scores)
    texts = drawn(lambda draw: draw.text((0, 6)))
    assert "" in texts
    assert any(each != each.lower() for each in texts)


@pytest.mark.parametrize(
    "make",
    [
        lambda draw: draw.points((0, 3)),
        lambda draw: draw.labels(4, text=True),
        lambda draw: draw.table(gaps=True),
        lambda draw: draw.table(3, 1, 1).astype("category").iloc[:, 0].rename_axis("row"),
        lambda draw: {"a": (draw.text(), np.int64(0)), 2: [np.nan, {draw.integer(0, 9)}]},
    ],
)
def test_a_call_as_code_makes_the_same_argument(make):
    given = []

    def keep(value):
        given.append(value)

    run = run_cases(lambda draw: call(keep, make(draw)), 6, EXAMPLES)
    assert len(run.cases) == len(given) == 12
    for case, value in zip(run.cases, given, strict=True):
        assert repr(eval(case.calls[0][1], {"np": np, "pd": pd, "keep": lambda x: x})) == repr(
            value
        )


def test_the_code_of_a_call_writes_its_file(tmp_path, monkeypatch):
    def read(path):
        return Path(path).read_text()

    run = run_cases(lambda draw: call(read, draw.file("a.txt", "b\tc")), 1, EXAMPLES)
    monkeypatch.chdir(tmp_path)
    exec(run.cases[0].calls[0][1], {"read": read})
    assert read("a.txt") == "b\tc"


@pytest.mark.parametrize(
    ("value", "change"),
    [
        (lambda: [2, 1], list.sort),
        (lambda: {"a": [1]}, lambda value: value["a"].append(2)),
        (lambda: np.array([1.0, np.nan]), lambda value: value.fill(0)),
        (lambda: pd.DataFrame({"a": [1], "b": ["x"]}), lambda value: value.insert(0, "c", 1)),
    ],
)
def test_an_argument_may_be_changed_only_if_the_solution_changes_it(value, change):
    def mismatch(answer, solution):
        (got,) = run_cases(lambda draw: call(answer, value()), 1, rules=False).observations
        return compare(got.value, *run_cases(lambda draw: call(solution, value()), 1).observations)

    assert mismatch(change, len).reason.kind is Why.CHANGED_ARGUMENT
    assert mismatch(len, len) is mismatch(len, change) is mismatch(change, change) is None


def test_an_assumption_draws_again_and_must_be_possible():
    def even(draw):
        draw.assume((number := draw.integer(0, 99)) % 2 == 0)
        return number % 2

    assert drawn(even) == [0] * 40
    with pytest.raises(BrokenCheck, match="refused 100 inputs"):
        drawn(lambda draw: draw.assume(False))
    with pytest.raises(BrokenCheck, match="comes after"):
        drawn(lambda draw: (expect(1).equal(), draw.assume(False)))


def test_a_pattern_is_named_only_if_every_wrong_value_has_it():
    flipped, other = (Mismatch(Reason(why), "", "") for why in (Why.SIGN, Why.WRONG_VALUE))
    assert agreed_reason(flipped, [flipped, None, flipped]).kind is Why.SIGN
    assert agreed_reason(flipped, [flipped, other]).kind is Why.WRONG_VALUE
