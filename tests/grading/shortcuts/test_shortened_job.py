"""Which cells between an answer and a test are left out, and which figures are drawn."""

import pytest
from courses import answer, cell, graded, locked, write_notebook

from grader.assignment.snapshot import assemble, read_course_notebook
from grader.engine.job import Job, Limits
from grader.grading.plan import Plan
from grader.grading.shortcuts.shortened_job import Shortcuts

SETUP = "import numpy as np\nimport matplotlib.pyplot as plt\ndata, name = [1], 'x'\nother = [2]"
CHECK = "from grader import check, expect\n@check('a')\ndef _():\n    expect({}).equal()"
PURE = "def f(x):\n    return len(x)"


@pytest.fixture
def shortened(tmp_path):
    def shortened(cells, files=(), answers=()):
        write_notebook(tmp_path / "hw.ipynb", cells)
        notebooks = {"hw": read_course_notebook(tmp_path / "hw.ipynb")}
        sources = {key: each.source for key, each in notebooks["hw"].by_grade_id().items()}
        assignment = assemble("hw", notebooks, {"hw": sources}, notebooks, {})
        plan = Plan(assignment, assignment.answered(dict(answers)))
        job = Job(plan.notebooks(), dict.fromkeys(files, b""), Limits(*[1] * 6), draws=False)
        return Shortcuts(assignment).shortened(job).notebooks[0]

    return shortened


def notebook(between, function=PURE, value="f(other)"):
    test = graded("test", 1, CHECK.format(value))
    return [answer("first", SETUP), cell(between), answer("f", function), test, cell("f(other)")]


@pytest.mark.parametrize(
    "between", ["plt.plot(data)", "data.append(1)", "more = np.random.rand(3)", "import re"]
)
def test_a_cell_that_no_test_can_notice_is_left_out(shortened, between):
    left_out = [each.is_left_out for each in shortened(notebook(between))]
    assert left_out == [False, True, False, False, True]


@pytest.mark.parametrize(
    ("between", "function"),
    [
        ("other.append(1)", PURE),
        ("len = 3", PURE),
        ("np.seterr(all='raise')", PURE),
        ("plt.rcParams['lines.color'] = 'r'", PURE),
        ("plt.savefig('a.png')", PURE),
        ("np.size = len", PURE),
        ("import helper", PURE),
        ("!touch a", PURE),
        ("cd /tmp", PURE),
        ("data.append(1)", "def f(x):\n    return len(data)"),
        ("data.append(1)", f"{PURE}\nother.append(data)"),
        ("data.append(1)", "def f(x):\n    return eval('data')"),
        ("data.append(1)", "def f(x, d=data):\n    return len(d)"),
        ("plt.plot(data)", f"{PURE}\nimport matplotlib\nmatplotlib.use('agg')"),
        ("np.random.rand()", "r = np.random.rand()\ndef f(x):\n    return r"),
        ("5 + 1", "r = _\ndef f(x):\n    return r"),
        ("from typing import List", f"def unused(x: List):\n    pass\n{PURE}"),
        ("import scipy.stats", "import scipy\ndef f(x):\n    return scipy.stats.mode(x)"),
    ],
)
def test_a_cell_that_a_test_may_notice_is_run(shortened, between, function):
    cells = shortened(notebook(between), answers={"f": function})
    assert not cells[1].is_left_out
    assert cells[-1].is_left_out


def test_a_students_module_is_not_taken_for_the_library_of_that_name(shortened):
    cells = notebook("import statistics\nstatistics.mean(data)")
    assert shortened(cells)[1].is_left_out
    assert not shortened(cells, files=["statistics.py"])[1].is_left_out


def test_only_a_figure_that_a_test_can_look_at_is_drawn(shortened):
    between = "ax = plt.gca()\nsize = np.random.rand()"
    assert shortened(notebook(between, value="ax"))[1].draws
    unseen = shortened(notebook(between, f"{PURE}\nnp.random.rand()"))[1]
    assert not unseen.draws and not unseen.is_left_out


def test_the_set_up_is_shared_past_a_name_but_not_past_what_it_could_notice(shortened):
    def shared(top="NAME = 'Ann'", setup=SETUP, files=()):
        cells = [cell("NAME = ''"), locked("setup", setup), *notebook("1")[2:]]
        return shortened(cells, files, {"": top})[1].is_setup

    assert shared()
    assert shared(files=["plot.png"])
    assert not shared(setup="print(NAME)")
    assert not shared("NAME = input()")
    assert not shared(files=["numpy.py"])
    assert not shared(setup="import os\nnames = os.listdir()", files=["plot.png"])
