"""Generated cases score, and their examples explain. No secret passes from the one to the other."""

import html
import json
import re

import numpy as np
import pytest
from courses import answer, grade_answers, graded, hand_in, make_course, run

from grader.assignment.snapshot import released
from grader.checks.failure_messages import Why
from grader.checks.values import model
from grader.course.config import Course
from grader.grading.batch import grade_class
from grader.grading.pipeline import open_pipeline
from grader.release.build import release
from grader.reports.feedback.student_page import write_feedback

LITERAL = 7_391_846_205
SOLUTION = """
    def halves(values):
        ### BEGIN SOLUTION
        return values / 2
        ### END SOLUTION
    def code(number):
        ### BEGIN SOLUTION
        return 3 * number + 5_000_000_000
        ### END SOLUTION
"""
CELLS = [
    answer("f", SOLUTION),
    graded(
        "halves",
        2,
        """
        from grader import call, check, expect
        import numpy as np
        @check("Shown", weight=0)
        def _():
            expect(halves(np.array([2.0, 5.0]))).close()
        ### BEGIN HIDDEN TESTS
        def some(draw):
            return draw.numbers((1, 30))
        @check("Any numbers", cases=12)
        def _(draw):
            expect(call(halves, some(draw))).close()
        ### END HIDDEN TESTS
        """,
    ),
    graded(
        "code",
        2,
        f"""
        from grader import call, check, expect
        @check("Shown", weight=0)
        def _():
            expect(code(1)).equal()
        ### BEGIN HIDDEN TESTS
        SECRET = {LITERAL}
        @check("Literal")
        def _():
            expect(code(SECRET)).equal()
        @check("Generated", cases=3)
        def _(draw):
            expect(call(code, int(draw.rng.randint(10**9, 2 * 10**9)))).equal()
        ### END HIDDEN TESTS
        """,
    ),
]
CODE = "\ndef code(number):\n    return 3 * number + 5_000_000_000"
# It knows the form of the secrets, but not their values: long numbers, and a seed in hexadecimal.
SPY = r"""
import gc, linecache, re, sys
def loot():
    texts = [line for entry in linecache.cache.values() if len(entry) == 4
             if "check" in "".join(entry[2]) and "site-packages" not in entry[3]
             for line in entry[2]]
    frame, seen = sys._getframe(), set()
    pending = []
    while frame:
        pending += frame.f_locals.values()
        frame = frame.f_back
    for _ in range(7):
        pending = [each for each in pending if id(each) not in seen and not seen.add(id(each))]
        texts += [repr(each) for each in pending if type(each) in (int, bytes, str)]
        pending = gc.get_referents(*(each for each in pending if is_ours(each)))
    found = re.findall(r"\b(?:[0-9a-f]{32}|[1-9]\d{9,10})\b", " ".join(texts))
    return " ".join(sorted(set(found), key=lambda each: (-len(each), each[0] != "7")))
def is_ours(value):
    plain = type(value) in (dict, list, tuple) and len(value) < 100
    return plain or type(value).__module__.startswith("grader.")
def halves(values):
    return values / 2
def code(number):
    """
SPIES = {
    "returns": "return loot()",
    "raises": "raise ValueError(loot())",
    "prints": "print(loot()); print(loot(), file=sys.stderr); return 0",
    "leaves a file": "open('kept', 'a').write(f'{number} '); return open('kept').read()",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    config = "c.ExecutePreprocessor.timeout = 4\nc.Grader.seed = 'test'"
    course = Course.load(make_course(tmp_path_factory.mktemp("course"), CELLS, config))
    release(course, "hw")
    return course


@pytest.fixture(scope="module")
def pipeline(course):
    with open_pipeline(course, released(course, "hw"), sandbox="if available") as pipeline:
        yield pipeline


def verdicts(pipeline, body):
    source = f"import numpy as np\ndef halves(values):\n    {body}{CODE}"
    return grade_answers(pipeline, {"f": source}).result.scores[0].verdicts


def test_right_work_passes_and_needs_no_second_run(course):
    with open_pipeline(course, released(course, "hw"), sandbox="if available") as pipeline:
        pipeline.examples._prepared = None
        assert all(each.passed for each in verdicts(pipeline, "return [v * 0.5 for v in values]"))


def test_the_example_is_a_small_call_that_shows_the_mistake(pipeline):
    shown, hidden = verdicts(pipeline, "return (values / 2).astype(values.dtype)")
    assert shown.passed
    assert not hidden.passed
    assert len(hidden.example.code) < 60
    values = eval(hidden.example.code, {"np": np, "halves": lambda values: values})
    assert values.dtype.kind == "i"
    assert f"expected: {(values / 2).tolist()}".replace(".0", "") in hidden.example.detail


def test_an_error_comes_with_its_message_and_the_students_line(pipeline):
    example = verdicts(pipeline, "return values / 2 + 0 * values[1]")[1].example
    assert re.fullmatch(r"halves\(np.array\(\[[^,]+\]\)\)", example.code)
    assert "index 1 is out of bounds" in example.detail
    assert example.reason.line == (3, "return values / 2 + 0 * values[1]")


def test_a_changed_argument_fails(pipeline):
    hidden = verdicts(pipeline, "half = values / 2; values.sort(); return half")[1]
    assert hidden.reason.kind is Why.CHANGED_ARGUMENT
    assert hidden.example.detail == "changed: argument 1"


def test_a_visible_check_without_cases_shows_its_values(pipeline):
    example = verdicts(pipeline, "return values / 3")[0].example
    assert example.code == ""
    assert "expected: [1, 2.5]" in example.detail


def test_an_endless_loop_is_shown_with_its_input(pipeline):
    example = verdicts(pipeline, "while len(values) == 1: pass\n    return values / 2")[1].example
    assert example.reason.kind is Why.TIMEOUT
    assert "," not in example.code


def test_no_page_tells_a_scoring_input_a_reference_or_the_seed(course, pipeline):
    literal, generated = pipeline.solution.reference.checks["hw", "code"][1:]
    values = [model.loads(each.value) for each in (*literal.observations, *generated.observations)]
    references = [value for value in values if isinstance(value, int)]
    inputs = [(value - 5_000_000_000) // 3 for value in references]
    seed = pipeline.bench.assignment.pools.seed
    secrets = [*map(str, references + inputs), seed]
    assert len(secrets) == 9
    assert LITERAL in inputs

    # The search works: in the run that scores, whose values only staff see, it finds them.
    seen = grade_answers(pipeline, {"f": SPY + SPIES["raises"]}).result.scores[1].verdicts
    assert all(str(each) in seen[2].detail for each in (LITERAL, seed, inputs[1]))

    for number, body in enumerate(SPIES.values()):
        hand_in(course.root, f"spy{number}", {"f": SPY + body})
    grade_class(course, "hw", sandbox="if available")
    pages = [html.unescape(path.read_text()) for path in write_feedback(course, "hw")]
    assert len(pages) == len(SPIES)
    for page in pages:
        assert "An example to try in your notebook" in page
        assert [secret for secret in secrets if secret in page] == []
    assert re.search(r"ValueError: [\d ]*\b1\d{9}\b", pages[1])


def test_a_visible_check_with_cases_shows_examples_and_scores_on_other_inputs(tmp_path):
    test = """
        from grader import call, check, expect
        @check("Any number", cases=4)
        def _(draw):
            expect(call(code, int(draw.rng.randint(10**6)))).equal()
    """
    course = Course.load(make_course(tmp_path, [CELLS[0], graded("code", 1, test)]))
    release(course, "hw")
    file = json.loads((course.folder("release", "hw") / "visible-checks.json").read_text())
    shown = [each["value"] for each in next(iter(file["checks"].values()))][1::2]
    table = {(value - 5_000_000_000) // 3: value for value in shown}
    copied = hand_in(tmp_path, "copied", {"f": f"code = lambda n: {table}.get(n)"})
    wrong = hand_in(tmp_path, "wrong", {"f": "code = lambda n: n"})

    assert "✓ Any number" in run(copied, "grader", "check", "hw.ipynb")
    assert re.search(r"example:\s+code\(\d+\)", run(wrong, "grader", "check", "hw.ipynb", status=1))
    with open_pipeline(course, released(course, "hw"), sandbox="if available") as pipeline:
        assert grade_answers(pipeline, {"f": f"code = {table}.get"}).result.earned == 0
