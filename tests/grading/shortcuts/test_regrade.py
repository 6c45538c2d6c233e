"""What runs again after a check has changed, and how often an endless loop is waited for."""

import json
from dataclasses import replace

from courses import answer, graded, make_course

from grader.course.config import Course
from grader.engine.transcript import Checked
from grader.grading.pipeline import open_pipeline
from grader.release.build import from_source
from grader.repair.submission import Submission

HEAD = "from grader import check, expect\n"


def check(name, value, options=""):
    return f"@check('{name}'{options})\ndef _():\n    expect({value}).equal()\n"


def cells(first="one()"):
    return [
        answer("one", "def one():\n    return 1"),
        graded("one-test", 1, HEAD + check("one", first)),
        answer("two", "def two():\n    return 2 * one()"),
        graded("two-test", 1, HEAD + check("two", "two()", ", uses=['one']")),
        answer("three", "def three():\n    return 3"),
        graded("three-test", 1, HEAD + check("three", "three()")),
    ]


def opened(root, cells, config=""):
    course = Course.load(make_course(root, cells, config))
    return open_pipeline(course, from_source(course, "hw"), jobs=1)


def submission(pipeline, answers):
    notebook = pipeline.bench.assignment.answered(answers).notebooks["hw"]
    return Submission({"hw.ipynb": json.dumps(notebook.as_json()).encode()})


def recording(pipeline, transcripts):
    def execute(job):
        transcripts.append(pipeline.bench.execute(job))
        return transcripts[-1]

    return replace(pipeline, bench=replace(pipeline.bench, execute=execute))


def checks_run(transcripts):
    events = (event for each in transcripts for cell in each.cells.values() for event in cell)
    return [event.name for event in events if isinstance(event, Checked)]


def test_a_changed_check_runs_alone_but_for_the_credit_that_follows_from_it(tmp_path):
    with opened(tmp_path / "before", cells()) as pipeline:
        right = submission(pipeline, {})
        wrong = submission(pipeline, {"one": "def one():\n    return 5"})
        earlier = [pipeline.grade(each, "ann").result for each in (right, wrong)]
    assert [result.earned for result in earlier] == [3, 2]
    with opened(tmp_path / "after", cells("one() > 0")) as pipeline:
        transcripts = []
        result = recording(pipeline, transcripts).grade(right, "ann", earlier=earlier[0]).result
        assert (result.earned, checks_run(transcripts)) == (3, ["one"])
        # Now that `one` passes, `two` is no longer excused by it.
        transcripts.clear()
        result = recording(pipeline, transcripts).grade(wrong, "ann", earlier=earlier[1]).result
        assert [score.earned for score in result.scores] == [1, 0, 1]
        assert checks_run(transcripts) == ["one", "two"]


def test_an_endless_loop_uses_up_one_timeout_and_spares_other_answers(tmp_path):
    many = "".join(check(f"call {n}", f"f({n})") for n in range(8))
    source = [answer("f", "def f(n):\n    return n"), graded("f-test", 8, HEAD + many), *cells()]
    endless = "def f(n):\n    while n != 6:\n        pass\n    return n"
    with opened(tmp_path, source, "c.ExecutePreprocessor.timeout = 3") as pipeline:
        scored = pipeline.score(pipeline.bench.assignment.answered({"f": endless}))
    assert [score.earned for score in scored.scores] == [1, 1, 1, 1]
    # Processor time, which a busy machine does not stretch.
    assert scored.run.events(("hw", "f-test"))[-1].seconds < 2 * 3
