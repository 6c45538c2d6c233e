"""Nothing but fixed wording reaches a student from a run that held hidden inputs."""

import pytest
from courses import answer, grade_answers, graded, hand_in, make_course

from grader.checks.failure_messages import Why
from grader.course.config import Course
from grader.grading.batch import grade_class
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source, release
from grader.reports.feedback.student_page import write_feedback

SECRET = "4827"
SOLUTION = "def f(x):\n    ### BEGIN SOLUTION\n    return [x]\n    ### END SOLUTION"
TESTS = [
    graded(
        "checks",
        2,
        f"""
        from grader import check, expect
        ### BEGIN HIDDEN TESTS
        @check("Hidden", forbid=["statistics"])
        def _():
            expect(f({SECRET})).equal()
        ### END HIDDEN TESTS
        @check("Visible")
        def _():
            expect(f(1)).equal()
        """,
    ),
    graded("asserts", 1, "assert f(1) == [1]"),
]
# Each answer remembers the hidden input, and tries to tell it in the visible tests as well.
SEEN = "import sys\nseen = []\ndef f(x):\n    seen.append(x)\n    x = seen[0]\n    "
TELLING = {
    "line": "exec(compile('\\n' * (x - 1) + '1/0', sys._getframe().f_code.co_filename, 'exec'))",
    "syntax": "raise SyntaxError('', (sys._getframe().f_code.co_filename, x, 1, ''))",
    "message": "raise ValueError(x)",
    "type": "raise type(f'E{x}', (Exception,), {})",
    "length": "return [0] * x",
    "shape": "import numpy; return numpy.zeros((x, 2))",
    "key": "return {x: x}",
    "object": "return type(f'T{x}', (), {})()",
    "printed": "print(x); print(x, file=sys.stderr); display(x)",
    "file": "open(f'{x}.png', 'w'); open(f'/{x}/file')",
    "import": "__import__(f'library{x}')",
    "credit": "f.credit = x / 10_000",
    "forged": """from grader.engine import transcript as t
    send, text = get_ipython().channel.send, f"Error{x}"
    send(t.Flagged(text))
    send(t.Checked(2, "Visible", text, x, text, (text,), (text,), (), text, None))
    send(t.Checked(2, text, text, x, text, (), (), (), "", None))
    send(t.Raised(3, t.Failure("error", text, text, 1, x)))""",
}


def test_no_way_of_failing_puts_a_hidden_input_on_the_feedback_page(tmp_path):
    partial = graded("partial", 1, "f(1)\ngetattr(f, 'credit', 1)")
    course = Course.load(make_course(tmp_path, [answer("f", SOLUTION), *TESTS, partial]))
    release(course, "hw")
    for student, code in TELLING.items():
        hand_in(tmp_path, student, {"f": SEEN + code + "\n" * 5000 + "pass"})
    grade_class(course, "hw", sandbox="if available")
    pages = {path.parts[-3]: path.read_text() for path in write_feedback(course, "hw")}
    assert pages.keys() == TELLING.keys()
    assert [name for name, page in pages.items() if SECRET in page or "4,827" in page] == []
    assert "ZeroDivisionError: Something is divided" in pages["line"]
    assert "0.48" in pages["credit"]
    assert "There are too many items." in pages["length"]


@pytest.mark.parametrize("tests", [TESTS, TESTS[1:]], ids=["hidden", "all visible"])
def test_the_students_line_is_shown_only_where_it_can_carry_no_secret(tmp_path, tests):
    course = Course.load(make_course(tmp_path, [answer("f", SOLUTION), *tests]))
    assignment = from_source(course, "hw")
    with open_pipeline(course, assignment, sandbox="if available") as pipeline:
        raised, syntax, rare = (
            grade_answers(pipeline, {"f": f"def f(x):\n    {body}"}).result.scores[-1].verdicts[0]
            for body in ("return x / 0", "return x x", "raise BufferError")
        )
    if tests is TESTS:
        assert raised.reason.line is None
        assert "line 2: return x / 0" in raised.detail
    else:
        assert "line 2 of your cell: `return x / 0`" in str(raised.reason)
    assert syntax.reason.line == (2, "return x x")
    assert (rare.reason.kind, rare.reason.arguments) == (Why.OTHER_ERROR, ())
