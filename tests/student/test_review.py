"""Submit says what it sends, and nothing worse replaces good work unasked."""

import json
import shutil
from datetime import timedelta

import pytest
from courses import run
from student.campus import CUBE, DOUBLE, RIGHT, fill_in, grade, words

from grader.course.clock import now
from grader.course.submitted_folder import submitted_time
from grader.exchange import operations
from grader.record.actions import schedule
from grader.record.grades import read_grades

YES = "--Review.yes=True"


def make_due(course, when=None):
    schedule.set_due(course, "hw", when or now())
    operations.update_students(course)


def sent(course):
    return sorted(path.name for path in course.exchange.glob("test/inbound/*/*.ipynb"))


def terminal(ann, *options, status=0):
    return run(ann.home, "nbgrader", "submit", "hw/", "--course", "test", *options, status=status)


def test_it_names_the_file_and_what_is_unanswered_and_sends_only_when_agreed(course, ann):
    fill_in(ann.notebook, {"double": DOUBLE})
    question = ann.press("submit").question
    assert words(question.html) == "hw.ipynb will be graded. Not answered yet: 2. Cube; 3. Why."
    assert not question.is_risky and not sent(course)
    assert "receipt" in words(ann.accept(question).question.html)
    assert sent(course) == ["hw.ipynb"] and "this one counts" in ann.text()
    fill_in(ann.notebook, RIGHT)
    assert "Changed since you submitted" in ann.text()


@pytest.mark.parametrize("copy", ["hw/mine.ipynb", "mine.ipynb", "elsewhere/mine.ipynb"])
def test_of_two_copies_only_the_chosen_one_is_sent(course, ann, copy):
    fill_in(ann.notebook, {"double": DOUBLE})
    (ann.home / "elsewhere").mkdir()
    fill_in(ann.notebook, RIGHT, save_as=ann.home / copy)
    choice = ann.press("submit").question
    assert choice.title == "Which file should be graded?" and "3 answered" in words(choice.html)
    path = "mine.ipynb" if copy.startswith("hw/") else f"../{copy}"
    question = ann.accept(choice, **{"file hw": path}).question
    assert "Not sent: hw.ipynb." in words(question.html)
    ann.accept(question)
    assert sent(course) == ["mine.ipynb"] and ann.notebook.exists()


def test_an_untouched_original_beside_a_copy_is_no_question(ann):
    fill_in(ann.notebook, RIGHT, save_as=ann.notebook.with_name("mine.ipynb"))
    assert "mine.ipynb will be graded." in words(ann.press("submit").question.html)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_an_unreadable_notebook_is_refused(course, ann, kept):
    data = ann.notebook.read_bytes()
    ann.notebook.write_bytes(data[: int(kept * len(data))])
    refusal = ann.press("submit").question
    assert refusal.title == "NOT submitted" and "hw.ipynb cannot be read" in words(refusal.html)
    assert "cannot be read" in terminal(ann, YES, status=1)
    assert not refusal.accept and not sent(course)


def test_worse_work_is_warned_of_and_the_earlier_attempt_can_be_had_back(course, ann):
    fill_in(ann.notebook, RIGHT)
    code = ann.submit().split("receipt ")[1][:12]
    shutil.copy(course.root / "release/hw/hw.ipynb", ann.notebook)
    fill_in(ann.notebook, {"cube": CUBE})
    question = ann.press("submit").question
    for said in (words(question.html), terminal(ann, status=1)):
        assert "1 of 2 visible checks pass, and 2 did before" in said
        assert "this does not: 1. Double; 3. Why." in said
    assert question.is_risky and len(sent(course)) == 1
    ann.accept(ann.press("restore", receipt=code).question)
    assert "same work" in words(ann.press("submit").question.html)
    assert "definition" not in (ann.home / "hw-backup-1/hw.ipynb").read_text()


def test_work_that_changes_or_turns_late_while_the_dialog_is_open_is_reviewed_again(course, ann):
    ann.submit()
    make_due(course, now() + timedelta(seconds=50))
    question = ann.press("submit").question
    fill_in(ann.notebook, RIGHT)
    question = ann.accept(question).question
    assert "Every question has an answer" in words(question.html)
    assert "not compared" in words(question.html), "so close to the deadline, nothing is run"
    make_due(course)
    said = words(ann.accept(question).question.html)
    assert "LATE" in said and "replaces an attempt that was on time" in said and "10% off" in said
    assert len(sent(course)) == 1


def test_the_same_work_again_is_never_late(course, ann):
    fill_in(ann.notebook, RIGHT)
    ann.submit()
    make_due(course, due := now())
    notebook = json.loads(ann.notebook.read_text())
    notebook["cells"][2] |= {"execution_count": 7, "id": "other"}
    ann.notebook.write_text(json.dumps(notebook))
    (ann.home / "hw/Untitled.ipynb").write_text('{"cells": [], "nbformat": 4}')
    assert "on time" in ann.submit()
    fill_in(ann.notebook, {"why": "A late thought."})
    assert "LATE" in terminal(ann, YES)
    operations.collect(course, "hw")
    assert submitted_time(course.folder("submitted", "hw", "ann")) > due
    fill_in(ann.notebook, RIGHT)
    assert "on time" in terminal(ann, YES)
    grade(course)
    (result,) = read_grades(course, "hw")
    assert (result.seconds_late, result.total) == (0, 10)


def test_the_terminal_needs_to_be_told_which_of_two_copies(course, ann):
    fill_in(ann.notebook, {"double": DOUBLE})
    fill_in(ann.notebook, RIGHT, save_as=ann.notebook.with_name("mine.ipynb"))
    assert "--Review.file=NAME" in terminal(ann, status=1)
    assert "not a copy with answers" in terminal(ann, "--Review.file=none.ipynb", status=1)
    assert "mine.ipynb will be graded" in terminal(ann, "--Review.file=hw/mine.ipynb")
    assert sent(course) == ["mine.ipynb"]
