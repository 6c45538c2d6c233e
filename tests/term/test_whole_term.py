"""A small term with everything in it. The expected grades are worked out here, without grader."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest
from courses import answer, essay, graded, hand_in, make_course
from lms.downloads import grader, rows

from grader.course import clock
from grader.course.config import Course
from grader.record.actions.schedule import start_clock

DUE = {
    name: datetime(2020, 5, day, 12) for name, day in {"a": 4, "b": 11, "c": 18, "quiz": 25}.items()
}
POINTS = {"a": (4, 6), "b": (5, 15), "c": (10, 20), "quiz": (8, 2)}
"""For the test, and for the written answer."""
TERM = """
slip_days = 2
pass_mark = 50

[late]
percent_per_day = 20

[assignments]
a = { due = "2020-05-04 12:00" }
b = { due = "2020-05-11 12:00", closes = "2020-05-15 12:00" }
c = { due = "2020-05-18 12:00" }
quiz = { opens = "2020-05-25 08:00", due = "2020-05-25 12:00", minutes = 60 }

[categories.homework]
weight = 50
assignments = ["a", "b", "c"]
drop_lowest = 1

[categories.exams]
weight = 50
assignments = ["quiz"]
imported = { written = 40 }
by_points = true
pass_mark = 40

[scale]
A = 85
B = 70
C = 50
F = 0
"""
# Whether the code is right, the mark, and the hours after the due date.
WORK = {
    "ann": {"a": (1, 6, 20), "b": (1, 12, 50), "c": (1, 20, 1), "quiz": (1, 2, -3.1)},
    "bob": {"a": (0, 5, -1), "b": (1, 15, 100), "quiz": (1, 1, -2.9)},
    "cyd": {"a": (1, 3, 60), "b": (1, 10, 70), "c": (0, 18, 75), "quiz": (1, 2, -2.6)},
    "dee": {"b": (1, 15, -5), "c": (1, 11, 30), "quiz": (0, 2, -3.5)},
    "eve": {"a": (1, 6, -1), "b": (1, 15, -1), "c": (1, 20, -1), "quiz": (1, 0, -3.5)},
    "fay": {"a": (1, 4, 0), "c": (1, 9, 0)},
}
PARTNERS = {("bob", "c"): "ann", ("fay", "b"): "cyd"}
ADJUSTED = {("bob", "c"): -3}
EXTRA_HOURS = {("cyd", name): 48 for name in "abc"} | {("dee", "c"): 24}
LIMIT_HOURS = {"cyd": 1.5}
EXCUSED = {("dee", "a"), ("fay", "quiz")}
WRITTEN = {"ann": 35.5, "bob": 25, "cyd": 30, "dee": 31, "eve": 10, "fay": 28}
STARTED = datetime(2020, 5, 25, 8)


def expected(student):
    """Percent and grade."""
    scores, slip_days = {}, 2
    for name in (name for name in DUE if (student, name) not in EXCUSED):
        is_right, mark, hours = WORK[PARTNERS.get((student, name), student)][name]
        score = is_right * POINTS[name][0] + mark
        days = max(0, -((EXTRA_HOURS.get((student, name), 0) - hours) // 24))
        if name == "quiz":
            score *= 4 + hours <= LIMIT_HOURS.get(student, 1)
        elif name == "b" and hours > 96:
            score = 0
        else:
            used = min(days, slip_days)
            slip_days -= used
            score *= 1 - 0.2 * (days - used)
        scores[name] = score + ADJUSTED.get((student, name), 0)
    kept = sorted(scores[name] / sum(POINTS[name]) for name in "abc" if name in scores)[1:]
    exams = (scores.get("quiz", 0) + WRITTEN[student]) / (40 + 10 * ("quiz" in scores))
    percent = 50 * sum(kept) / len(kept) + 50 * exams
    passes = [("A", 85), ("B", 70), ("C", 50)] * (exams >= 0.4)
    return percent, next((grade for grade, least in passes if percent >= least), "F")


def final():
    grader("final", "--out", "final.csv")
    return {row["student"]: row for row in rows("final.csv")}


def play(root, name, monkeypatch):
    for student, work in WORK.items():
        if name in work:
            if name == "quiz":
                with monkeypatch.context() as patch:
                    patch.setattr(clock, "now", lambda: STARTED)
                    start_clock(Course.load(), name, student)
            folder = hand_in(root, student, {"x": f"x = {work[name][0]}", "why": student}, name)
            time = DUE[name] + timedelta(hours=work[name][2])
            (folder / "timestamp.txt").write_text(f"{time} UTC")
    grader("grade", name)
    for student, work in WORK.items():
        if name in work:
            grader("mark", name, student, "why", work[name][1])


@pytest.mark.slow
def test_final_grades_equal_a_calculation_of_the_test_s_own(tmp_path, monkeypatch):
    root = tmp_path / "course"
    for name, (tested, written) in POINTS.items():
        solution = answer("x", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION")
        make_course(
            root,
            [solution, graded("t", tested, "assert x == 1"), essay("why", written, "So.")],
            name=name,
        )
    monkeypatch.chdir(root)
    Path("term.toml").write_text(TERM)
    Path("roster.csv").write_text("id\n" + "\n".join([*WORK, "gus"]))
    for name in DUE:
        grader("release", name)
    grader("collect", "a", "--roster", "roster.csv")
    grader("accommodate", "cyd", "--days", 2, "--time-factor", "1,5")
    grader("accommodate", "dee", "--joined", "2020-05-06")
    grader("extend", "c", "dee", "--days", 1)
    grader("excuse", "quiz", "fay")
    for (student, name), partner in PARTNERS.items():
        grader("group", name, student, partner)
    for name in DUE:
        assert not any(row["percent"] for row in final().values())
        play(root, name, monkeypatch)
    grader("adjust", "c", "bob", -3)
    assert final()["ann"]["status"] == "written has no score"
    lines = [f"{student};{score}".replace(".", ",") for student, score in WRITTEN.items()]
    Path("written.csv").write_text("\r\n".join(["Login;Punkte", *lines]), "utf-16")
    assert "no final grade: gus" in grader("scores", "written", "written.csv")

    table = final()
    for student in WORK:
        percent, grade = expected(student)
        row = table[student]
        assert (float(row["percent"]), row["grade"]) == (
            pytest.approx(percent, abs=0.005),
            grade,
        ), row
        # The row has all that it takes to work the total out again.
        parts = [
            float(row[f"{c} percent"]) * float(row[f"{c} weight"]) for c in ("homework", "exams")
        ]
        assert sum(parts) / 100 == pytest.approx(percent, abs=0.01)
    assert {table[student]["grade"] for student in WORK} == {*"ABCF"}
    assert table["ann"]["b note"] == "1 slip day; 17 less a late penalty of 6.8; dropped"
    assert (table["eve"]["result"], table["eve"]["reason"]) == ("failed", "exams is below 40%")
    assert (table["gus"]["percent"], table["gus"]["a note"]) == ("", "missing; dropped")

    canvas = "Student,ID,SIS Login ID,Section,Other (1),Course (2)\nPoints Possible,,,,5,200\n"
    canvas += "".join(f"{who},{n},{who},A,3,\n" for n, who in enumerate(table, 1))
    Path("canvas.csv").write_text(canvas)
    said = grader(
        "final", "--out", "up.csv", "--fill", "canvas.csv", "--column", "Course", status=1
    )
    filled = {row["Student"]: row["Course (2)"] for row in rows("up.csv")[1:]}
    assert float(filled["ann"]) == pytest.approx(2 * expected("ann")[0], abs=0.011)
    assert filled.keys() == {*WORK} - {"eve"} and "eve: failed" in said and "gus: written" in said
    grader("final", "--out", "up.csv", "--fill", "roster.csv", status=1)
    assert [row["final grade"] for row in rows("up.csv")] == [
        *(expected(who)[1] for who in WORK),
        "",
    ]

    grader("student", "ann", "--delete", "--yes")  # Who handed in for a group.
    assert final() == {student: row for student, row in table.items() if student != "ann"}
    (root / "submitted" / "dee" / "c" / "notes.txt").write_text("A new version.")
    assert (final()["dee"]["percent"], final()["dee"]["status"]) == ("", "c not graded")
