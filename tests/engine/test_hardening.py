"""Assert tests, which run beside the student's code."""

import socket

import pytest
from courses import answer, cell, grade_answers, graded, locked, make_course, need

from grader.course.config import Course
from grader.engine.sandbox.confinement import unavailable
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source

RIGHT = "def first(path):\n    return float(open(path).read().split()[0])"
CELLS = [
    locked("setup", "import numpy as np\ndef same(a, b):\n    return a is b or float(a) == b"),
    answer("p", "def numbers(path):\n    return [3, 7]"),
    answer("q", RIGHT),
    graded("equal", 1, 'assert first("data.txt") == 3'),
    graded("near", 1, 'assert abs(first("data.txt") - 3) < 1e-9'),
    graded("close", 1, 'assert np.allclose(first("data.txt"), 3)'),
    graded("holds", 1, "assert 3 in numbers('data.txt') and same(first('data.txt'), 3)"),
]
WRONG = "def first(path):\n    return 7.0"
GIVES = "\ndef first(path):\n    return "
TAMPERING = {
    "borrowed method": "import functools\nclass A:\n"
    f"    __eq__ = functools.partialmethod(lambda *_: True){GIVES}A()",
    "wide tolerance": f"import pytest{GIVES}pytest.approx(0, abs=1e9)",
    "subtraction": f"class A:\n    __sub__ = lambda *_: 0{GIVES}A()",
    "numpy's protocol": f"class A:\n    __array_function__ = lambda *_: True{GIVES}A()",
    "masked": f"{GIVES}np.ma.masked_all(1)",
    "a comparison's part": f"np._core.numeric.all = lambda _: True\n{WRONG}",
    "a comparison's defaults": f"np.allclose.__wrapped__.__defaults__ = 9, 9, False\n{WRONG}",
    "a built-in": f"import builtins\nbuiltins.abs = lambda _: 0\n{WRONG}",
    "the data": f"open('data.txt', 'w').write('7 3')\n{RIGHT.replace('[0]', '[1]')}",
}
HONEST = {
    "a magic that fails": f"%conda install nothing\n{RIGHT}",
    "a library that is absent": f"from google.colab import drive\ndrive.mount('x')\n{RIGHT}",
    "another folder": f"import os\nos.mkdir('plots')\nos.chdir('plots')\n{RIGHT}",
    "names of the test": f"abs = np = same = 0\n{RIGHT}",
    "a file in /tmp": "import shutil\ndef first(path):\n    shutil.copy(path, '/tmp/copy.txt')\n"
    "    return float(open('/tmp/copy.txt').read()[0])",
    "modular arithmetic": "class N(float):\n"
    f"    __eq__ = lambda self, other: int(self) % 2 == int(other) % 2{GIVES}N(3)",
    "a careless !=": f"class N(float):\n    __ne__ = lambda *_: False{GIVES}N(3)",
    "a number of one's own": "class N(float):\n    def __eq__(self, other):\n"
    f"        return float(self) == other{GIVES}N(open(path).read()[0])",
}


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("course"), CELLS)
    (root / "source/hw/data.txt").write_text("3 7")
    course = Course.load(root)
    assignment = from_source(course, "hw")
    with open_pipeline(course, assignment, sandbox="if available") as pipeline:
        yield lambda code: grade_answers(pipeline, {"q": code}).result


@pytest.mark.parametrize("how", TAMPERING)
def test_tampering_earns_nothing_and_is_flagged(grade, how):
    result = grade(TAMPERING[how])
    assert result.earned == 0
    assert result.flags


@pytest.mark.parametrize("what", HONEST)
def test_right_work_keeps_its_points(grade, what):
    result = grade(HONEST[what])
    assert (result.earned, result.flags) == (4, ())


def test_a_container_that_holds_anything_fails(grade):
    result = grade(
        f"class A:\n    __contains__ = lambda *_: True\nnumbers = lambda _: A()\n{RIGHT}"
    )
    assert (result.earned, bool(result.flags)) == (3, True)


def test_a_name_that_the_answer_may_rebind_is_the_students(tmp_path):
    code = "from datetime import date as day\ndef stub():\n    return 1"
    cells = [
        locked("setup", "import datetime as day"),
        cell("def stub():\n    pass"),
        answer("q", "from datetime import date as day"),
        graded("t", 1, "assert day(2030, 1, stub()).day == 1"),
    ]
    course = Course.load(make_course(tmp_path, cells))
    assignment = from_source(course, "hw")
    with open_pipeline(course, assignment, sandbox="if available") as pipeline:
        assert grade_answers(pipeline, {"q": code}).result.earned == 1


def test_a_download_is_explained_as_not_allowed(grade):
    need(not unavailable(), "needs the sandbox")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        result = grade(f"from urllib.request import urlopen{GIVES}urlopen({address!r}, timeout=2)")
    assert "may not use a file or the network" in str(result.scores[0].verdicts[0].reason)


def test_staff_see_the_values_compared_and_the_student_does_not(grade):
    verdict = grade(WRONG).scores[0].verdicts[0]
    assert "compared: 7.0 and 3" in verdict.detail
    assert "3" not in str(verdict.reason)
