"""Declaring and running a check."""

import random
import subprocess
import sys

import numpy as np
import pytest
from checks.judging import check_cell, judge_cells, run_body, run_cells

from grader import check, expect
from grader.checks import visible_references
from grader.checks.failure_messages import Why, error_name, error_reason
from grader.checks.rules import BrokenCheck


def test_a_check_carries_its_options():
    options = "weight=0, hint='Look.', uses=['f'], forbid='sklearn'"
    [(declared, _)] = run_cells(check_cell("expect(1).equal()", options))
    assert (declared.weight, declared.hint) == (0, "Look.")
    assert (declared.uses, declared.forbid) == (("f",), ("sklearn",))


def test_only_the_solutions_run_records_rules():
    def body():
        expect(1, "count").satisfies(lambda got, reference: got == 1)

    assert run_body(body, rules=False).observations[0].rule == b""
    assert b"count" in run_body(body).observations[0].rule


def test_the_label_leads_the_reason():
    test = check_cell("expect(answer, 'recall').close()")
    assert str(judge_cells("answer = 1", "answer = 2", test).reason).startswith("recall: ")


@pytest.mark.parametrize("error", [ValueError(), SystemExit(), KeyboardInterrupt()])
def test_an_error_is_returned_with_what_was_observed_before_it(error):
    def body():
        expect(1).equal()
        raise error

    done = run_body(body)
    assert (len(done.observations), done.error) == (1, error)


def test_a_value_is_recorded_as_it_was_at_the_time():
    def body():
        value = np.zeros(2)
        expect(value).equal()
        value += 1
        expect(value).equal()

    first, second = run_body(body).observations
    assert first != second


def test_a_check_and_the_notebook_do_not_disturb_each_others_random_numbers():
    def draw():
        return random.random(), np.random.rand()

    def observed(seed):
        return run_body(lambda: expect(draw()).close(), seed=seed).observations

    def drawn_after(step):
        random.seed(5)
        np.random.seed(5)
        step()
        return draw()

    first = observed(1)
    draw()
    assert observed(1) == first != observed(2)
    assert drawn_after(lambda: observed(1)) == drawn_after(lambda: None)


@pytest.mark.parametrize(
    ("statement", "failure"),
    [
        ("assert f(2) == pytest.approx(1.4142, abs=1e-3)", "AssertionError"),
        ("np.testing.assert_allclose(f(4), 2)", "AssertionError"),
        ("with pytest.raises(ValueError): f(-1)", "Failed"),
    ],
)
def test_pytest_and_numpy_testing_work_in_a_check(statement, failure):
    test = check_cell(statement, before="import numpy as np, pytest")
    [(_, right)] = run_cells("from math import sqrt as f", test)
    [(_, wrong)] = run_cells("f = lambda x: x", test)
    assert right.error is None
    assert error_name(wrong.error) == failure
    assert error_reason(failure).kind is not Why.OTHER_ERROR


def test_a_students_own_exception_goes_by_its_built_in_base():
    assert error_name(type("Input7391", (KeyError,), {})()) == "KeyError"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("expect(1)", "has no rule"),
        ("expect(1).equal", "has no rule"),
        ("expect([object()]).equal()", "object cannot be compared"),
        ("expect(1).close(rel=-1)", "rel=-1"),
        ("expect(1).close(abs=float('nan'))", "abs=nan"),
        ("expect(1).at_most(0.9)", "1 or more"),
        ("expect(1).at_least(1.1)", "from 0 to 1"),
        ("expect([1]).frame()", "DataFrame"),
        ("expect([[1]]).same_partition()", "flat"),
        ("expect(1).same_rows()", "sequence"),
        ("expect(1).satisfies(True)", "needs a function"),
        ("check('Inner')(lambda: None)", "cannot contain"),
    ],
)
def test_a_badly_written_check_tells_its_author(body, words):
    [(_, done)] = run_cells(check_cell(body), rules=True)
    assert isinstance(done.error, BrokenCheck)
    assert words in str(done.error)


@pytest.mark.parametrize(
    "declare",
    [
        lambda: check(lambda: None),
        lambda: check("Name", weight=-1),
        lambda: check("Name", uses=[len]),
        lambda: check("Name", forbid=["scikit-learn"]),
        lambda: check("Name")(lambda: (yield)),
        lambda: expect(1),
    ],
)
def test_a_badly_declared_check_is_refused(declare):
    with pytest.raises(BrokenCheck):
        declare()


def test_identity_follows_the_text_of_the_check_alone():
    def identity(cell):
        return run_cells(cell)[0][0].identity

    cell = check_cell("expect([\n    1,\n]).equal()")
    in_source = f"import os\n\n{cell}\n\n### BEGIN HIDDEN TESTS\nx = 1\n### END HIDDEN TESTS"
    assert identity(cell) == identity(in_source) == identity(cell.rstrip().replace("\n", " \n"))
    others = [cell.replace("1,", "2,"), cell.replace("A check", "Other"), cell + "    pass"]
    assert len({identity(cell), *map(identity, others)}) == 4


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[]",
        b'{"format": 2, "checks": {}}',
        b'{"format":1,"checks":{"a":[{"value":[],"rule":1}]}}',
    ],
)
def test_an_unusable_file_of_references_says_what_to_do(data):
    with pytest.raises(visible_references.Unusable, match=visible_references.FILE):
        visible_references.load(data)


def test_importing_stays_light():
    program = """if True:
        import sys, grader
        print({"numpy", "IPython"} & sys.modules.keys())
        import grader.checks.compare.dispatch
        print({"pandas", "matplotlib", "scipy"} & sys.modules.keys())
    """
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"set()"] * 2
