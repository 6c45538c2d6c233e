import pytest
from checks.judging import judge, observe, seeded
from courses import library
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.checks.compare.dispatch import compare
from grader.checks.rules import BrokenCheck
from grader.checks.values import model


@pytest.fixture(scope="module")
def read():
    """p is positive, n is a positive whole number, and P is a p without that assumption."""
    sympy = library("sympy")
    names = {
        "p": sympy.Symbol("p", positive=True),
        "P": sympy.Symbol("p"),
        "n": sympy.Symbol("n", integer=True, positive=True),
    }
    return lambda text: sympy.sympify(text, locals=names)


@pytest.mark.parametrize(
    ("got", "reference"),
    [
        ("x**2 + 2*x + 1", "(x + 1)**2"),
        ("sin(x)**2 + cos(x)**2", "1"),
        ("0", "cosh(x)**2 - sinh(x)**2 - 1"),
        ("(x**2 - 1)/(x - 1)", "x + 1"),
        ("0.5*x + 0.3333333333333333", "x/2 + 1/3"),
        ("(1 + tanh(x/2))/2", "1/(1 + exp(-x))"),
        ("expand((x - 0.1*y)**8)", "(x - y/10)**8"),
        ("x**2.0 + 6.674e-11", "x**2 + 6674/10**14"),
        ("(x < 2) & (-x < 2)", "solve(x**2 < 4)"),
        ("x > 2", "solve(2*x > 4)"),
        ("sqrt(P**2)", "p"),
        ("log(P**2)", "2*log(p)"),
        ("Sum(k, (k, 1, n))", "n*(n + 1)/2"),
        ("(1 - x**2)*n/(1 - x)", "n*(1 + x)"),
        ("cos(pi*n)", "(-1)**n"),
        ("Piecewise((x, x > 0), (0, True))", "Max(x, 0)"),
        ("2*f(x)*Derivative(f(x), x)", "Derivative(f(x)**2, x)"),
        ("cos(x) + I*sin(x)", "exp(I*x)"),
        ("Eq(2*y, 4*x + 2)", "Eq(2*x + 1, y)"),
        ("-2*x > -6", "x < 3"),
        ("Matrix([[x*(x + 1), 2**0.5]])", "Matrix([[x**2 + x, sqrt(2)]])"),
        ("FiniteSet(-x, x*(y + 1))", "FiniteSet(x*y + x, -x)"),
        ("{x: (y + 1)**2}", "{x: y**2 + 2*y + 1}"),
        ("Poly(x**2 - 1, x)", "(x - 1)*(x + 1)"),
        ("Interval(0, oo)", "Interval(0, oo)"),
    ],
)
def test_any_form_of_an_expression_passes(read, got, reference):
    assert judge(read(got), read(reference)) is None


@pytest.mark.parametrize(
    ("got", "reference", "words"),
    [
        ("y**2", "x**2", "not equal"),
        ("x", "sqrt(x**2)", "not equal"),
        ("p", "Abs(P)", "not equal"),
        ("x + 1e-6", "x", "not equal"),
        ("sin(x)", "-sin(x)", "sign"),
        ("2e-34*x", "1e-34*x", "not equal"),
        ("x - x**3/6 + x**5/120", "sin(x)", "not equal"),
        ("Min(x, 20)", "x", "not equal"),
        ("n*(n - 1)/2", "n*(n + 1)/2", "not equal"),
        ("zoo*x", "x", "not equal"),
        ("g(x)", "f(x)", "not equal"),
        ("x", "3", "not equal"),
        ("x > 3", "x < 3", "not equal"),
        ("solve(x**2 <= 4)", "solve(x**2 < 4)", "not the expected"),
        ("x <= 3", "x < 3", "kind of equation"),
        ("x - y", "Eq(x, y)", "kind of equation"),
        ("Interval.open(0, 1)", "Interval(0, 1)", "not the expected"),
    ],
)
@pytest.mark.parametrize("rule", ["equal", "close"])
def test_another_expression_fails(read, got, reference, words, rule):
    assert words in str(judge(read(got), read(reference), rule).reason)


@settings(seeded, max_examples=20)
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=5), st.integers(0, 4))
def test_a_product_equals_its_expansion_and_nothing_near_it(read, roots, power):
    product = read("*".join(f"(x - {root}*y)" for root in roots))
    wrong = product + read(f"x**{power}/1000")
    assert judge(product.expand(), product) is None
    assert judge(wrong, product).fingerprint == judge(wrong.expand(), product).fingerprint


def test_text_is_never_read_as_a_formula(read, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    assert "text, but should be a SymPy" in str(judge("x + 1", read("x + 1")).reason)
    assert judge(code, read("x")) and judge(library("sympy").Symbol(code), read("x"))
    assert not (tmp_path / "ran").exists()


def test_the_points_of_released_references_do_not_move(read):
    samples = model.loads(observe(read("x")).value).samples
    assert samples.data[:8].hex() + samples.data[-16:-8].hex() == "403538433060ec3f00000000000014c0"


def test_a_formula_with_too_few_samples_is_unreadable(read):
    forged = b'["formula","x","",["numbers","<c16",[0],""],["numbers","?",[0],""]]'
    assert "could not be read" in str(compare(forged, observe(read("x"), rules=True)).reason)


@pytest.mark.parametrize("text", ["And(a, b)", "MatrixSymbol('A', 2, 2)", "zoo*x"])
def test_what_has_no_value_at_a_point_is_refused(read, text):
    with pytest.raises(BrokenCheck, match="cannot be compared"):
        observe(read(text), rules=True)
