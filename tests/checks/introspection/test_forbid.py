import sys

import pytest
from checks.judging import check_cell, run_cells

SETUP = """
import functools, math
import numpy as np
import scipy.special
from sklearn.metrics import accuracy_score
from sklearn.neighbors import KDTree, KNeighborsClassifier
from sklearn.utils import Bunch
X, y = np.array([[0.0], [1.0]]), np.array([0, 1])
fitted = KNeighborsClassifier(1).fit(X, y)
"""
KNN = "sklearn.neighbors"


def used(answer, forbid, body="f(X)", before=""):
    [(_, done)] = run_cells(SETUP, answer, check_cell(body, f"forbid={forbid!r}", before))
    assert done.error is None
    return done.forbidden


@pytest.mark.parametrize(
    ("answer", "entry"),
    [
        ("def f(x): return KNeighborsClassifier(1).fit(X, y).predict(x)", KNN),
        ("from sklearn import neighbors as n\nf = lambda x: n.kneighbors_graph(x, 1)", KNN),
        ("def f(x): return eval('__import__(\"sklearn\").neighbors.kneighbors_graph')(x, 1)", KNN),
        ("def f(x): return fitted.predict(x)", KNN),
        ("f = fitted.predict", KNN),
        ("f = functools.partial(fitted.score, y=y)", KNN),
        ("def make(p): return lambda x: p(x)\nf = make(fitted.predict)", KNN),
        ("def f(x):\n try: fitted.predict(None)\n except Exception: pass", KNN),
        (
            "from concurrent.futures import ThreadPoolExecutor as Pool\n"
            "def f(x): return Pool().submit(lambda: [fitted][0].predict(x)).result()",
            KNN,
        ),
        ("def f(x):\n import sys\n sys.settrace(None)\n return [fitted][0].predict(x)", KNN),
        ("tree = KDTree(X)\ndef f(x): return tree.query(x)", KNN),
        ("f = KDTree(X).query", KNN),
        ("def f(x):\n tree = KDTree(x)", KNN),
        ("def f(x): return accuracy_score(y, y)", "sklearn"),
        ("f = functools.partial(accuracy_score, y)", "sklearn.metrics.accuracy_score"),
        ("def f(x): return fitted.score(x, y)", "sklearn.metrics"),
        ("def f(x): return np.linalg.norm(x)", "numpy.linalg.norm"),
        ("def f(x): return np.argsort(x)", "numpy.argsort"),
        ("def f(x): return scipy.special.expit(x)", "scipy.special"),
        ("f = scipy.special.expit", "scipy"),
        ("f = np.vectorize(scipy.special.expit)", "scipy.special.expit"),
        ("g = scipy.special.expit\ndef f(x): return [g(v) for v in x]", "scipy"),
        ("def f(x, g=scipy.special.expit): return g(x)", "scipy"),
        ("gs = [scipy.special.expit]\ndef f(x): return gs[0](x)", "scipy"),
        ("def f(x): return getattr(scipy.special, 'expit')(x)", "scipy"),
        ("def f(x):\n from scipy.special import expit as g\n return g(x)", "scipy.special"),
        ("def f(x): return math.dist(x[0], x[1])", "math.dist"),
        ("from heapq import heapify as h\ndef f(x): h([1])", "heapq"),
        ("def f(x): return sorted([2, 1])", "builtins.sorted"),
    ],
)
def test_a_forbidden_library_is_noticed_however_it_is_reached(answer, entry):
    assert used(answer, [entry, "kmodes"]) == entry


@pytest.mark.parametrize(
    ("answer", "body"),
    [
        ("class Mine(KNeighborsClassifier): pass", "Mine(1).fit(X, y)"),
        ("def train(): return fitted", "train().predict(X)"),
        ("model = fitted", "model.predict(X)"),
    ],
)
def test_an_object_handed_to_the_check_counts_as_the_answers(answer, body):
    assert used(answer, [KNN], body) == KNN


def test_a_file_beside_the_notebook_is_part_of_the_answer(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("from scipy.special import expit\ndef f(x): return expit(x)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    assert used("from mine import f", ["scipy"]) == "scipy"


@pytest.mark.parametrize(
    ("answer", "entry"),
    [
        ("def f(x): return x.sum()\nfitted.predict(X)", "sklearn"),
        ("def f(x):\n from sklearn.neighbors import NearestCentroid\n return x", KNN),
        ("def f(x):\n import sys\n sys.modules.pop('sched', 0)\n import sched", "sched"),
        ("def f(x, own=True): return x if own else fitted.predict(x)", KNN),
        ("def f(x, own=True): return x if own else scipy.special.expit(x)", "scipy"),
        ("def f(x): return isinstance(x, KDTree), repr(fitted), fitted.n_neighbors", KNN),
        ("iris = Bunch(data=X)\ndef f(x): return iris.data, iris['data'], iris.keys()", "sklearn"),
        ("def f(x): return accuracy_score(y, y)", KNN),
        ("def f(x): return np.linalg.det(x @ x.T), np.sqrt(x)", "numpy.linalg.norm"),
        (
            "def f(x):\n try: x[5]\n except (np.linalg.LinAlgError, IndexError): pass",
            "numpy.linalg",
        ),
        ("def expit(x): return 1 / (1 + np.exp(-x))\ndef f(x): return expit(x)", "scipy"),
        ("def f(accuracy_score): return accuracy_score", "sklearn"),
        ("ways = {0: abs, 1: accuracy_score}\ndef f(x): return ways[0](x)", "sklearn"),
        ("class C:\n def __getattr__(s, n): 1 / 0\n def __call__(s, x): pass\nf = C()", "sklearn"),
    ],
)
def test_harmless_uses_are_not(answer, entry):
    assert used(answer, [entry]) == ""


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("f(Own(1).fit(X, y).predict(X))", f"from {KNN} import KNeighborsClassifier as Own"),
        ("from sklearn.metrics import f1_score\nf(f1_score(y, y))", ""),
        ("f(own.predict(X))", "import sklearn\nown = sklearn.clone(fitted).fit(X, y)"),
        ("f(data())", "def data(): return accuracy_score(y, y)"),
        ("f(scipy.special.expit(X))", ""),
        ("apply(lambda: scipy.special.logsumexp(y))", ""),
        ("expect(table).frame()", ""),
    ],
)
def test_the_checks_own_use_is_not(body, before):
    answer = "import pandas\ntable = pandas.Series([1])\nf = lambda x: x\napply = lambda g: g()"
    assert used(answer, ["sklearn", "scipy", "pandas"], body, before) == ""


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("sklearn.neighbours", "does not exist"),
        ("numpy.linalg.nrom", "does not exist"),
        ("os.path", "defined elsewhere"),
        ("os.path.join", "defined elsewhere"),
        ("sklearn.metrics.pairwise", ""),
        ("scipy.special.expit", ""),
        ("numpy.ndarray.argsort", ""),
        ("not_installed.part", ""),
    ],
)
def test_an_entry_that_would_forbid_nothing_is_refused(entry, words):
    [(_, done)] = run_cells(check_cell("expect(1).equal()", f"forbid={entry!r}"), rules=True)
    assert words in str(done.error) if words else done.error is None


def test_a_debugger_or_coverage_goes_on_after_the_check():
    def tracer(*_):
        return None

    outer = sys.gettrace()
    sys.settrace(tracer)
    try:
        run_cells(check_cell("1 / 0", "forbid='sklearn'"))
        assert sys.gettrace() is tracer
    finally:
        sys.settrace(outer)
