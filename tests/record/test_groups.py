"""A group's work is run once and marked once, and no change of groups moves a grade unseen."""

import re
import shutil
from pathlib import Path

import pytest
from courses import hand_in, run
from lms.downloads import exported, grader, mark, rows, set_due
from nbgrader.api import Gradebook
from reports.test_similarity import program

from grader.course.config import Course
from grader.course.roster.identity import Person
from grader.gradebook.students import enrol

RIGHT, WRONG = "def double(x):\n    return x + x", "def double(x):\n    return x"
ON_TIME, LATER, LATE = "2030-03-04 09:00:00", "2030-03-04 10:00:00", "2030-03-04 12:00:00"


@pytest.fixture(autouse=True)
def course(root):
    enrol(Course.load(), [Person(each) for each in ("ann", "bob", "cy", "di")])
    set_due("2030-03-04 12:00", "paper")
    grader("group", "paper", "ann", "bob")


def submit(student, code=RIGHT, why="Ours.", time=ON_TIME):
    folder = hand_in(Path(), student, {"double": code, "why": why}, "paper")
    if time:
        (folder / "timestamp.txt").write_text(f"{time} UTC")


def marked(**work):
    submit("ann", **work)
    said = grader("grade", "paper")
    grader("mark", "paper", "bob", "why", 6, "--comment", "Good.")
    return said


def standing(*students):
    found = exported("paper")
    return [found[each]["total"] or found[each]["status"] for each in students or ("ann", "bob")]


def test_one_run_and_one_mark_give_each_member_the_grade(root):
    assert "1 graded, 0 unchanged" in marked()
    assert standing("ann", "bob", "cy") == ["9", "9", "missing"]
    assert "0 graded, 1 unchanged" in grader("grade", "paper", "--student", "bob")
    assert [path.name for path in Path("autograded").iterdir()] == ["ann"]

    assert "bob: 6.5 of 10" in grader("adjust", "paper", "bob", "-2,5", "--reason", "Away.")
    assert standing() == ["9", "6.5"]
    assert "paper bob adjustment: none → -2.5 Away." in grader("log")
    assert "no adjustment" in grader("adjust", "paper", "bob", "11", status=1)
    with Gradebook("sqlite:///gradebook.db") as book:
        assert [book.find_submission("paper", each).score for each in ("ann", "bob")] == [9, 9]
    run(root, "nbgrader", "export", "--to", "stock.csv", "--assignment", "paper")
    stock = {row["student_id"]: float(row["score"]) for row in rows("stock.csv")}
    assert stock == {"ann": 9, "bob": 6.5, "cy": 0, "di": 0}
    assert "no groups" in grader("group", "hw")
    assert "Group 1: ann, bob" in grader("group", "hw", "--like", "paper")


def test_a_mark_through_nbgrader_counts_for_all_and_two_that_differ_for_nobody():
    marked()
    mark("bob", "why", 4)
    assert standing() == ["7", "7"]
    grader("grade", "paper")
    assert standing() == ["7", "7"]
    mark("ann", "why", 1)
    mark("bob", "why", 2)
    assert standing() == ["awaiting marking"] * 2
    grader("grade", "paper")
    assert standing() == ["awaiting marking"] * 2
    grader("mark", "paper", "ann", "why", 3)
    assert standing() == ["6", "6"]


def test_the_same_work_twice_counts_from_the_first_time():
    marked()
    submit("bob", time=LATE)
    assert standing() == ["9", "9"]


def test_a_partner_s_later_work_counts_and_keeps_the_marks_on_its_unchanged_answers():
    marked(code=WRONG)
    submit("bob", time=LATER)
    assert standing() == ["not graded"] * 2
    assert "not the earlier work of ann" in grader("grade", "paper")
    assert standing() == ["9", "9"]


@pytest.mark.parametrize(
    ("code", "time", "total"), [(WRONG, LATER, "6"), (WRONG, "", "6"), (RIGHT + " ", LATE, "8.1")]
)
@pytest.mark.parametrize("choice", ["ann", "bob"])
def test_a_partner_s_worse_or_late_or_untimed_work_is_held(code, time, total, choice):
    marked()
    submit("bob", code, time=time)
    grader("grade", "paper")
    assert standing() == ["held"] * 2
    assert "for 9 points: grader settle paper" in grader("status")
    grader("settle", "paper", "*", choice)
    assert standing() == [total if choice == "bob" else "9"] * 2
    submit("bob", WRONG + " + 0", time=LATER)
    grader("grade", "paper")
    assert standing() == ["held"] * 2


def test_each_member_has_their_own_deadline():
    marked(time=LATE)
    assert "does not hold for ann" in grader("extend", "paper", "bob", "--days", 1)
    assert standing() == ["8.1", "9"]
    grader("extend", "paper", "bob", "--days", 1, "--group")
    assert standing() == ["9", "9"]


@pytest.mark.parametrize("who", ["ann", "bob"])
@pytest.mark.parametrize(("choice", "outcome"), [("keep", "9"), ("missing", "missing")])
def test_whoever_is_parted_from_the_work_is_held(who, choice, outcome):
    marked()
    said = grader("group", "paper", who, "--alone", status=1)
    assert "bob: 9 points → held" in said
    assert "ann keeps 9 points" in said
    assert standing() == ["9", "9"]
    grader("group", "paper", who, "--alone", "--yes")
    assert standing() == ["9", "held"]
    assert "work of ann, who is no longer a partner" in exported("paper")["bob"]["attention"]
    assert "bob group: Group 1 (ann, bob) → none" in grader("log")
    grader("settle", "paper", "bob", choice)
    assert standing() == ["9", outcome]


def test_scores_do_not_follow_a_member_into_another_group():
    marked()
    grader("group", "paper", "bob", "cy", "--yes")
    assert standing("bob", "cy") == ["held", "missing"]
    grader("settle", "paper", "bob", "keep")
    assert standing("bob", "cy") == ["9", "missing"]
    submit("cy", WRONG, "Other.")
    assert standing("bob", "cy") == ["not graded"] * 2
    grader("grade", "paper")
    assert standing("ann", "bob", "cy") == ["9", "awaiting marking", "awaiting marking"]
    grader("mark", "paper", "cy", "why", 1)
    grader("group", "paper", "ann", "bob", "di", "--yes")
    assert standing("ann", "bob", "cy", "di") == ["9", "9", "1", "9"]


@pytest.mark.parametrize(
    ("marks", "outcome"), [({"di": 5}, "8"), ({"cy": 4, "di": 5}, "awaiting marking")]
)
def test_copies_that_were_marked_apart_become_one(marks, outcome):
    submit("cy")
    submit("di")
    grader("grade", "paper")
    for student, score in marks.items():
        grader("mark", "paper", student, "why", score)
    grader("group", "paper", "cy", "di", "--yes")
    assert standing("cy", "di") == [outcome] * 2
    assert "0 graded" in grader("grade", "paper")
    assert standing("cy", "di") == [outcome] * 2


def test_a_group_without_work_is_missing_until_it_is_scored_by_hand():
    assert standing() == ["missing"] * 2
    grader("mark", "paper", "ann", "--total", 5)
    grader("grade", "paper")
    assert standing() == ["5", "5"]


def test_partners_are_never_listed_as_copies():
    for student in ("ann", "bob"):
        submit(student, f"{RIGHT}\n{program(1)}")
    submit("cy", f"{RIGHT}\n{program(2)}")

    def pairs():
        grader("grade", "paper")
        grader("report", "paper")
        return re.search(r"Similar pairs.*?<b>(\d+)", Path("reports/paper.html").read_text())[1]

    assert pairs() == "0"
    grader("group", "paper", "bob", "--alone", "--yes")
    assert pairs() == "1"


def test_a_removed_folder_holds_every_member():
    marked()
    shutil.rmtree("submitted/ann")
    assert standing() == ["held"] * 2
    grader("settle", "paper", "bob", "keep")
    assert standing() == ["9", "9"]
