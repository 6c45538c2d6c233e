"""Students choose partners on the hub, one submits, and each gets result and feedback."""

from datetime import timedelta

import pytest
from courses import run
from lms.downloads import grader
from student.campus import ONLY_FOR_TWO, RIGHT, Panel, fill_in, grade, words

from grader.course.clock import now
from grader.exchange import operations
from grader.exchange.mailbox import Mailbox
from grader.exchange.services import desk, partners, results
from grader.gradebook.memberships import Group
from grader.record.actions import group_changes, schedule
from grader.reports.class_report.staff_page import write_report
from grader.reports.feedback.student_page import write_feedback


@pytest.fixture
def be(course, ann, monkeypatch):
    """Become a student who has fetched the assignment. The course answers each request at once."""
    reply, panels = Mailbox.reply, {"ann": ann}

    def answered(box, request, seconds=0):
        desk.answer_requests(course)
        return reply(box, request)

    def be(student):
        monkeypatch.setenv("JUPYTERHUB_USER", student)
        if student not in panels:
            settings = f'c.Exchange.root = "{course.exchange}"'
            panels[student] = Panel(course.root.with_name(student), settings)
            panels[student].press("fetch")
        monkeypatch.chdir(panels[student].home)
        return panels[student]

    monkeypatch.setattr(Mailbox, "reply", answered)
    for student in ("bob", "cy", "di"):
        be(student)
    return be


def partner(*arguments, status=0):
    return grader("partner", "hw", *arguments, status=status)


def members(course):
    return sorted(group_changes.read_groups(course, "hw"))


# nbgrader's listing leaves each page open.
@pytest.mark.filterwarnings("ignore:unclosed file.*html:ResourceWarning")
def test_a_pair_forms_in_the_panel_and_shares_tries_and_feedback(course, be):
    assert "Ask a partner" not in be("ann").text()
    partners.set_size(course, "hw", 2)
    results.set_tries(course, "hw", 1)
    form = be("ann").press("choose").question
    form = be("ann").accept(form, partner="<nobody>").question
    assert "not one student of this course" in words(form.html) and "<nobody>" not in form.html
    assert "consent of bob" in be("ann").accept(form, partner="Bob").question.html
    assert members(course) == [] and "Work with ann" not in be("cy").text()
    assert "Work with ann? Agree" in be("bob").text()
    be("bob").press("partner", wish="invite", partner="ann")
    assert "with bob" in be("ann").text() and "Ask a partner" not in be("ann").text()

    fill_in(be("ann").notebook, {**RIGHT, "double": ONLY_FOR_TWO})
    assert "It counts for bob too." in words(be("ann").press("submit").question.html)
    be("ann").submit()
    assert "has handed work in" in partner("--leave", status=1)
    grade(course)
    shown = be("bob").text()
    assert "Submitted by ann" in shown and "8 of 10 automatic" in shown and "0 of 1 tries" in shown

    group_changes.adjust(course, "hw", "bob", -1, "Only for Bob.")
    write_feedback(course, "hw")
    assert operations.publish_feedback(course, "hw").published == ["ann", "bob"]
    for student in ("ann", "bob"):
        assert "Feedback is ready" in be(student).text()
        (page,) = be(student).press("feedback").open
        assert ("Only for Bob." in (be(student).home / page).read_text()) == (student == "bob")
    home = be("bob").home
    (home / page).unlink()
    run(home, "nbgrader", "fetch_feedback", "hw", "--course", "test")
    assert (home / page).is_file()
    partners.set_size(course, "hw", 3)
    be("cy")
    assert "is being marked" in partner("ann", status=1)

    fill_in(be("bob").notebook, RIGHT)
    assert be("bob").press("submit").question.is_risky
    be("bob").submit()
    grade(course)
    assert "Submitted by bob" in be("ann").text() and "10 of 10" not in be("ann").text()
    assert "the work of bob counts" in write_report(course, "hw").read_text().lower()


def test_nobody_gets_a_partner_without_agreeing(course, be):
    assert "cannot choose partners" in partner("ann", status=1)
    partners.set_size(course, "hw", 3)
    for student, other in [
        ("di", "ann"),
        ("ann", "bob"),
        ("bob", "ann"),
        ("ann", "cy"),
        ("cy", "ann"),
    ]:
        be(student)
        said = partner(other)
    assert "consent of bob" in said
    be("di")
    assert partner() == "You work alone.\n"  # Di had asked Ann, and not Ann and Bob.
    be("bob")
    assert "needed to work with cy" in partner()
    partner("cy", "--decline")
    assert "consent of ann, cy" in partner("cy")
    for student, other in [("ann", "cy"), ("cy", "bob")]:
        be(student)
        partner(other)
    assert members(course) == ["ann", "bob", "cy"]
    assert "3 at most" in partner("di", status=1)
    partner("--leave")
    assert members(course) == ["ann", "bob"]

    group_changes.set_groups(course, "hw", [Group("", ("cy", "di"))])
    assert "staff have set" in partner("--leave", status=1)
    schedule.set_due(course, "hw", now() - timedelta(minutes=1))
    be("ann")
    assert "too late" in partner("--leave", status=1)
    assert members(course) == ["ann", "bob", "cy", "di"]
