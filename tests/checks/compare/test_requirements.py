import numpy as np
import pandas as pd
import pytest
from checks.judging import check_cell, judge, judge_cells, observe, run_cells

from grader.checks.rules import BrokenCheck

REFUSES = "def f(x):\n    raise ValueError('Negative amount')"


def reason(answer, solution, body):
    mismatch = judge_cells(answer, solution, check_cell(body))
    return str(mismatch.reason) if mismatch else "passes"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("def f(x):\n    raise ValueError('no NEGATIVE numbers')", "passes"),
        ("class Bad(ValueError): ...\ndef f(x):\n    raise Bad('negative')", "passes"),
        ("def f(x):\n    return ValueError('negative')", "should raise ValueError, but"),
        ("def f(x):\n    raise Exception('negative')", "another kind"),
        ("def f(x):\n    raise SystemExit('negative')", "another kind"),
        ("class ValueError(Exception): ...\ndef f(x):\n    raise ValueError('negative')", "kind"),
        ("def f(x):\n    raise ValueError", "message"),
    ],
)
def test_a_call_must_raise_the_given_error(answer, words):
    assert words in reason(answer, REFUSES, "expect(lambda: f(-1)).raises(ValueError, 'negative')")


def test_the_error_may_be_of_the_students_own_class():
    solution = "class Empty(Exception): ...\ndef f():\n    raise Empty"
    body = "expect(f).raises((Empty, IndexError))"
    assert reason("Empty = KeyError\ndef f(): [].pop()", solution, body) == "passes"
    assert "Empty or IndexError" in reason("Empty = KeyError\ndef f(): {}[1]", solution, body)


@pytest.mark.parametrize("answer", ["def f():\n    raise NotImplementedError", ""])
def test_a_missing_answer_is_not_the_expected_error(answer):
    [(_, run)] = run_cells(answer, check_cell("expect(lambda: f()).raises(Exception)"))
    assert isinstance(run.error, NotImplementedError | NameError)


def test_the_solutions_message_is_not_released():
    [(_, run)] = run_cells(
        REFUSES, check_cell("expect(lambda: f(1)).raises(ValueError, 'neg')"), rules=True
    )
    assert b"amount" not in run.observations[0].value


@pytest.mark.parametrize(
    "body",
    [
        "expect(lambda: 1).raises(ValueError)",
        "expect(lambda: f(1)).raises(KeyError)",
        "expect(lambda: f(1)).raises(ValueError, 'positive')",
        "expect(lambda: f(1)).raises('ValueError')",
        "expect(f).raises(TypeError)",
        "expect(3).raises(TypeError)",
    ],
)
def test_a_rule_that_the_solution_does_not_meet_is_refused(body):
    with pytest.raises(BrokenCheck):
        reason("", REFUSES, body)


@pytest.mark.parametrize(
    ("got", "reference", "words"),
    [
        (6 / 2, 6 // 2, "is a float, but should be an int"),
        (1, True, "is an int, but should be True or False"),
        ([1, 2], (1, 2), "is a list, but should be a tuple"),
        ([1, 2.0], [1, 2], "holds a float where an int belongs"),
        ([1, 2], [1, 2.0], "holds an int where a float belongs"),
        ({"a": [1.0]}, {"a": [1]}, "holds a float where an int belongs"),
        ({"a": 1.0, "b": 2}, {"a": 1, "b": 2.0}, "holds a float"),
        (np.array([1.0]), np.array([1]), "holds a float"),
        (pd.Series([1.0]), pd.Series([1]), "holds a float"),
        (range(2), [0, 1], "another type"),
    ],
)
def test_types_count_only_when_asked_for(got, reference, words):
    assert judge(got, reference) is None
    assert words in str(judge(got, reference, types=True).reason)
    assert words in str(judge(got, reference, "close", types=True).reason)


def test_exact_types_allow_numpys_scalars_and_any_order_of_keys():
    got, reference = {"b": np.float64(2), "a": np.int32(1)}, {"a": 1, "b": 2.0}
    assert judge(got, reference, types=True) is None
    assert judge(iter([1]), (n for n in [1]), types=True) is None
    assert "not the expected" in str(judge(4, 3, types=True).reason)
    assert judge(3.0, 3, types=True).fingerprint != judge(np.array(3), 3, types=True).fingerprint


ACCOUNT = """
class Account:
    def __init__(self, owner):
        self.owner, self.balance, self._log = owner, 5, []
"""


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (ACCOUNT.replace("_log", "history") + "        self.rule = len", "passes"),
        (ACCOUNT + "    __slots__ = ('owner', 'balance', '_log')", "passes"),
        (ACCOUNT.replace(".balance", "._b") + "    balance = property(lambda s: s._b)", "passes"),
        (ACCOUNT + "    twin = property(lambda self: Account(''))", "passes"),
        (ACCOUNT + "    broken = property(lambda self: 1 / 0)", "passes"),
        (
            "import dataclasses\n@dataclasses.dataclass\nclass Account:\n"
            "    owner: str\n    balance = property(lambda self: 5.0)",
            "passes",
        ),
        (ACCOUNT.replace("5", "6") + "    def __eq__(self, other): return True", "not the expec"),
        (ACCOUNT.replace("balance", "money"), "fields are missing"),
        (ACCOUNT.replace("Account", "Purse") + "Account = Purse", "another class"),
        ("Account = lambda owner: {'owner': owner, 'balance': 5}", "should be an object"),
    ],
)
def test_an_object_is_compared_by_the_solutions_public_fields(answer, words):
    assert words in reason(answer, ACCOUNT, "expect([Account('a')]).equal()")


def test_objects_match_in_any_order_whatever_they_add():
    body = "expect({Account('a'), Account('b')}).same_rows()"
    assert reason(ACCOUNT.replace("_log", "log"), ACCOUNT, body) == "passes"
    assert "in any order" in reason(ACCOUNT.replace("5", "6"), ACCOUNT, body)


def test_objects_may_refer_to_each_other():
    ring = """
        class Node:
            def __init__(self, value):
                self.value, self.next = value, self
        def ring():
            first, second = Node(1), Node(2)
            first.next, second.next = second, {}
            return first
    """
    body = "expect(ring()).equal()"
    assert reason(ring.format("first"), ring.format("first"), body) == "passes"
    assert reason(ring.format("second"), ring.format("first"), body) != "passes"


def test_an_object_that_shows_nothing_is_refused():
    with pytest.raises(BrokenCheck, match="Box cannot be compared"):
        reason("", "class Box:\n    def __init__(self): self._x = 1", "expect(Box()).equal()")
    with pytest.raises(BrokenCheck, match="cannot be compared"):
        observe(np.random.default_rng(0), rules=True)
