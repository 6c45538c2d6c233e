import pytest
from checks.judging import check_cell, judge_cells, run_cells

from grader.checks import visible_references
from grader.checks.compare.dispatch import compare, runs_code
from grader.checks.rules import BrokenCheck

IMPORTS = "import numpy as np\nimport pandas as pd\n"


def test_a_rule_takes_along_what_it_needs():
    test = check_cell(
        """
        import scipy.special
        limit = 2

        def total(values):
            return scipy.special.expit(0) * 2 * values[0] + total(values[1:]) if len(values) else 0

        def light(got, reference, weights, start=limit, *, scale=1):
            weighted = [floor(value) * weights[n] for n, value in enumerate(got)]
            return total(np.array(weighted)) * scale <= sum(reference) + limit + start

        expect(answer).satisfies(light, weights={0: 1, 1: 10})
        """,
        before="import numpy as np\nfrom math import floor",
    )
    assert judge_cells("answer = [0, 1]", "answer = [6, 0]", test) is None
    assert "requirement" in str(judge_cells("answer = [1, 1]", "answer = [6, 0]", test).reason)


def test_lambdas_on_one_line_are_told_apart():
    test = check_cell("""
        rules = lambda got, reference: got > 0, lambda got, reference: got < 5
        expect(answer).satisfies(rules[1])
    """)
    assert judge_cells("answer = -1", "answer = 1", test) is None
    assert judge_cells("answer = 7", "answer = 1", test)


def test_a_library_function_is_a_rule():
    test = check_cell("expect(answer).satisfies(np.allclose, atol=0.5)", before=IMPORTS)
    assert judge_cells("answer = 1.4", "answer = 1", test) is None
    assert judge_cells("answer = 1.6", "answer = 1", test)


def test_the_context_is_the_solutions_whatever_the_student_has():
    test = check_cell("expect(answer).satisfies(lambda got, _, top: got < top, top=limit)")
    assert judge_cells("answer, limit = 50, 100", "answer, limit = 1, 10", test)


@pytest.mark.parametrize(
    ("answer", "solution", "condition"),
    [
        ("[True, False]", "np.array([1, 1])", "(got - reference).tolist() == [0, -1]"),
        ("pd.Series([1, 2], index=[5, 6])", "[3]", "got == [1, 2]"),
        ("['a', 'b']", "np.array(['c'])", "(got == 'a').sum() == 1"),
        ("[[1], 2]", "(np.zeros(1), 0)", "got[0].shape == (1,) and type(got) is tuple"),
        ("pd.Series({'a': 1})", "{'b': 2}", "got == {'a': 1}"),
        ("[[1, 2]]", "pd.DataFrame({'a': [0], 'b': [0]})", "got['b'][0] == 2"),
        ("pd.DataFrame({'c': [1]}, index=['r'])", "pd.DataFrame()", "got.loc['r', 'c'] == 1"),
    ],
)
def test_the_rule_gets_the_answer_in_the_solutions_container(answer, solution, condition):
    test = check_cell(f"expect(answer).satisfies(lambda got, reference: {condition})")
    assert judge_cells(f"{IMPORTS}answer = {answer}", f"{IMPORTS}answer = {solution}", test) is None


def test_the_rule_gets_a_plot_as_a_list_of_panels():
    test = check_cell("""
        expect(ax).satisfies(lambda got, _: got[0]["legend"] == ["a"] and got[0]["points"].any())
    """)
    plot = "from matplotlib.figure import Figure\nax = Figure().subplots()\nax.plot([1, 2])\n"
    assert judge_cells(plot + "ax.legend(['a'])", plot, test) is None
    assert judge_cells(plot, plot, test)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("None", "is None"),
        ("object()", "another type"),
        ("5", "is a number, but should be a list"),
        ("[]", "does not have the form"),
        ("[object()]", "does not have the form"),
    ],
)
def test_a_value_that_the_rule_cannot_take_fails(answer, words):
    test = check_cell("expect(answer).satisfies(lambda got, reference: got[0] != 0)")
    assert words in str(judge_cells(f"answer = {answer}", "answer = [1]", test).reason)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("expect(1).satisfies(lambda got, _: got < limit)", "limit"),
        ("expect(1).satisfies(lambda got, _: all(got < limit for _ in 'a'))", "limit"),
        ("expect(1).satisfies(lambda got, _: outside(got))", "outside"),
        ("expect(1).satisfies(lambda got, _: missing)", "missing"),
        ("expect(1).satisfies(lambda got, _: max(got))", "max"),
        ("expect(1).satisfies(outside)", "outside"),
        ("expect(1).satisfies(lambda got, _, f: f(got), f=outside)", "f"),
        ("rng = np.random.default_rng()\nexpect(1).satisfies(lambda got, _: rng)", "rng"),
        ("import beside\nexpect(1).satisfies(lambda got, _: beside)", "beside"),
    ],
)
def test_a_rule_that_reaches_outside_is_refused(body, name, tmp_path, monkeypatch):
    (tmp_path / "beside.py").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    notebook = f"{IMPORTS}limit = 3\ndef outside(*_): return True\ndef max(_): return True"
    [(_, done)] = run_cells(notebook, check_cell(body), rules=True)
    assert isinstance(done.error, BrokenCheck)
    assert f"`{name}`" in str(done.error)


def test_a_rule_cannot_keep_state_from_one_student_to_the_next():
    test = check_cell("""
        seen = []
        expect(1).satisfies(lambda got, _: seen.append(got) or len(seen) == 1)
    """)
    [(_, done)] = run_cells(test, rules=True)
    [reference] = done.observations
    assert runs_code(reference)
    assert [compare(reference.value, reference) for _ in range(2)] == [None, None]


def test_a_format_check_does_not_release_the_answer():
    test = check_cell("""
        expect({"q": secret, "all": [secret]}).satisfies(lambda got, _: got["all"] == [got["q"]])
    """)
    [(check, done)] = run_cells("secret = 'forty-two'", test, rules=True)
    data = visible_references.dumps({check.identity: done.observations})
    assert b"forty-two" not in data
    [reference] = visible_references.load(data)[check.identity]
    assert compare(done.observations[0].value, reference) is None
