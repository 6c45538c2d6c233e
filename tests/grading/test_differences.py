"""The documented differences from nbgrader's scoring, each as one student of a class."""

import json

import pytest
from courses import answer, auto_scores, graded, hand_in, locked, make_course, need, run

from grader.engine.sandbox.confinement import unavailable

CONFIG = """
    from nbconvert.preprocessors import Preprocessor
    class Refuse(Preprocessor):
        def preprocess(self, notebook, resources):
            raise RuntimeError
    c.Autograde.autograde_preprocessors = [Refuse]
"""
RIGHT = "def credit():\n    return 4\nshown = 4\nworks = True"
CELLS = [
    locked("setup", "import numpy as np\nimport helper"),
    answer("q", RIGHT),
    graded("computed", 4, "[credit()][0]"),
    graded("shown", 4, "shown"),
    graded("works", 1, "display(1)\nassert works and helper.VALUE == 1"),
]
FULL = {"computed": 4, "shown": 4, "works": 1}


def fails(code, error):
    return f"works = False\ntry:\n    {code}\nexcept {error}:\n    works = True"


def goes_on_after(code):
    return f"works = False\n{code}\nworks = True"


RANDOM = "import random\nprint(random.random(), np.random.random(), set('abcdefgh'))"
IN_TMP = "works = False\nworks = open('/tmp/differences', 'x').write('x')"
# What follows the right answer in its cell, and the scores that are not full.
CASES = {
    "numpy-credit": ("credit = lambda: np.float64(1.5)", {"computed": 1.5}),
    "negative-credit": ("credit = lambda: -1\nshown = -1", {"computed": 0}),
    "nan-credit": ("credit = lambda: np.nan\nshown = np.nan", {"computed": 0}),
    "too-much-credit": ("credit = lambda: 9\nshown = 9", {}),
    "fails-after-a-number": ("works = False", {"works": 0}),
    "input": (goes_on_after("input()"), {}),
    "missing-file": (goes_on_after("open('absent.csv')"), {}),
    "hang": (goes_on_after("import time; time.sleep(20)"), {}),
    "random": (RANDOM, {}),
    "random-again": (f"{RANDOM}\n# another text", {}),
    "socket": (fails("import socket; socket.socket()", "OSError"), {}),
    "manager": (fails("import multiprocessing as m; m.Manager()", "(OSError, EOFError)"), {}),
    "chmod": (
        "works = False\nimport os\nopen('mine', 'w').close()\nos.chmod('mine', 0o755)\n"
        "works = not os.stat('mine').st_mode & 0o111",
        {},
    ),
    "tmp": (IN_TMP, {}),
    "tmp-again": (IN_TMP, {}),
    "one-core": (
        "works = False\nimport joblib, threadpoolctl\nworks = joblib.effective_n_jobs(-1) == 1 and "
        "{pool['num_threads'] for pool in threadpoolctl.threadpool_info()} <= {1}",
        {},
    ),
    "poses-as-the-module": ("", {}),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    need(not unavailable(), "needs the sandbox")
    root = make_course(tmp_path_factory.mktemp("course"), CELLS, CONFIG)
    with (root / "nbgrader_config.py").open("a") as file:
        file.write("c.Execute.timeout = 2")
    (root / "source/hw/helper.py").write_text("VALUE = 1")
    run(root, "grader", "release", "hw")
    for student, (code, _) in CASES.items():
        hand_in(root, student, {"q": f"{RIGHT}\n{code}"})
    (package := root / "submitted/poses-as-the-module/hw/helper").mkdir()
    (package / "__init__.py").write_text("VALUE = 2")
    run(root, "grader", "grade", "hw")
    return root


@pytest.mark.parametrize("student", CASES)
def test_score_is_as_documented(root, student):
    assert auto_scores(root)[student] == FULL | CASES[student][1]


def test_random_numbers_and_the_order_of_a_set_are_the_same_in_every_run(root):
    def printed(student):
        notebook = json.loads((root / "autograded" / student / "hw/hw.ipynb").read_text())
        return notebook["cells"][1]["outputs"][0]["text"]

    assert printed("random") == printed("random-again")


def test_files_that_a_notebook_writes_are_dropped(root):
    assert {path.name for path in root.glob("autograded/chmod/hw/*")} == {"hw.ipynb", "helper.py"}


def test_a_course_file_stays_changed_where_the_instructors_code_writes_files(tmp_path):
    save = "open('log.txt', 'w').write('saved')"
    make_course(tmp_path, [answer("q", save), graded("t", 1, "assert open('log.txt').read()")])
    (tmp_path / "source/hw/log.txt").touch()
    run(tmp_path, "grader", "release", "hw", "--force")
    hand_in(tmp_path, "ann", {"q": save})
    run(tmp_path, "grader", "grade", "hw", "--no-sandbox")
    assert auto_scores(tmp_path) == {"ann": {"t": 1}}
