import ast

import pytest

from grader.audit.mutants import mutants


def changed(code, given=""):
    return ["\n".join(mutant.after).strip() for mutant in mutants(code, given)]


@pytest.mark.parametrize(
    ("code", "slip"),
    [
        ("y = (a) + (b)", "y = (a) - (b)"),
        ("y += a", "y -= a"),
        ("y = a < b", "y = a <= b"),
        ("y = a < b <= c", "y = a < b >= c"),
        ("y = a and not b", "y = a and b"),
        ("y = a not in b", "y = a in b"),
        ("y = -a", "y = a"),
        ("y = 0.2", "y = 0.4"),
        ("y = True", "y = False"),
        ("y = a[:k]", "y = a[:k + 1]"),
        ("y = a.sum(axis=1)", "y = a.sum(axis=0)"),
        ("y = a.sum(axis=1)", "y = a.sum()"),
        ("y = a.argmin()", "y = a.argmax()"),
        ("y = np.sqrt(a)", "y = (a)"),
        ("y = f(a, b)", "y = f(b, a)"),
        ("y = f(a, (b), k=c)", "y = f(a, (b))"),
        ("y = f(k=a, p=b)", "y = f(p=b)"),
        ("y = X_train @ X_test", "y = X_test @ X_test"),
        ("y = {'größe': a * b}", "y = {'größe': a / b}"),
        ("%matplotlib inline\ny = a * b", "y = a / b"),
    ],
)
def test_makes_the_classic_slips(code, slip):
    assert slip in changed(code)


@pytest.mark.parametrize(
    "code",
    [
        "print(a + 1)",
        "model = KMeans(random_state=0, max_iter=100)",
        "ax.plot(x, 'o-', alpha=0.5, linewidth=2)",
        "fig, ax = plt.subplots(figsize=(4, 3))",
        "tolerance = 1e-9",
        "this is not Python (",
    ],
)
def test_leaves_alone_what_would_still_be_right(code):
    assert changed(code) == []


@pytest.mark.parametrize(
    ("body", "slip"),
    [
        ("return (a - a.mean()) / k", "a -= a.mean()\n    return (a) / k"),
        ("b = a.copy()\n    b[0] = k", "b = a"),
        ("return sorted(a)[k]", "return (a.sort() or a)[k]"),
        ("return a[:k]", "k = 5\n    return a[:k]"),
        ("return a[:k]", 'a = globals()["a"]\n    return a[:k]'),
        ("for x in a:\n        k += x", "k += x\n        break"),
        ("return a / k", "return a // k"),
        ("b = np.zeros(k)", "b = np.zeros(k, dtype=int)"),
        ("return 1 if a is None else a", "return 1 if not a else a"),
    ],
)
def test_makes_the_mistakes_that_students_make(body, slip):
    found = mutants(f"def f(a, k=5):\n    {body}", variables={"a"})
    assert slip in ["\n".join(mutant.after).strip() for mutant in found]


def test_given_lines_are_not_mutated():
    given = "def f(a, k=5):\n    raise NotImplementedError()"
    assert changed("def f(a, k=5):\n    return a - k", given) == [
        "k = 5\n    return a - k",
        "return a + k",
    ]


def test_mutants_are_distinct_valid_and_know_their_line():
    code = "def f(a):\n    return g(\n        a,\n        k=2,  # + one\n    ) + 1"
    found = mutants(code)
    assert len({ast.dump(ast.parse(mutant.code)) for mutant in found}) == len(found) == 4
    for mutant in found:
        lines = code.split("\n")
        lines[mutant.line - 1 : mutant.line - 1 + len(mutant.before)] = mutant.after
        assert "\n".join(lines) == mutant.code
