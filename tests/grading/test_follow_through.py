import pytest
from courses import answer, grade_answers, graded, make_course

from grader.course.config import Course
from grader.grading.notebook_run import Options
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source


def checked(grade_id, value, uses=()):
    source = f"""
        from grader import check, expect
        @check("{grade_id}", uses={list(uses)})
        def _():
            expect({value}).equal()
    """
    return graded(f"{grade_id}-tests", 1, source)


CELLS = [
    answer("double", "def double(x):\n    return 2 * x"),
    checked("double", "double(5)"),
    answer("table", "table = [double(n) for n in range(3)]"),
    checked("table", "table", uses=["double", "table"]),
    answer("total", "total = sum(table) + double(10)"),
    checked("total", "total", uses=["double", "table"]),
    graded("plain", 1, "assert total == 26"),
]
WRONG = {"double": "def double(x):\n    return x + 2"}


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    config = "c.ExecutePreprocessor.timeout = 1"
    course = Course.load(make_course(tmp_path_factory.mktemp("course"), CELLS, config))
    assignment = from_source(course, "hw")
    with open_pipeline(course, assignment, sandbox="if available") as pipeline:
        yield pipeline


@pytest.fixture
def grade(pipeline):
    return lambda answers: grade_answers(pipeline, answers)


def earned(graded):
    return [score.earned for score in graded.result.scores]


@pytest.mark.parametrize(
    "body",
    ["return x + 2", "raise ValueError", "import time; time.sleep(9)", "import os; os._exit(0)"],
)
def test_one_slip_costs_points_once_except_in_plain_tests(grade, body):
    outcome = grade({"double": f"def double(x):\n    {body}"})
    assert earned(outcome) == [0, 1, 1, 0]
    followed = [score.verdicts[0].followed for score in outcome.result.scores]
    assert followed == [(), ("double",), ("double", "table"), ()]


def test_the_name_under_test_is_never_replaced(grade):
    assert earned(grade(WRONG | {"table": "table = [double(n) for n in range(5)]"})) == [0, 0, 1, 0]


def test_a_blank_answer_earns_nothing(grade):
    assert earned(grade(WRONG | {"table": ""})) == [0, 0, 1, 0]


def test_nothing_but_verdicts_leaves_the_second_run(grade):
    outcome = grade(WRONG | {"total": "total = double(111111)\nprint(total)"})
    assert earned(outcome) == [0, 1, 0, 0]
    assert "111113" in repr(outcome)
    assert "222222" not in repr(outcome)


def test_how_the_second_run_fails_cannot_tell_a_reference_value(grade):
    def reason(errors):
        answers = WRONG | {"total": f"raise {errors}[double(1) == 2]"}
        return str(grade(answers).result.scores[2].verdicts[0].reason)

    assert reason("[OSError, KeyError]") == reason("[OSError, TypeError]")
    assert "with a correct `double` and `table` too" in reason("[OSError, KeyError]")
    assert "OSError" in reason("[OSError, OSError]")


def test_it_can_be_turned_off(pipeline):
    work = pipeline.bench.assignment.answered(WRONG)
    assert pipeline.score(work, Options(follow_through=False)).earned == 0
