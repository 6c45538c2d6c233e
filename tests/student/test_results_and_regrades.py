"""Results on submit and regrade requests, from the student's panel to the staff's commands."""

import shutil
from datetime import timedelta

import pytest
from courses import run
from student.campus import ONLY_FOR_TWO, RIGHT, fill_in, grade, words

from grader.course.clock import now
from grader.errors import GraderError
from grader.exchange import operations
from grader.exchange.services import desk, regrades, results
from grader.reports.feedback.student_page import write_feedback


def test_results_are_off_until_switched_on_and_end_with_the_tries(course, ann):
    fill_in(ann.notebook, {**RIGHT, "double": ONLY_FOR_TWO})
    ann.submit()
    grade(course)
    assert "another number" not in ann.text()
    assert "Tries for each student: 1" in run(course.root, "grader", "results", "hw", "--tries", 1)
    operations.after_grading(course, "hw")
    shown = ann.text()
    assert "8 of 10 automatic points" in shown and "✗ Double of another number" in shown
    assert "0 of 1 tries left" in shown and "7919" not in shown

    # Neither a new mailbox nor an empty cache brings a try back.
    shutil.rmtree(ann.home / ".cache")
    fill_in(ann.notebook, RIGHT)
    ann.text()
    operations.update_students(course)
    assert "no tries left" in words(ann.press("submit").question.html)
    ann.submit()
    grade(course)
    assert "counts, but gets no result" in (shown := ann.text()) and "10 of 10" not in shown
    results.set_tries(course, "hw", 2)
    operations.after_grading(course, "hw")
    assert "10 of 10 automatic points" in ann.text()


# nbgrader's list leaves each feedback page open.
@pytest.mark.filterwarnings("ignore:unclosed file.*html:ResourceWarning")
def test_a_regrade_goes_from_the_feedback_to_the_queue_and_back(course, ann, monkeypatch):
    monkeypatch.setattr("grader.panel.actions.REPLY_SECONDS", 0)

    def ask(cell="hw/double-tests", text="Mine is <b>right</b>.\x1b[2J"):
        box = ann.cards.catalogue.find("test", "hw").mailbox
        request = box.send("regrade", "hw", cell=cell, text=text)
        desk.answer_requests(course)
        return box.reply(request).text

    fill_in(ann.notebook, {**RIGHT, "double": ONLY_FOR_TWO})
    ann.notebook.rename(ann.notebook.with_name("Work.ipynb"))
    (ann.home / "hw/Untitled.ipynb").write_text('{"cells": [], "nbformat": 4}')
    ann.submit()
    grade(course)
    assert "closed" in ask()
    regrades.set_window(course, "hw", now() + timedelta(days=1))
    assert "no feedback" in ask()
    write_feedback(course, "hw")
    operations.publish_feedback(course, "hw")
    assert "Ask for a regrade" in ann.text()
    (page,) = ann.press("feedback").open
    assert page.endswith("/Work.html") and "another number" in (ann.home / page).read_text()
    before = (ann.home / page).read_text()

    assert "no such question" in ask(cell="hw/other") and "no text" in ask(text=" ")
    ann.accept(ann.press("ask").question, cell="hw/double-tests", text="It is <b>right</b>.\x1b")
    listed = run(course.root, "grader", "regrades")
    assert "1. hw, ann, 1. Double" in listed and "> It is <b>right</b>.\n" in listed
    assert "already" in ask() and "You: It is <b>right</b>. Waiting" in ann.text()

    assert "worth 4" in run(course.root, "grader", "reply", 1, "Yes.", "--score", 9, status=1)
    run(course.root, "grader", "reply", 1, "Partly.", "--score", "3,5")
    assert "Staff: Partly. The score went from 2 to 3.5." in ann.text()
    assert (ann.home / ann.press("feedback").open[0]).read_text() != before
    with pytest.raises(GraderError, match="answered already"):
        regrades.answer(course, 1, "Again.", 0)
    regrades.set_window(course, "hw", now())
    assert "closed since" in ask() and "Ask for a regrade" not in ann.text()
