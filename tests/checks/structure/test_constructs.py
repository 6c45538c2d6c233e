from textwrap import dedent

import pytest
from checks.judging import check_cell, run_cells

from grader.checks import rules
from grader.checks.compare.dispatch import compare
from grader.checks.observation import Observation
from grader.checks.structure.constructs import Source

LOOP = "def walk(n):\n    for _ in range(n): pass\n"


def verdict(construct, wanted, *cells, name="f", module="__main__", files=None):
    rule = rules.Written(module, tuple(name.split(".")), (construct,), wanted)
    reference = Observation(b"null", rules.dumps("", rule))
    read = {path: text.encode() for path, text in (files or {}).items()}.get
    return compare(Source([*map(dedent, cells)], read).observe(b"null", reference), reference)


@pytest.mark.parametrize(
    "code",
    [
        "def f(n): return n and f(n - 1)",
        "%time 1\nf = lambda n: n and f(n - 1)",
        "def g(n): return g(n - 1)\nf = g",
        "def f(n): return odd(n)\ndef odd(n): return f(n - 1)",
        "def f(n):\n    def go(k): return go(k - 1)\n    return go(n)",
        "def f(t): return sum(map(f, t))",
        "from functools import cache\n@cache\ndef f(n): return f(n - 1)",
        "def f(n): return f(n - 1)\nf = cache(f)",
        "def go(n, a): return go(n - 1, a)\nf = functools.partial(go, a=1)",
        "class T:\n    def size(self): return self.left.size()\ndef f(t): return t.size()",
        "class T:\n    def insert(self, x): self.left.insert(x)\nf = T().insert",
        "class T:\n    def __len__(self): return 1 + len(self.rest)\nf = T.__len__",
        "class T:\n    @property\n    def depth(s): return s.up.depth\nf = lambda t: t.depth",
    ],
)
def test_recursion_is_found(code):
    assert verdict("recursion", True, code) is None


@pytest.mark.parametrize(
    "code",
    [
        "def f(n):\n    'f(n - 1)'  # f(n - 1)",
        "def f(n):\n    return 1\n    f(n)",
        "def f(n):\n    if False: f(n)",
        "def f(n):\n    def unused(): unused()\n    return n",
        "def f(n): f.calls += 1; print(f); other = f",
        "def f(n, f=abs): return f(n)",
        "def f(n): return f(n - 1)\ndef f(n): return n",
        "def g(n): return g(n)\ndef f(n): return n",
        "import math\ndef f(n): return math.f(n)",
        "class S:\n    def __init__(s): s.items = []\n    def pop(s): s.items.pop()\nf = S.pop",
        "class A:\n    def m(s): pass\nclass B(A):\n    def m(s): super().m()\nf = B.m",
        "def memo(g):\n    return lambda n: g(n)\n@memo\ndef h(n): 1\n@memo\ndef f(n): h(n)",
    ],
)
def test_what_only_looks_like_recursion_is_not(code):
    assert "should use recursion" in str(verdict("recursion", True, code).reason)
    assert verdict("recursion", False, code) is None


@pytest.mark.parametrize(
    "code",
    [
        "def f(n): return sum(k for k in range(n))",
        "def f(n): return walk(n)",
        "f = walk",
        "a = b = walk\nf = lambda n: b(n)",
        "def f(n, step=walk): step(n)",
        "def f(n): return list(map(walk, [n]))",
        "ways = {'a': walk}\ndef f(n): ways['a'](n)",
        "def make():\n    return lambda n: walk(n)\nf = make()",
        "class A:\n    def run(self): walk(1)\nclass B(A): pass\ndef f(n): B().run()",
        "class A:\n    def __init__(self): walk(1)\ndef f(n): A()",
        "class A:\n    def __call__(self): walk(1)\nf = A()",
        "class A:\n    def go(self): self.step(1)\nA.step = walk\nf = A.go",
        "class f:\n    def method(self):\n        while True: pass",
        "def twice(g):\n    def inner(): walk(2)\n    return inner\n@twice\ndef f(): pass",
        "def f(n):\n    import side\n    side.walk(n)",
        "from side import *\nf = stroll",
        "from box.inner import hop as f",
        "%%writefile made.py\nfrom side import walk",
    ],
)
def test_a_loop_is_found_however_it_is_reached(code):
    files = {
        "side.py": LOOP + "stroll = walk",
        "box/inner.py": "from .deep import walk\ndef hop(): walk(1)",
        "box/deep.py": LOOP,
    }
    first = "import made\nf = made.walk" if "made" in code else ""
    assert "may not use a loop" in str(
        verdict("loop", False, LOOP, first, code, files=files).reason
    )


@pytest.mark.parametrize(
    "code",
    [
        "def f(n): return n  # for each n",
        "def f(n): return n\nfor n in range(3): print(f(n), walk(n))",
        "def f(walk): return walk(1)",
        "DATA = [n for n in range(3)]\nSIZE = walk(3)\ndef f(): return sum(DATA) + SIZE",
        "class L:\n    def append(self, x): walk(x)\ndef f(items): items.append(1)",
        "class L:\n    def __repr__(self): walk(1)\ndef f(x): return isinstance(x, L) or L()",
        "import numpy as np\ndef f(x): return np.walk(x)",
    ],
)
def test_a_loop_elsewhere_does_not_count(code):
    assert verdict("loop", False, "def f(n): walk(n)", LOOP, "not python (", code) is None


def test_code_that_cannot_be_followed_does_not_pass():
    assert "eval" in str(verdict("loop", False, "def f(n): exec('for')").reason)
    assert "cannot be found" in str(verdict("loop", False, "from math import exp as f").reason)
    chain = "".join(f"a{n + 1} = a{n}\n" for n in range(5000))
    assert "cannot be found" in str(verdict("loop", False, chain + "f = a5000").reason)


def test_a_method_in_a_module_is_judged_and_the_place_is_named():
    files = {"bank.py": LOOP + "class A:\n    def total(self): walk(1)\n    def other(self): 1"}
    assert "in walk" in verdict("for", False, name="A.total", module="bank", files=files).detail
    assert verdict("for", False, name="A.other", module="bank", files=files) is None


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ("expect(f)", ("f",)),
        ("expect(A.m)", ("A", "m")),
        ("a = A()\nexpect(a.m)", ("A", "m")),
        ("expect(A)", ("A",)),
    ],
)
def test_a_check_names_the_function_as_the_task_does(body, path):
    solution = "def _private(): 1\nf = _private\nclass A:\n    def m(self): 1"
    [(_, run)] = run_cells(solution, check_cell(f"{body}.written_without('loop')"), rules=True)
    [observation] = run.observations
    assert rules.loads(observation.rule)[1] == rules.Written("__main__", path, ("loop",), False)


@pytest.mark.parametrize(
    "body",
    [
        "expect(f()).written_with('recursion')",
        "expect(len).written_with('recursion')",
        "expect(f).written_with('loops')",
        "expect(f).written_without()",
    ],
)
def test_a_rule_that_means_nothing_is_refused(body):
    [(_, run)] = run_cells("def f(): return 1", check_cell(body), rules=True)
    assert isinstance(run.error, rules.BrokenCheck)
