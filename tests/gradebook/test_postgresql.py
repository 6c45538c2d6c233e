import csv

import pytest
from courses import answer, essay, graded, hand_in, make_course, run, write_notebook
from nbgrader.api import Gradebook

pytestmark = pytest.mark.slow

CELLS = [answer("q", "x = 1"), graded("t", 2, "assert x == 1"), essay("why", 3, "Because.")]


def test_a_whole_term_runs_on_postgresql(postgresql, tmp_path):
    config = f"c.CourseDirectory.db_url = {postgresql!r}\nc.Deadlines.percent_per_day = 50"
    root = make_course(tmp_path, CELLS, config)
    run(root, "grader", "release", "hw", "--due", "2030-01-01 12:00")
    hand_in(root, "wrong", {"q": "x = 2"})
    late = hand_in(root, "jürgen", {"q": "x = 1", "why": "Mine."})
    (late / "timestamp.txt").write_text("2030-01-01 18:00:00 UTC")
    run(root, "grader", "grade", "hw")
    with Gradebook(postgresql, "test") as gradebook:
        mark = gradebook.find_grade("why", "hw", "hw", "jürgen")
        mark.manual_score, mark.needs_manual_grade = 3, False
        gradebook.db.commit()
    write_notebook(
        root / "source/hw/hw.ipynb", [CELLS[0], graded("u", 5, "assert x < 2"), CELLS[2]]
    )
    run(root, "grader", "release", "hw")
    assert "jürgen: 2 → 5" in run(root, "grader", "grade", "hw")
    assert "0 graded, 2 unchanged" in run(root, "grader", "grade", "hw")
    run(root, "grader", "feedback", "hw")
    run(root, "grader", "report", "hw")
    run(root, "grader", "export", "hw", "--out", "grades.csv")
    with (root / "grades.csv").open(encoding="utf-8-sig") as file:
        totals = [float(row["total"]) for row in csv.DictReader(file)]
    with Gradebook(postgresql, "test") as gradebook:
        submission = gradebook.find_submission("hw", "jürgen")
        assert (submission.score, submission.late_submission_penalty) == (8, 4)
    assert totals == [4, 0]
    assert not (root / "gradebook.db").exists()
