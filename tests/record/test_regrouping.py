"""Hand in, mark, settle and regroup at random. Set REGROUPINGS=200 for the long version."""

import json
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from courses import auto_scores, hand_in, make_course
from lms.downloads import mark
from record.test_terms import CODE, Edition, remembered_runs  # noqa: F401

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.errors import GraderError
from grader.gradebook.memberships import Group
from grader.grading import batch
from grader.record.actions import group_changes, marks
from grader.record.grades import read_grades
from grader.release import build

ROUNDS, FIRST = int(os.environ.get("REGROUPINGS", 2)), int(os.environ.get("FIRST_REGROUPING", 0))
STEPS = 30
STUDENTS = ("ann", "bob", "cy", "di")


class Round:
    def __init__(self, seed):
        self.dice, self.course = random.Random(seed), Course.load()
        self.marked_on, self.scores = {}, iter(self.dice.sample(range(1, 700), 200))

    def submit(self, student):
        choose = self.dice.choice
        code = f"def double(x):\n    return {CODE[choose(['int', 'wrong'])]}"
        folder = hand_in(Path(), student, {"double": code, "why": choose(["So.", "Thus."])})
        (folder / "timestamp.txt").write_text(f"2030-07-01 {choose([10, 11])}:00:00 UTC")

    def regroup(self, student):
        members = {student, *self.dice.sample(STUDENTS, self.dice.randrange(3))}
        group_changes.set_groups(self.course, "hw", [Group("", tuple(members))])

    def grade(self, student):
        assert not batch.grade_class(self.course, "hw").failed

    def mark(self, student, through_nbgrader=0.3):
        for grade in read_grades(self.course, "hw", [student]):
            if grade.has_score and Path("submitted", grade.sender, "hw").is_dir():
                self.marked_on[score := next(self.scores) / 100] = answers(grade.sender)[-1]
                if self.dice.random() < through_nbgrader:
                    mark(student, "why", score)
                    continue
                with marks.marking(self.course, released(self.course, "hw"), student) as found:
                    marks.set_mark(*found, ("hw", "why"), score)

    def settle(self, student):
        with suppress(GraderError):  # The student may have no such hold.
            batch.settle_holds(self.course, "hw", [student], self.dice.choice(STUDENTS))

    def check(self):
        """Returns how many grades are final. Each is for the work of the student's own group."""
        grades = {grade.student: grade for grade in read_grades(self.course, "hw")}
        for grade in grades.values():
            members = grade.group.members if grade.group else [grade.student]
            if grade.final:
                assert grade.sender in members
                code, *_, reason = answers(grade.sender)
                test, why = grade.cells
                assert test.earned == 2 * (CODE["int"] in code)
                assert self.marked_on[why.earned] == reason
                assert {(grades[m].status, grades[m].total) for m in members} == {
                    (grade.status, grade.total)
                }
        return sum(grade.final for grade in grades.values())

    def finish(self):
        """Whatever has happened, all work can still get a grade, which nbgrader sees too."""
        with_work = group_changes.with_work(self.course, "hw")
        self.grade("")
        for student in with_work:
            while holds := next(read_grades(self.course, "hw", [student])).holds:
                batch.settle_holds(self.course, "hw", [student], max(holds[0].choices))
            self.mark(student, through_nbgrader=0)
        self.grade("")
        assert self.check() == len(with_work)
        for grade in read_grades(self.course, "hw", with_work):
            assert auto_scores(Path())[grade.student]["t"] == grade.cells[0].earned


def answers(student):
    cells = json.loads(Path("submitted", student, "hw/hw.ipynb").read_text())["cells"]
    return ["".join(cell["source"]) for cell in cells]


@pytest.mark.usefixtures("remembered_runs")
def test_a_final_grade_is_always_that_of_the_group_s_own_work(tmp_path, monkeypatch):
    root = make_course(tmp_path / "c", Edition().cells())
    build.release(Course.load(root), "hw")
    start, finals = shutil.copytree(root, tmp_path / "start"), 0
    for seed in range(FIRST, FIRST + ROUNDS):
        shutil.rmtree(root)
        monkeypatch.chdir(shutil.copytree(start, root))
        play, done = Round(seed), []
        play.submit("ann")
        steps = [play.submit, play.regroup, play.grade, play.mark, play.settle]
        try:
            for step in play.dice.choices(steps, [2, 3, 3, 5, 2], k=STEPS):
                done.append((step.__name__, student := play.dice.choice(STUDENTS)))
                step(student)
                finals += play.check()
            play.finish()
        except (AssertionError, KeyError) as error:
            ends = [(g.student, g.status, g.entry.work) for g in read_grades(play.course, "hw")]
            raise AssertionError(f"with the seed {seed}, after {done}: {ends}") from error
    assert finals
