"""What Moodle's worksheet says of extensions, overrides and drafts."""

import pytest
from lms.downloads import collect, exported, grader, moodle, right, set_due

pytestmark = pytest.mark.usefixtures("root")
ENGLISH = "Identifier,Full name,Email address,Status,Due date,Last modified (submission)"
GERMAN = "ID,Vollständiger Name,E-Mail-Adresse,Status,Fälligkeitsdatum,Zuletzt geändert (Abgabe)"
DUE, LATER = "Monday, 4 March 2030, 12:00 PM", "Friday, 8 March 2030, 12:00 PM"


def take(status, due=DUE, header=ENGLISH):
    """Al hands in two days after the due date."""
    row = f'Participant 1,Al Ex,al@x.example,"{status}","{due}","6 March 2030, 11:00 AM"'
    said = collect({moodle("Al Ex", 1): right()}, f"{header}\n{row}\n")
    grader("grade", "hw")
    return said, exported("hw")["al"]


@pytest.fixture(autouse=True)
def due_date(root):
    set_due("2030-03-04 12:00")


@pytest.mark.parametrize(
    ("status", "due", "header"),
    [
        (f"Submitted for grading - Extension granted until: {LATER} - Graded - ", "", ENGLISH),
        ("Submitted for grading", LATER, ENGLISH),
        ("Abgegeben - Verlängertes Abgabeende bis: Freitag, 8. März 2030, 12:00", "-", GERMAN),
    ],
)
def test_work_that_is_on_time_in_moodle_is_on_time_here(status, due, header):
    said, row = take(status, due, header)
    assert "al has an extension until" in said
    assert row["total"] == "8"


def test_moodle_s_changes_are_followed_but_undo_nothing_that_staff_did_here():
    take("Submitted", LATER)
    assert take("Submitted")[1]["total"] == "6.4"
    grader("extend", "hw", "al", "--days", 9)
    assert take("Submitted", LATER)[1]["deadline"] == take("Submitted")[1]["deadline"]
    assert exported("hw")["al"]["total"] == "8"
    take("Submitted", LATER)
    grader("extend", "hw", "al", "--remove")
    assert take("Submitted", LATER)[1]["total"] == "6.4"


def test_a_draft_is_flagged_until_it_is_submitted():
    said, row = take("Draft (not submitted) - Assignment is overdue by: 2 days")
    assert "never submitted but will be graded: al" in said
    assert "draft" in row["attention"]
    assert take("Submitted for grading")[1]["attention"] == ""
