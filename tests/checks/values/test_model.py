"""The wire format, and bytes that only pretend to be in it."""

import itertools
import json
import os
import pickle
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from checks.judging import judge, observe, run_body, seeded
from courses import REPOSITORY
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from grader import expect
from grader.checks import rules
from grader.checks.compare.dispatch import compare
from grader.checks.observation import Observation
from grader.checks.rules import BrokenCheck
from grader.checks.values import model, views
from grader.checks.values.decode import restore
from grader.checks.values.model import Atom, Formula, Members, Object, Pairs

singles = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(max_size=5)
    | st.binary(max_size=3)
    | st.datetimes()
)
values = st.recursive(
    singles,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.sets(singles, max_size=3)
        | st.dictionaries(singles, inner, max_size=3)
    ),
    max_leaves=8,
)


def nest(value, depth):
    for _ in range(depth):
        value = [value]
    return value


@settings(seeded, max_examples=100)
@given(values)
def test_a_value_survives_the_trip(value):
    data = observe(value).value
    assert restore(model.loads(data)) == value
    # The space keeps the comparison from taking its shortcut for identical bytes.
    assert compare(data + b" ", observe(value, rules=True)) is None


def test_arrays_and_frames_survive_the_trip():
    array = np.array([[np.nan, 1.5], [-np.inf, 0]])
    np.testing.assert_array_equal(restore(model.loads(observe(array).value)), array, strict=True)
    frame = pd.DataFrame({"a": [1, 2], "b": ["x", "y"], "c": [0.5, None], "d": [True, False]})
    for table in (frame.set_index(["b", "a"]), frame.set_index("b")):
        pd.testing.assert_frame_equal(restore(model.loads(observe(table).value)), table)


def test_broken_text_is_still_text():
    assert judge("\ud800", "\ud800") is None
    assert judge("\ud800", "\ud801")


def test_the_bytes_do_not_depend_on_the_process():
    program = """if True:
        from grader import check, expect
        from grader.checks.runner import run_check, take_over
        take_over(lambda check: print(run_check(check, rules=False, seed=0).observations))
        check("Set")(lambda: expect({"a", "b", "c", "d", ("e", 1)}).equal())
    """
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": n}, cwd=REPOSITORY
        )
        for n in "12"
    }
    assert len(outputs) == 1


def endless():
    loop = []
    loop.append(loop)
    return loop


def doubling():
    value = [0]
    for _ in range(40):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    "make",
    [
        itertools.count,
        endless,
        doubling,
        lambda: range(10**18),
        lambda: nest(1, model.MAX_DEPTH + 1),
        lambda: np.broadcast_to(0.0, (10**6, 10**6)),
        lambda: np.empty((10**9, 0)),
        lambda: ["x" * 10**6] * 10**5,
    ],
)
def test_a_value_past_a_limit_fails_its_check(make):
    assert "far larger" in str(judge(make(), [1]).reason)


def test_a_reference_past_a_limit_is_the_instructors_fault():
    with pytest.raises(BrokenCheck, match="too large"):
        observe(np.zeros(model.MAX_NUMBERS + 1), rules=True)


def test_values_at_the_limits_are_compared():
    full = np.arange(model.MAX_NUMBERS)
    assert judge(full * 1.0, full) is None
    assert judge(nest(1.0, model.MAX_DEPTH), nest(1, model.MAX_DEPTH)) is None
    assert "sign" in str(judge(nest(-1, model.MAX_DEPTH), nest(1, model.MAX_DEPTH)).reason)


def test_one_check_cannot_send_without_end():
    def body():
        while True:
            expect(1).equal()

    assert isinstance(run_body(body, rules=False).error, BrokenCheck)
    large = np.zeros(model.MAX_NUMBERS)
    done = run_body(lambda: [expect(large).equal() for _ in range(4)], rules=False)
    assert sum(len(each.value) for each in done.observations) < 2.1 * model.MAX_BYTES


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xff",
        b'"\xff"',
        b'"\\ud800"',
        b"NaN",
        b"1e999",
        b"9" * 400,
        b"9" * 100_000,
        b'{"a": 1}',
        pickle.dumps([1]),
        b'["items","list",[' * 100_000,
        b'["items","list",[' * 60 + b"]]" * 60,
        b'["items","list",[],' + b"[" * 100_000 + b"]" * 100_001,
        b'["numbers","O",[1],"AAAAAAAAAAA="]',
        b'["numbers","<f8",[2],"AAAAAAAAAAA="]',
        b'["numbers","<f8",[-1,-1],"AAAAAAAAAAA="]',
        b'["numbers","<f8",[1000000,0],""]',
        b'["numbers","<f8",[0,1000000,1000000,1000000,1000000],""]',
        b'["dict",[1],[]]',
        b'["table","series",[],[],[],["items","list",[]]]',
        b" " * model.MAX_BYTES + b"1",
    ],
    ids=lambda data: repr(data[:30]),
)
def test_bytes_that_are_not_plain_data_are_refused(data):
    with pytest.raises(model.Malformed):
        model.loads(data)
    assert "could not be read" in str(compare(data, observe(2, rules=True)).reason)


def test_keys_that_collide_do_not_stall_the_reader():
    keys = [n * (2**61 - 1) for n in range(30_000)]
    data = json.dumps(["dict", keys, keys]).encode()
    assert "keys" in str(compare(data, observe({1: 1}, rules=True)).reason)


def references():
    axes = Figure().subplots()
    axes.plot([1, 2, 3], [3, 1, 2])
    axes.imshow([[1, 2]])
    grouped, boxes, cells = Figure().subplots(3)
    pd.DataFrame({"a": [1, 2], "b": [3, 4]}, index=["p", "q"]).plot.bar(ax=grouped)
    boxes.boxplot([[1, 2, 3, 4, 20], [2, 3]], tick_labels=["4", "x"])
    cells.imshow([[1, 2], [3, 4]])
    cells.set(xticks=[0, 1], xticklabels=["a", "b"], yticks=[0, 1], yticklabels=["c", "d"])
    table = pd.DataFrame({"a": [1.5, 2], "b": ["x", None]}, index=["p", "q"])
    mixed = {"a": [1, 2.5, None], (1, 2): {3, "x"}, "c": np.array([[1j, 2]]), "d": b"x"}
    cases = [
        (0.5, "at_most", {}),
        (mixed, "equal", {}),
        (np.eye(2), "close", {}),
        (np.array([True, False]), "close", {}),
        (table["a"], "close", {}),
        ([0, 1], "same_partition", {}),
        ([[1, 2], [3, 4]], "same_rows", {}),
        (table, "same_rows", {}),
        (table, "frame", {"row_order": False}),
        (axes, "plot", {"colours": True}),
        (axes, "plot", {"style": True}),
        (grouped, "plot", {"colours": True, "style": True}),
        (boxes, "plot", {"labels": False}),
        (cells, "plot", {}),
        ([1, (2.0, "x")], "equal", {"types": True}),
        (lambda: 1 / 0, "raises", {"error": ArithmeticError, "saying": "zero"}),
    ]
    point = Object(["x"], [1], "Point", False, Pairs(["y"], [Atom("cycle", "0")]))
    samples = views.pack(np.arange(model.SAMPLES) + 0j), views.pack(np.ones(model.SAMPLES, bool))
    formulas = [Formula("x", relation, *samples) for relation in ("", "<")]
    no_loop = rules.Written("__main__", ("f",), ("loop",), False)
    made = [point, *formulas, Members([point, *formulas])]
    return [
        *(observe(value, rule, rules=True, **options) for value, rule, options in cases),
        *(Observation(model.dumps(value), rules.dumps("", rules.Equal())) for value in made),
        Observation(b'["dict",["loop"],["f"]]', rules.dumps("", no_loop)),
    ]


def places(tree):
    for position, part in enumerate(tree):
        yield tree, position
        if isinstance(part, list):
            yield from places(part)


def fuzz(rounds, seed):
    """Graft parts of real values onto each other. Returns how many results were still readable."""
    rng, known, readable = random.Random(seed), references(), 0
    odd = [None, True, 0, -1, 2**63, 10**300, 1e308, "", "?", "<c16", "set", "series", [], [0]]
    odd += [json.loads(observe(each).value) for each in ([], np.nan, 1j, np.empty((2, 0)), len)]
    odd += [json.loads(observe(each).value) for each in (pd.DataFrame(index=[0, 1]), [np.inf, 1j])]
    donors = odd + [tree[n] for each in known for tree, n in places([json.loads(each.value)])]
    for _ in range(rounds):
        reference = rng.choice(known)
        root = [json.loads(reference.value)]
        for tree, position in rng.choices(list(places(root)), k=rng.randint(1, 2)):
            tree[position] = json.loads(json.dumps(rng.choice(rng.choice([odd, donors]))))
        data = bytearray(json.dumps(root[0]).encode())
        if rng.random() < 0.2:
            data[rng.randrange(len(data))] = rng.randrange(256)
        for judged_by in (reference, rng.choice(known)):
            mismatch = compare(bytes(data), judged_by)
            assert mismatch is None or (mismatch.fingerprint and len(mismatch.detail) < 3000)
        readable += mismatch is None or "could not be read" not in str(mismatch.reason)
    return readable


@pytest.mark.filterwarnings("error")
def test_damaged_values_never_crash_the_comparison():
    assert fuzz(rounds=7000, seed=0) > 1000
