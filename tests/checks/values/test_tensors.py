import subprocess
import sys
from dataclasses import replace

import pytest
from checks.judging import check_cell, judge, judge_cells, run_cells
from courses import library

from grader.checks.rules import BrokenCheck
from grader.checks.runner import run_check


@pytest.fixture(autouse=True)
def torch():
    return library("torch")


def test_a_tensor_is_its_numbers(torch):
    weights = torch.tensor([[1.0, 2.0]], requires_grad=True)
    (weights**2).sum().backward()
    doubled = weights * 2
    for value in (doubled, weights.grad, doubled.bfloat16(), doubled.long(), doubled.to_sparse()):
        assert judge(value, [[2, 4]]) is None
    assert judge(doubled.sum(), 6) is None
    assert "transpose" in str(judge(doubled.T, doubled).reason)
    assert "should be a tensor" in str(judge([[2.0, 4.0]], doubled, types=True).reason)
    assert "far larger" in str(judge(torch.zeros(1).expand(10**10), doubled).reason)


def test_the_usual_tolerance_allows_for_single_precision(torch):
    x = torch.linspace(-9, 9, 500)
    one, other = torch.tanh(x), 2 / (1 + torch.exp(-2 * x)) - 1
    assert judge(other, one, "close") is None
    assert judge(other, one, "close", rel=1e-6, abs=1e-9)
    assert judge(other * 1.001, one, "close")
    assert judge(one.double() + 1e-6, one.double(), "close")


def test_a_model_is_refused_rather_than_compared_by_its_training_flag():
    model = "import torch\nclass Net(torch.nn.Module): pass"
    with pytest.raises(BrokenCheck, match="Net cannot be compared"):
        judge_cells(model, model, check_cell("expect(Net()).equal()"))


def test_trying_a_function_out_does_not_change_a_checks_inputs(torch):
    solution = "import torch\ndef f(x): return 2 * x"
    test = check_cell("expect(f(torch.randn(3))).close()")
    assert judge_cells(solution + "\nf(torch.randn(5))", solution, test) is None
    before = torch.get_rng_state()
    run_cells(solution, test)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("code", "is_forbidden"),
    [
        ("torch.softmax(x, 0)", True),
        ("(x * 1).softmax(0)", True),
        ("torch.nn.functional.softmax(x, 0)", True),
        ("torch.nn.Softmax(0)(x)", True),
        ("torch.special.softmax(x, 0)", True),
        ("getattr(torch, 'soft' + 'max')(x, 0)", True),
        ("softmax(x)", False),
        ("softmax(x) if True else x.softmax(0)", False),
    ],
)
def test_a_forbidden_operation_is_seen_by_any_door(code, is_forbidden):
    answer = (
        f"import torch\ndef softmax(x): return x.exp() / x.exp().sum()\ndef f(x): return {code}"
    )
    test = check_cell("expect(f(torch.ones(2).softmax(0))).close()", "forbid=['torch.softmax']")
    [(_, run)] = run_cells(answer, test, rules=True)
    assert (run.error, run.forbidden) == (None, "torch.softmax" * is_forbidden)


def test_no_optional_library_is_imported_for_a_notebook_that_has_none():
    code = (
        "import sys, grader.checks.notebook_display, grader.checks.recorder\n"
        "from grader.checks.values.encode import Encoder\n"
        "Encoder().describe([1, object()])\n"
        "assert not {'torch', 'sympy', 'plotly', 'seaborn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("forbid", [(), ("torch.softmax",)])
@pytest.mark.parametrize(("code", "is_steady"), [("2 * x", True), ("x + torch.randn(3)", False)])
def test_another_seed_changes_only_what_the_answer_draws(code, is_steady, forbid):
    test = check_cell("expect(f(torch.randn(3))).close()")
    [(check, usual)] = run_cells(f"import torch\ndef f(x): return {code}", test)
    other = run_check(replace(check, forbid=forbid), rules=False, seed=1)
    assert other.error is None
    assert (other.observations == usual.observations) == is_steady
