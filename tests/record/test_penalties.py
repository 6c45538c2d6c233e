"""The penalty follows the deadline, the extension and the marks, with no regrading."""

import re
from pathlib import Path

import pytest
from courses import run
from lms.downloads import collect, configure, exported, grader, mark, right, rows, set_due
from nbgrader.api import Gradebook

ROSTER = "id,name,submitted at\nal,Al Ex,2030-10-28 11:30\nbo,Bo Ex,\n"


@pytest.fixture
def late(root):
    """Al has 8 points, and hands in on the second day past a deadline before the clocks change."""
    set_due("2030-10-26 12:00")
    collect({"al.ipynb": right()}, ROSTER)
    grader("grade", "hw")


def total():
    """Al's total. The next command that writes makes nbgrader's view of it agree."""
    ours = float(exported("hw")["al"]["total"])
    assert "0 graded" in grader("grade", "hw")
    with Gradebook(f"sqlite:///{Path('gradebook.db').absolute()}", "test") as gradebook:
        submission = gradebook.find_submission("hw", "al")
        assert submission.score - submission.late_submission_penalty == pytest.approx(ours)
    return ours


def change_policy(line):
    configure(line)
    return grader("policy", "hw", "--from-config", "--yes")


def test_a_new_policy_applies_only_by_a_step_that_shows_whose_grade_moves(late):
    configure("c.Deadlines.cutoff_days = 0")
    grader("release", "hw")
    assert total() == 6.4
    assert "al, hw: 6.4 → 0" in grader("policy", "hw")
    assert "nothing was changed" in grader("policy", "hw", "--from-config", status=1)
    assert total() == 6.4
    grader("policy", "hw", "--from-config", "--yes")
    assert total() == 0
    assert "late policy: 10% off for each day begun → 10% off" in grader("log", "hw")


def test_a_release_takes_the_policy_as_long_as_nobody_has_handed_in(root):
    configure("c.Deadlines.percent_per_day = 25")
    grader("release", "hw")
    assert "hw: 25% off" in grader("policy", "hw")
    assert "paper: 10% off" in grader("policy", "paper")


def test_the_total_follows_extension_deadline_marks_and_policy(late):
    assert total() == 6.4
    assert "2030-10-27 12:00 CET for al" in grader("extend", "hw", "Al Ex", "--days", 1)
    assert total() == 7.2
    grader("extend", "hw", "al", "--until", "28.10.2030 11:30")
    assert total() == 8
    assert exported("hw")["al"]["deadline"] == "2030-10-28 11:30 CET"
    grader("extend", "hw", "al", "--remove")
    assert total() == 6.4
    mark("al", "square-tests", 1, extra=1)
    assert total() == 4
    set_due("2030-10-28 11:00")
    assert total() == 4.5
    change_policy("c.Deadlines.grace_minutes = 30")
    assert total() == 5


def test_feedback_report_and_nbgrader_s_export_show_the_same_total(late, root):
    mark("al", "square-tests", 4)
    configure("import grader.hub\ngrader.hub.plug_in(c)")
    run(root, "nbgrader", "export", "--to", "stock.csv", "--assignment", "['hw']")
    assert float(rows("stock.csv")[0]["score"]) == pytest.approx(5.6)
    grader("feedback", "hw")
    grader("report", "hw")
    for page in ("feedback/al/hw/hw.html", "reports/hw.html"):
        assert re.search(r">[^<]*\b5\.6\b", Path(page).read_text()), page
    assert total() == 5.6


def test_an_extension_can_come_before_the_submission(root):
    set_due("2030-10-26 12:00")
    Path("roster.csv").write_text(ROSTER)
    grader("collect", "hw", "--roster", "roster.csv")
    grader("extend", "hw", "al", "--days", 2)
    assert exported("hw")["al"]["status"] == "missing"
    collect({"al.ipynb": right()}, ROSTER)
    grader("grade", "hw")
    assert total() == 8


def test_nbgrader_s_own_late_plug_ins_keep_their_effect(late):
    change_policy("c.Deadlines.percent_per_day = 0")
    assert total() == 8
    change_policy("c.LateSubmissionPlugin.penalty_method = 'zero'")
    assert total() == 0
    Path("hourly.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class Hourly(BasePlugin):\n"
        "    def late_submission_penalty(self, student_id, score, total_seconds_late):\n"
        "        return total_seconds_late / 36000\n"
    )
    change_policy("c.AssignLatePenalties.plugin_class = 'hourly.Hourly'")
    assert total() == 3.15
    grader("extend", "hw", "al", "--hours", 38.5)
    assert total() == 7
    configure("c.AssignLatePenalties.plugin_class = 'hourly.Daily'")
    assert total() == 7
    assert "plug-in failed" in grader("policy", "hw", "--from-config", "--yes", status=1)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["hw", "al"], 2, "--until"),
        (["hw", "al", "--days", 1, "--remove"], 2, "--until"),
        (["hw", "al", "--days", "nan"], 2, "--days"),
        (["hw", "al", "--days", -1], 2, "--days"),
        (["hw", "all", "--days", 1], 1, "Did you mean al?"),
        (["hw", "al", "--until", "2030-10-01"], 1, "due at 2030-10-26 12:00 CEST anyway"),
        (["hw", "al", "--until", "2030-10-27 02:30"], 1, "comes twice"),
        (["paper", "al", "--days", 1], 1, "no due date"),
    ],
)
def test_an_extension_that_makes_no_sense_is_refused(root, arguments, status, cause):
    set_due("2030-10-26 12:00")
    collect({"al.ipynb": ""})
    assert cause in grader("extend", *arguments, status=status)
    assert exported("hw")["al"]["deadline"] == "2030-10-26 12:00 CEST"
