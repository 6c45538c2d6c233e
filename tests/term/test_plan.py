"""term.toml, and the step that puts it in force."""

import shutil
from pathlib import Path

import pytest
from lms.downloads import collect, configure, exported, grader, right, set_due

from grader.course.config import Course
from grader.course.term_file import read_term, with_values
from grader.course.term_rules import Window

ROSTER = "id,submitted at\nal,2020-03-03 11:00\nbo,2020-03-01 11:00\n"


def plan(text, encoding="utf-8"):
    Path("term.toml").write_bytes(text.encode(encoding))


def test_a_course_that_sets_nothing_has_nothing_to_do(root):
    assert "which this course lacks" in grader("term")
    assert "Nothing changes" in grader("term", "--apply")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("slipdays = 3", "slipdays in term.toml does not exist.\nDid you mean slip_days?"),
        ("slip_days = 1.5", "slip_days in term.toml cannot be '1.5'.\nExpected a whole number"),
        ("pass_mark = nan", "pass_mark in term.toml cannot be"),
        ("[assignments.hv]", "assignments.hv in term.toml is no assignment"),
        ("assignments = 3", "assignments in term.toml cannot be"),
        ("[assignments.hw]\ndue = 2030-07-01 25:00", "line 2"),
        ("[assignments.hw]\ndue = '1/2/2030'", "assignments.hw.due in term.toml is no time"),
        ("[assignments.hw]\nminutes = 0", "assignments.hw.minutes"),
        (
            "[assignments.hw]\ndue = 2030-07-02\ncloses = 2030-07-01",
            "hw.closes in term.toml is not",
        ),
        ("[late]\npercent_per_day = 110", "late.percent_per_day"),
        ("[categories.a]\nassignments = ['hw']", "categories.a.weight in term.toml is missing"),
        ("[categories.a]\nweight = 90\nassignments = ['hw']", "add up to 90"),
        ("[categories.a]\nweight = 100\nassignments = 'hw'", "Expected a list"),
        ("[categories.a]\nweight = 100\nassignments = ['hw', 'hw']", "lists hw twice"),
        ("[categories.a]\nweight = 100\nimported = {x = 5}\ndrop_lowest = 1", "a.drop_lowest"),
        ("[categories.a]\nweight = 100\nimported = {hw = 5}", "a.imported.hw"),
        ("[scale]\nA = 90", "scale in term.toml has no grade below 90"),
        ("[scale]\nA = 0\nB = 0", "scale.B"),
        ("format = 2", "Upgrade"),
    ],
)
def test_a_bad_setting_is_named(root, text, cause):
    plan(text)
    assert cause in grader("term", "--apply", status=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_times_and_grades_are_read_as_people_write_them(root, encoding):
    times = 'opens = 2030-03-31\r\ndue = 2030-04-08 12:00:00\r\ncloses = "9. April 2030"'
    plan(f"# Prüfung\r\n[assignments.hw]\r\n{times}\r\n[scale]\r\n1.3 = 90\r\n5 = 0\r\n", encoding)
    grader("term", "--apply")
    shown = grader("term")
    assert "scale: 1.3 from 90%, 5 from 0%" in shown and "differs" not in shown
    assert "opens: 2030-03-31 00:00 CET\nhw due date: 2030-04-08 12:00 CEST\n" in shown
    assert "closes: 2030-04-09 23:59:59 CEST" in shown


def test_a_change_that_moves_grades_shows_whose_and_waits_for_a_yes(root):
    plan("pass_mark = 90\n[categories.a]\nweight = 100\nassignments = ['hw']\n")
    grader("term", "--apply")
    set_due("2020-03-01 12:00")
    collect({"al.ipynb": right(), "bo.ipynb": right()}, ROSTER)
    grader("grade", "hw")
    plan("slip_days = 1\n" + Path("term.toml").read_text())
    grader("release", "hw")
    for shown in (grader("term"), grader("term", "--apply", status=1)):
        assert "al, final grade: 80%, failed → 90%, passed\n  al, hw: 6.4 → 7.2\n" in shown
        assert "bo" not in shown
    assert exported("hw")["al"]["total"] == "6.4"
    assert "not in force" in grader("final", "--out", "final.csv", status=1)
    grader("term", "--apply", "--yes")
    assert exported("hw")["al"]["total"] == "7.2"
    assert grader("log").count("slip days: none → 1") == 1
    assert "al, hw: 7.2 → 8" in grader("accommodate", "al", "--days", 1, status=1)


def test_a_due_date_that_is_set_another_way_is_written_to_the_file(root):
    plan('[assignments.hw]\ndue = "2030-07-01"  # A Monday.\ncloses = "2030-07-08"\n')
    grader("release", "hw", "--due", "2030-07-02 12:00")
    assert 'due = "2030-07-02 12:00 CEST"  # A Monday.' in Path("term.toml").read_text()
    assert "differs" not in grader("term")
    assert "closes in term.toml" in grader("release", "hw", "--due", "2030-08-01", status=1)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "slip_days\N{NO-BREAK SPACE}= '3'",
        "[assignments]\nhw = { minutes = 5, slip_days = 1 }\n[scale]\nF = 0",
        "[assignments]\nhw.minutes = 5\nhw.slip_days = 1",
        "assignments.hw.minutes = 5\nslip_days = 1",
        "assignments = { hw = { minutes = 5 } }",
        "[assignments.hw]\nminutes = 5\n[scale]\nF = 0\n[assignments.paper]",
    ],
)
def test_a_value_can_be_set_however_the_file_is_laid_out(root, text):
    course, changed = Course.load(), text
    for name in ("hw", "paper"):
        changed = with_values(changed, name, {"due": "2030-07-01", "minutes": None, "slip_days": 2})
    term = read_term(course, changed)
    assert term.rules == read_term(course, text).rules and len(term.dues) == 2
    assert term.windows == dict.fromkeys(("hw", "paper"), Window(slip_days=2))


@pytest.mark.slow
def test_a_term_runs_on_postgresql(root, postgresql):
    configure(f'c.CourseDirectory.db_url = "{postgresql}"')
    plan("slip_days = 1\npass_mark = 95\n[assignments.hw]\ndue = '2020-03-01 12:00'\n")
    shutil.rmtree("release/paper")
    grader("release", "hw")
    collect({"al.ipynb": right(), "bo.ipynb": right()}, ROSTER)
    grader("grade", "hw")
    assert "90%, failed → 100%, passed" in grader("accommodate", "al", "--slip-days", 1, status=1)
    assert exported("hw")["al"]["total"] == "7.2"
    grader("student", "al", "--export", "al.zip", "--delete", "--yes")
    assert exported("hw").keys() == {"bo"} and " al " not in grader("log")
