"""What public nbgrader courses rely on gets the same scores here as from stock nbgrader.

One course holds it all, since each stock run takes several seconds.
"""

import json
import shutil

import pytest
from courses import (
    answer,
    auto_scores,
    cell,
    essay,
    graded,
    hand_in,
    locked,
    make_course,
    run,
    write_notebook,
)

pytestmark = pytest.mark.slow

NAME = "week 1"
CONFIG = """
    c.CourseDirectory.ignore = [".ipynb_checkpoints", "__pycache__", "*.log"]
    c.CourseDirectory.student_id_exclude = "auditor"
    c.Autograde.exclude_overwriting = {"week 1": ["results.txt"]}
"""
AUTOTESTS = """
python:
  setup: "from hashlib import sha1"
  hash: 'sha1({{snippet}}.encode("utf-8")+b"{{salt}}").hexdigest()'
  dispatch: "type({{snippet}})"
  normalize: "str({{snippet}})"
  check: 'assert {{snippet}} == "{{value}}", "{{message}}"'
  success: "print('Success!')"
  templates:
    default:
      - test: "{{snippet}}"
        fail: "wrong value"
"""
RIGHT = {
    "double": "def double(x):\n    return 2 * x",
    "greet": "def greet():\n    print('Hello', input('Name? '))",
    "stack": "class Stack:\n    def push(self, item):\n        return [item]",
    "draw": """
        import matplotlib.pyplot as plt
        fig, ax = plt.subplots()
        ax.plot([1, 2], [3, 4])
        ax.set_title("Growth")
        plt.show()
    """,
    "save": "with open('out.txt', 'w') as file:\n    file.write('saved')",
    "triple": "def triple(x):\n    return 3 * x",
    "essay": "Because it grows.",
}
WRONG = {
    "double": "def double(x):\n    return x",
    "greet": "def greet():\n    print('Hello')",
    "stack": "class Stack:\n    pass",
    "draw": "import matplotlib.pyplot as plt\nfig, ax = plt.subplots()",
    "save": "def broken(:",
    "triple": "def triple(x):\n    return x",
}
# Each of these passes on the right answers only.
TESTS = {
    "sets-variable": "shared = double(4)\nassert shared == 8",
    "reads-and-deletes-variable": "assert shared == 8\ndel shared",
    "variable-is-gone": "assert 'shared' not in globals() and double(1) == 2",
    "locals": "assert locals()['double'](2) == 4 and __name__ == '__main__'",
    "display": "display(double(2))\nassert double(2) == 4",
    "live-axes": "assert ax.get_title() == 'Growth' and len(ax.lines) == 1",
    "figures-close-after-a-cell": "assert plt.get_fignums() == [] and ax.lines",
    "rich-output": """
        from IPython.display import HTML
        from IPython.utils.capture import capture_output
        with capture_output() as captured:
            display(HTML(f"<b>{double(2)}</b>"))
        assert captured.outputs[0].data["text/html"] == "<b>4</b>"
    """,
    "patched-input-and-print": """
        from unittest import mock
        with mock.patch("builtins.input", return_value="Ada"), mock.patch("builtins.print") as said:
            greet()
        said.assert_called_once_with("Hello", "Ada")
    """,
    "patched-stdout": """
        import io
        with mock.patch("__main__.input", lambda _: "Ada", create=True):
            with mock.patch("sys.stdout", new=io.StringIO()) as out:
                greet()
        assert out.getvalue() == "Hello Ada\\n"
    """,
    "source-of-a-method": "import inspect\nassert 'return [item]' in inspect.getsource(Stack.push)",
    "deleted-dependency": """
        kept = double
        del double
        try:
            assert kept(3) == 6
        finally:
            double = kept
    """,
    "file-read-back": "assert open('out.txt').read() == 'saved'",
    "magics": "%whos\ndouble?\nlisted = !ls\nassert 'out.txt' in listed",
    "history": "assert any(source.endswith('2 * x') for source in In)",
    "widgets": """
        import ipywidgets
        slider = ipywidgets.IntSlider(value=double(2))
        ipywidgets.interact(lambda x: x, x=slider)
        assert slider.value == 4
    """,
    "tqdm": """
        from tqdm.notebook import tqdm
        assert [double(n) for n in tqdm(range(3))] == [0, 2, 4]
    """,
    "joblib": """
        from joblib import Parallel, delayed
        assert Parallel(n_jobs=2)(delayed(double)(n) for n in range(3)) == [0, 2, 4]
    """,
    "students-file-is-kept": "assert open('results.txt').read() == 'right'",
    "ignored-file": "import os\nassert not os.path.exists('run.log') and double(1) == 2",
}
# What these do depends on IPython, so only the agreement is asserted.
OTHER_TESTS = {
    "source-of-a-class": "assert 'push' in inspect.getsource(Stack)",
    "partial-credit": "double(0.25)",
    "text-result": "'done'",
    "fails-for-the-instructor-too": "assert double(2) == 5",
}


def solution(name):
    return answer(name, f"### BEGIN SOLUTION\n{cell(RIGHT[name])['source']}\n### END SOLUTION")


def build(root):
    cells = [
        locked("setup", "%matplotlib inline"),
        *map(solution, ["double", "greet", "stack", "draw", "save"]),
        *(graded(name, 1, code) for name, code in (TESTS | OTHER_TESTS).items()),
        graded("zero-points", 0, "assert double(1) == 2"),
        cell("Explain your plot.", "markdown", grade_id="task", task=True, locked=True, points=3),
        essay("essay", 2, "It grows."),
    ]
    make_course(root, cells, CONFIG, NAME)
    source = root / "source" / NAME
    second = [solution("triple"), graded("second-notebook", 1, "assert triple(2) == 6")]
    second.append(graded("own-kernel", 1, "assert 'double' not in dir() and triple(1) == 3"))
    second.append(graded("autotest", 1, "### AUTOTEST triple(7)\n### HASHED AUTOTEST triple(5)"))
    write_notebook(source / "part (2).ipynb", second)
    named_python = (source / "part (2).ipynb").read_text().replace('"python3"', '"python"')
    (source / "part (2).ipynb").write_text(named_python)
    (source / "results.txt").write_text("the instructor's")
    (root / "autotests.yml").write_text(AUTOTESTS)


def enrol(root):
    for student, answers in {"right": RIGHT, "wrong": WRONG, "auditor": RIGHT}.items():
        folder = hand_in(root, student, answers, NAME)
        (folder / "results.txt").write_text(student)
        (folder / "run.log").touch()
        notebook = json.loads((folder / f"{NAME}.ipynb").read_text())
        notebook["cells"].insert(1, {**cell("this is no Python"), "id": "own"})
        (folder / f"{NAME}.ipynb").write_text(json.dumps(notebook))


@pytest.fixture(scope="module")
def courses(tmp_path_factory):
    """The course as graded by stock nbgrader, and by us after each kind of release."""
    top = tmp_path_factory.mktemp("fidelity")
    stock, ours, both = top / "stock", top / "ours [2027]", top / "released by stock"
    build(stock)
    run(stock, "nbgrader", "generate_assignment", NAME)
    enrol(stock)
    shutil.copytree(stock, both)
    run(stock, "nbgrader", "autograde", NAME)
    run(both, "grader", "grade", NAME)
    build(ours)
    run(ours, "grader", "release", NAME, "--force")
    enrol(ours)
    run(ours, "grader", "grade", NAME)
    return stock, ours, both


@pytest.fixture(scope="module")
def scores(courses):
    return [auto_scores(root, NAME) for root in courses]


@pytest.mark.parametrize("test", [*TESTS, "second-notebook", "own-kernel", "autotest"])
def test_right_work_passes_and_wrong_work_fails_as_in_stock(scores, test):
    assert [(course["right"][test], course["wrong"][test]) for course in scores] == [(1, 0)] * 3


@pytest.mark.parametrize("test", [*OTHER_TESTS, "zero-points", "task", "essay"])
def test_score_is_the_same_as_in_stock(scores, test):
    stock, *ours = [(course["right"][test], course["wrong"][test]) for course in scores]
    assert ours == [stock, stock]


def test_excluded_student_is_not_graded(scores):
    assert [sorted(course) for course in scores] == [["right", "wrong"]] * 3


@pytest.mark.parametrize("name", ["draw", "display", "partial-credit"])
def test_outputs_are_the_same_kind_as_in_stock(courses, name):
    def outputs(root):
        cells = json.loads((root / "autograded/right" / NAME / f"{NAME}.ipynb").read_text())[
            "cells"
        ]
        (found,) = [c for c in cells if c["metadata"].get("nbgrader", {}).get("grade_id") == name]
        return [(output["output_type"], sorted(output["data"])) for output in found["outputs"]]

    stock, *ours = map(outputs, courses)
    assert stock
    assert ours == [stock, stock]


def test_notebook_in_another_language_is_refused(tmp_path):
    make_course(tmp_path, [answer("a", "x <- 1"), graded("t", 1, "stopifnot(x == 1)")])
    path = tmp_path / "source/hw/hw.ipynb"
    path.write_text(path.read_text().replace('"python3"', '"ir"').replace('"python"', '"R"'))
    message = run(tmp_path, "grader", "release", "hw", status=1)
    assert "Python" in message
    assert "Traceback" not in message
