"""`hw` is due on 1 March and `paper` on 8 March. A late day costs 10%."""

import shutil
from pathlib import Path

import pytest
from lms.downloads import collect, exported, grader, notebook, right

PLAN = """
slip_days = 3
[assignments.hw]
due = "2020-03-01 12:00"
{}
[assignments.paper]
due = "2020-03-08 12:00"
"""


def plan(more=""):
    Path("term.toml").write_text(PLAN.format(more))
    grader("term", "--apply", "--yes")


def hand_in(name, time, who="al"):
    work = right() if name == "hw" else notebook("paper", double="2 * x", why="So.")
    collect({f"{who}.ipynb": work}, f"id,submitted at\n{who},{time}\n", "--force", name=name)


def grade(name):
    grader("grade", name)
    if name == "paper":
        grader("mark", "paper", "al", "why", 7)


def totals():
    row = exported()["al"]
    return [row[name] or row[f"{name} status"] for name in ("hw", "paper")]


def test_a_grade_waits_while_other_work_may_take_its_slip_days(root):
    plan()
    hand_in("paper", "2020-03-10 11:00")
    grade("paper")
    assert totals() == ["missing", "held"]
    assert "collect and grade hw" in grader("status")
    hand_in("hw", "2020-03-02 13:00")
    assert totals() == ["not graded", "held"]
    grade("hw")
    assert totals() == ["8", "9"]
    grader("feedback", "hw")
    assert "with 2 slip days" in Path("feedback/al/hw/hw.html").read_text()

    grader("extend", "hw", "al", "--hours", 1)
    assert totals() == ["8", "10"]
    hand_in("hw", "2020-03-02 12:30")  # The same one slip day, so there is nothing to wait for.
    assert totals() == ["not graded", "10"]


def test_work_that_comes_later_gets_the_days_that_are_left(root):
    plan()
    hand_in("hw", "2020-03-01 11:00", who="bo")
    grade("hw")
    hand_in("paper", "2020-03-10 11:00")
    grade("paper")
    assert totals() == ["missing", "10"]
    hand_in("hw", "2020-03-10 11:30")
    grade("hw")
    assert totals() == ["1.6", "10"]


@pytest.mark.parametrize(
    ("setting", "step", "expected"),
    [
        ("", [], ["8", "8"]),
        ("slip_days = 1", [], ["6.4", "10"]),
        ("slip_days = 0", [], ["5.6", "10"]),
        ('closes = "2020-03-03"', [], ["0", "10"]),
        ('closes = "2020-03-03"', ["extend", "hw", "al", "--days", 3], ["8", "10"]),
        ("[late]\ngrace_minutes = 1440", [], ["8", "10"]),
        ("slip_days = 2\n[late]\ncutoff_days = 0", [], ["0", "10"]),
        ("", ["excuse", "hw", "al", "--yes"], ["excused", "10"]),
        ("", ["accommodate", "al", "--days", 1, "--yes"], ["8", "10"]),
        ("", ["accommodate", "al", "--slip-days", 1, "--yes"], ["8", "9"]),
        ("", ["accommodate", "al", "--joined", "2020-03-05"], ["8", "8"]),
    ],
)
def test_days_are_spent_only_where_they_help(late_twice, root, setting, step, expected):
    shutil.copytree(late_twice, root, dirs_exist_ok=True)
    plan(setting)
    if step:
        grader(*step)
    assert totals() == expected


@pytest.fixture(scope="module")
def late_twice(released_course, tmp_path_factory):
    """By three days, and then by two."""
    root = shutil.copytree(released_course, tmp_path_factory.mktemp("late") / "course")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        for name, time in (("hw", "2020-03-04 11:00"), ("paper", "2020-03-10 11:00")):
            hand_in(name, time)
            grade(name)
    return root
