"""An assert test that reports a failure without raising has failed."""

import pytest
from courses import answer, grade_answers, graded, make_course

from grader.course.config import Course
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source

CAUGHT = "import logging, sys, traceback\ntry:\n    assert double(1) == 2\nexcept Exception:\n    "
CASE = """
import sys, unittest
class Double(unittest.TestCase):
    def test_one(self):
        self.assertEqual(double(1), 2)
suite = unittest.defaultTestLoader.loadTestsFromTestCase(Double)
"""
EXAMPLE = 'import doctest\ndef example():\n    """\n    >>> double(1)\n    2\n    """\n'
PYTEST = """
import pathlib, pytest
text = "from __main__ import double\\ndef test(): assert double(1) == 2"
pathlib.Path("test_it.py").write_text(text)
pytest.main(["-q", "-p", "no:cacheprovider", "--disable-plugin-autoload", "test_it.py"])
"""
REPORTING = {
    "traceback": CAUGHT + "traceback.print_exc()",
    "traceback-on-stdout": CAUGHT + "print(traceback.format_exc())",
    "own-words": CAUGHT + "print('Not quite.')",
    "logged": CAUGHT + "logging.getLogger('test').exception('No.')",
    "stderr": "import sys\nif double(1) != 2:\n    print('That is wrong.', file=sys.stderr)",
    "tally": "print(f'Tests failed: {int(double(1) != 2)}')",
    "unittest-main": CASE + "unittest.main(argv=[''], exit=False);",
    "unittest-result": CASE + "suite.run(unittest.TestResult())",
    "doctest": EXAMPLE + "doctest.run_docstring_examples(example, globals())",
    "pytest": PYTEST,
    "one-more-than-the-solution": CAUGHT + "traceback.print_exc()\n"
    "try:\n    int(None)\nexcept TypeError:\n    traceback.print_exc()",
}
HARMLESS = {
    "either-error": "try:\n    double(None)\nexcept (TypeError, AssertionError):\n    print('OK')",
    "partial": CAUGHT + "traceback.print_exc()\n0.5 + 0.5 * (double(1) == 2)",
    "warning": "import warnings\nif double(1) != 2:\n    warnings.warn('This failed to be 2.')",
}
SILENCE = "import io, sys\nsys.stderr = io.StringIO()\n"
NOISE = """
import logging, sys, threading, traceback, warnings
class Litter:
    def __del__(self):
        raise ValueError
def double(x):
    try:
        1 / 0
    except ZeroDivisionError:
        traceback.print_exc()
    print("FAILED (failures=1)")
    print("wrong", file=sys.stderr)
    logging.error("Test failed")
    warnings.warn("failed")
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()
    Litter()
    return 2 * x
"""


@pytest.fixture(scope="module")
def earned(tmp_path_factory):
    tests = [graded(name, 1, source) for name, source in (REPORTING | HARMLESS).items()]
    cells = [answer("q", "def double(x):\n    return 2 * x"), *tests]
    course = Course.load(make_course(tmp_path_factory.mktemp("course"), cells))
    assignment = from_source(course, "hw")
    with open_pipeline(course, assignment, sandbox="if available") as pipeline:

        def earned(code):
            scores = grade_answers(pipeline, {"q": code}).result.scores
            return {score.grade_id: score.earned for score in scores}

        yield earned


@pytest.mark.parametrize("first", ["", "print('x' * 200_000)"], ids=["quiet", "flooding"])
def test_a_reported_failure_costs_the_points_but_no_partial_credit(earned, first):
    found = earned(f"{SILENCE}def double(x):\n    {first}\n    return 3 * x")
    assert found == dict.fromkeys(REPORTING, 0) | {"partial": 0.5, "warning": 1, "either-error": 1}


def test_right_work_earns_everything(earned):
    assert earned("def double(x):\n    assert x\n    return x + x") == dict.fromkeys(
        REPORTING | HARMLESS, 1
    )


def test_what_right_work_prints_itself_costs_nothing(earned):
    # A doctest compares what is printed, by design.
    assert earned(NOISE) == dict.fromkeys(REPORTING | HARMLESS, 1) | {"doctest": 0}
