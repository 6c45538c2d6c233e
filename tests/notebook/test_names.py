import pytest

from grader.notebook.names import code_facts


@pytest.mark.parametrize(
    ("code", "written", "needed"),
    [
        ("a, (b, *c) = d", "a b c", "d"),
        ("table['x'] = column", "table", "column"),
        ("def f(x):\n    y = g(x)\n    return y", "f", "g"),
        ("squares = [n * n for n in numbers]", "squares", "numbers"),
        ("f = lambda x: x + shift", "f", "shift"),
        ("class A:\n    def fit(self):\n        return fit(self)", "A", "fit"),
        ("def f():\n    global count\n    count = 1", "f count", ""),
        ("try:\n    import a.b\nexcept Exception:\n    pass", "", "Exception"),
        ("%time 1\nx = y", "x", "y"),
        ("def broken(:", "", ""),
        pytest.param("x = " + "+".join(["y"] * 1500), "x", "y", id="deeper than the stack"),
    ],
)
def test_global_names_are_told_from_local_ones(code, written, needed):
    facts = code_facts([code])
    assert (facts.written, facts.needed) == (set(written.split()), set(needed.split()))


def test_effects_do_not_show_how_a_solution_works():
    effects = code_facts(["def f(secret_a):\n    return secret_b(secret_a).secret_c['secret_d']"])
    assert "secret" not in repr(effects.effects())
