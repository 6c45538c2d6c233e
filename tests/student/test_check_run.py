"""Check repairs as grading does, agrees with it, and can be stopped."""

import json
import time

import psutil
from courses import cell, run
from student.campus import CUBE, DOUBLE, RIGHT, fill_in, finished, grade

from grader.record.grades import read_grades


def mangle(path):
    """Leave an answer beside its cell, turn a test into Markdown, and empty the written answer."""
    fill_in(path, {"cube": "def cube(x):\n    return x", "why": ""})
    notebook = json.loads(path.read_text())
    notebook["cells"][6]["cell_type"] = "markdown"
    notebook["cells"].insert(3, cell(DOUBLE))
    path.write_text(json.dumps(notebook))


def test_it_finds_what_grading_finds_and_calls_nothing_else_a_success(course, ann):
    mangle(ann.notebook)
    assert not ann.press("check").question
    shown = ann.text()
    assert "1 of 2 checks pass" in shown and "✓ 1. Double" in shown and "✗ 2. Cube" in shown
    assert "3. Why Not answered" in shown
    ann.submit()
    grade(course)
    (graded,) = read_grades(course, "hw")
    verdicts = [one for score in graded.result.scores for one in score.verdicts]
    assert [one.passed for one in verdicts if not one.hidden] == [True, False]

    fill_in(ann.notebook, {"cube": CUBE})
    assert "before your last changes" in (shown := ann.text())
    assert "2. Cube Not checked yet" in shown and "✓ 1. Double" in shown


def test_the_command_agrees_with_and_without_the_release_at_hand(ann, tmp_path):
    mangle(ann.notebook)
    with_release = run(ann.home, "grader", "check", "hw/hw.ipynb", status=1)
    alone = run(tmp_path, "grader", "check", ann.notebook, status=1)
    for said in (with_release, alone):
        assert "✓ Double of two" in said and "✗ Cube of two" in said and "Not answered" in said
    assert "it is code again" in with_release


def test_an_endless_loop_can_be_stopped_and_keeps_nobody_from_submitting(ann):
    fill_in(ann.notebook, {**RIGHT, "double": "while True: pass"})
    before = set(psutil.Process().children())
    job = ann.start("check")
    while not (started := set(psutil.Process().children()) - before):
        time.sleep(0.02)
    assert "Checking" in ann.text() and "receipt" in ann.submit()
    ann.press("stop", job=job.id)
    assert not finished(job).question and "Checking" not in ann.text()
    assert not any(process.is_running() for process in started)


def test_an_assignment_in_another_language_goes_to_nbgraders_validate(course, ann):
    for path in (ann.notebook, course.exchange / "test/outbound/hw/hw.ipynb"):
        notebook = json.loads(path.read_text())
        notebook["metadata"]["kernelspec"]["language"] = "hy"
        path.write_text(json.dumps(notebook))
    assert "only Python" not in ann.text()
    assert "did not provide a response" in ann.press("check").question.html
    assert "receipt" in ann.submit()
