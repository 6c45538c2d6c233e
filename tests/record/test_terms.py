"""Play terms in random order against a small model. Set TERMS=2000 for the long version.

An exported total is always the model's or empty, and nothing that a person entered is lost.
Cyd hands nothing in, but joins and leaves the others. `lab` competes with `hw` for slip days.
Notebooks really run, but each distinct run only once, since the terms repeat them endlessly.
"""

import itertools
import json
import os
import random
import shutil
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from threading import current_thread, main_thread

import pytest
import sqlalchemy as sa
from courses import answer, essay, graded, hand_in, make_course, text, write_notebook
from lms.downloads import mark, rows

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.errors import GraderError
from grader.gradebook.log import read_lines
from grader.gradebook.memberships import Group
from grader.grading import batch
from grader.grading.pipeline import Pipeline, open_pipeline
from grader.lms.export.grade_table import export_assignment
from grader.record.actions import marks, schedule
from grader.record.actions.group_changes import set_groups
from grader.record.grades import read_grades
from grader.record.transactions import transaction
from grader.release import build
from grader.term.changes import changing
from grader.term.provisions import allow

TERMS, FIRST = int(os.environ.get("TERMS", 12)), int(os.environ.get("FIRST_TERM", 0))
STEPS = 24
STUDENTS = ("ann", "bob")
CODE = {"int": "x + x", "float": "2.0 * x", "wrong": "x"}
TIMES = {0: "2030-07-01 11:00:00 UTC", 2: "2030-07-02 13:00:00 UTC"}
EVERYONE = (*STUDENTS, "cyd")
LAB_TIMES = {
    0: "2030-06-30 11:00:00 UTC",
    1: "2030-07-01 10:00:00 UTC",
    2: "2030-07-02 11:00:00 UTC",
    3: "2030-07-02 14:00:00 UTC",  # After any `hw`, so it gets only the days that are left.
}
LAB = [answer("x", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"), graded("t", 1, "assert x")]


@dataclass(frozen=True)
class Edition:
    is_strict: bool = True
    essay_points: int = 8
    test_id: str = "t"

    def cells(self):
        test = "assert double(3) == 6" + " and type(double(3)) is int" * self.is_strict
        return [
            answer("double", "def double(x):\n    return 2 * x"),
            graded(self.test_id, 2, test),
            text("Explain why doubling an odd number gives an even one."),
            essay("why", self.essay_points, "Because."),
        ]


@dataclass(frozen=True)
class Work:
    code: str
    reason: str
    days_late: int

    def automatic(self, edition):
        return 2 * (self.code == "int" or (self.code == "float" and not edition.is_strict))

    def basis(self, cell, edition):
        return (self.reason, edition.essay_points) if cell == "why" else self.code


@dataclass
class Book:
    """The part of the model that goes back with the database."""

    marks: dict = field(default_factory=dict)
    extensions: dict = field(default_factory=dict)
    graded: dict = field(default_factory=dict)
    """What the scores are for, where a kill has not left that open."""
    entered: dict = field(default_factory=dict)
    slip_days: dict = field(default_factory=dict)
    partner: str | None = None
    """Cyd's."""
    partners_so_far: set = field(default_factory=set)


@dataclass
class Model:
    edition: Edition = Edition()
    work: dict = field(default_factory=dict)
    book: Book = field(default_factory=Book)
    lab: dict = field(default_factory=dict)
    """By how many days each is late, be it graded or not."""

    def total(self, who):
        """None where there must be no grade."""
        student = self.book.partner if who == "cyd" else who
        work, given = self.work.get(student), self.book.marks
        if work is None or (student, "why") not in given:
            return None
        scores = {"test": work.automatic(self.edition)}
        for cell in ("why", "test"):
            if (student, cell) in given:
                score, basis, automatic = given[student, cell]
                is_passed = cell == "test" and scores[cell] > max(score, automatic)
                if basis != work.basis(cell, self.edition) or is_passed:
                    return None
                scores[cell] = score
        slip_days = max(0, self.book.slip_days.get(who, 0) - self.lab.get(who, 0) % 3)
        days = max(0, work.days_late - self.book.extensions.get(who, 0) - slip_days)
        return round(sum(scores.values()) * (1 - days / 10), 6)


class Killed(BaseException):
    pass


@contextmanager
def killed_at(step):
    """Stop for good at the given rename or commit."""
    count = itertools.count()

    def mortal(function):
        def call(*arguments, **options):
            if current_thread() is main_thread() and next(count) >= step:
                raise Killed
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for owner, name in [(Path, "rename"), (Path, "replace"), (sa.Connection, "commit")]:
            patch.setattr(owner, name, mortal(getattr(owner, name)))
        yield


class Term:
    def __init__(self, seed, seen):
        self.dice, self.seen = random.Random(seed), seen
        self.course, self.model, self.source = Course.load(), Model(), Edition()
        self.backup, self.scores = None, (n / 100 for n in self.dice.sample(range(1, 200), 199))
        self.handed_out = Path("release/hw/hw.ipynb").read_text()

    def play(self):
        for student in STUDENTS:
            self.submit(student)
        self.grade()
        for student in STUDENTS:
            self.mark(student, "why")
        for student in EVERYONE:
            self.allow(student)
        self.regroup()
        self.back_up()
        steps = [self.edit, self.release, self.submit, self.grade, self.mark, self.extend]
        steps += [self.grade, self.mark, self.mark_through_nbgrader, self.submit, self.release]
        steps += [self.remove_folder, self.back_up, self.restore, self.lose_file, self.kill]
        steps += [self.allow, self.regroup, self.submit_lab, self.submit_lab]
        steps += [self.grade_lab]
        for step in self.dice.choices(steps, k=STEPS):
            self.seen[step.__name__] += 1
            step()
            self.check(self.model)
        self.finish()

    def exported(self):
        try:
            export_assignment(self.course, "hw", Path("grades.csv"))
        except GraderError:
            return {}
        return {r["student"]: round(float(r["total"]), 6) for r in rows("grades.csv") if r["total"]}

    def check(self, *models):
        for student, total in self.exported().items():
            assert total in [model.total(student) for model in models], student
            self.seen["totals"] += 1
            self.seen["totals of a partner"] += student == "cyd"

    def finish(self):
        """Every grade can still be made final, and the log has all that people entered."""
        self.release()
        for student in {*STUDENTS} - {*self.model.work}:
            self.submit(student)
        self.grade()
        self.submit_lab()
        self.grade_lab()
        expected = {student: self.model.total(student) for student in EVERYONE}
        assert self.exported() == {s: total for s, total in expected.items() if total is not None}
        for student, cell in itertools.product(STUDENTS, ("why", "test")):
            self.mark(student, cell)
        with_work = EVERYONE if self.model.book.partner else STUDENTS
        assert self.exported() == {student: self.model.total(student) for student in with_work}
        with transaction(self.course) as connection:
            logged = {line.new for line in read_lines(connection)}
        assert {f"{score:g}" for score in self.model.book.entered.values()} <= logged

    def edit(self):
        choose = self.dice.choice
        change = [{"is_strict": choose([True, False])}, {"essay_points": choose([3, 8])}]
        self.source = replace(self.source, **choose([*change, {"test_id": choose("tu")}]))
        write_notebook(Path("source/hw/hw.ipynb"), self.source.cells())

    def release(self):
        if self.dice.random() < 0.7:
            self.edit()
        self.finish_release()

    def finish_release(self):
        build.release(self.course, "hw")
        self.model.edition = self.source
        self.handed_out = Path("release/hw/hw.ipynb").read_text()

    def submit(self, student=None):
        student, choose = student or self.dice.choice(STUDENTS), self.dice.choice
        work = Work(choose([*CODE]), choose(["So.", "So.", "Thus."]), choose([*TIMES]))
        notebook = json.loads(self.handed_out)
        notebook["cells"][0]["source"] = f"def double(x):\n    return {CODE[work.code]}"
        notebook["cells"][-1]["source"] = work.reason
        folder = Path("submitted", student, "hw")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "hw.ipynb").write_text(json.dumps(notebook))
        (folder / "name.txt").write_text(student)
        (folder / "timestamp.txt").write_text(TIMES[work.days_late])
        self.model.work[student] = work

    def grade(self):
        with suppress(GraderError):  # After a restore or a loss, it asks for a new release.
            assert not batch.grade_class(self.course, "hw").failed
            for student, work in self.model.work.items():
                self.model.book.graded[student] = work, self.model.edition

    def mark(self, student=None, cell=None):
        student = student or self.dice.choice(STUDENTS)
        cell, score = cell or self.dice.choice(["why", "why", "test"]), next(self.scores)
        if student not in self.model.work:
            return
        with suppress(GraderError):  # It refuses work that is not graded.
            assignment, edition = released(self.course, "hw"), self.model.edition
            who = self.dice.choice([student, *["cyd"] * (self.model.book.partner == student)])
            with marks.marking(self.course, assignment, who) as (edit, entry):
                key = "hw", edition.test_id if cell == "test" else cell
                marks.set_mark(edit, entry, key, score)
            self.remember(student, cell, score, self.model.work[student], edition, score)

    def mark_through_nbgrader(self):
        """It counts for the answer that was graded last, whatever has been handed in since."""
        student, score = self.dice.choice(STUDENTS), next(self.scores)
        if last := self.model.book.graded.get(student):
            mark(student, "why", score)
            # A second one replaces the first before any command of ours can see it.
            self.remember(student, "why", score, *last, student)

    def remember(self, student, cell, score, work, edition, key):
        book = self.model.book
        book.marks[student, cell] = score, work.basis(cell, edition), work.automatic(edition)
        book.entered[key] = score

    def extend(self):
        student, days = self.dice.choice(EVERYONE), self.dice.randrange(3)
        schedule.extend(self.course, "hw", student, days=days)
        self.model.book.extensions[student] = days

    def allow(self, student=None):
        student, days = student or self.dice.choice(EVERYONE), self.dice.randrange(4)
        with suppress(GraderError):  # Without a release, it cannot tell whose grade would move.
            with changing(self.course, [student], confirmed=True) as change:
                allow(change, student, extra_slip_days=days)
            self.model.book.slip_days[student] = days

    def regroup(self):
        """Never back to a partner, where the marks that Cyd took along would be in dispute."""
        new = sorted({*STUDENTS} - self.model.book.partners_so_far)
        partner = self.dice.choice([*new, None])
        with suppress(GraderError):
            formed = [Group("", (partner, "cyd"))] if partner else []
            set_groups(self.course, "hw", formed, [] if partner else ["cyd"])
            self.model.book.partner = partner
            self.model.book.partners_so_far.add(partner)

    def submit_lab(self):
        student, days = self.dice.choice(EVERYONE), self.dice.choice([*LAB_TIMES])
        folder = hand_in(Path(), student, {}, "lab")
        (folder / "timestamp.txt").write_text(LAB_TIMES[days])
        self.model.lab[student] = days

    def grade_lab(self):
        assert not batch.grade_class(self.course, "lab").failed

    def remove_folder(self):
        student = self.dice.choice(STUDENTS)
        shutil.rmtree(Path("submitted", student, "hw"), ignore_errors=True)
        self.model.work.pop(student, None)

    def back_up(self):
        self.backup = Path("gradebook.db").read_bytes(), deepcopy(self.model.book)

    def restore(self):
        Path("gradebook.db").write_bytes(self.backup[0])
        self.model.book = deepcopy(self.backup[1])

    def lose_file(self):
        kinds = [".grader/hw/snapshot", "autograded/*/hw/hw.ipynb", "release/hw/hw.ipynb"]
        if found := sorted(Path().glob(self.dice.choice(kinds))):
            self.dice.choice(found).unlink()

    def kill(self):
        before = deepcopy(self.model)
        command = self.dice.choice([self.grade, self.release])
        with killed_at(self.dice.randrange(6)):
            command()
        self.model.book.graded.clear()
        if command == self.release:
            self.check(before, replace(before, edition=self.source))
            self.finish_release()


@pytest.fixture
def remembered_runs(monkeypatch):
    """Keep one warm pipeline for each edition, and what it has found."""

    def remembering(function, key):
        known = {}

        def call(*arguments, **options):
            if (name := key(*arguments, **options)) not in known:
                known[name] = function(*arguments, **options)
            return known[name]

        return call

    with ExitStack() as stack:
        warm = remembering(
            lambda course, work: stack.enter_context(open_pipeline(course, work)),
            lambda course, work: (work.digest, bool(work.solution)),
        )
        for module in (batch, build):
            monkeypatch.setattr(
                module, "open_pipeline", lambda c, work, *_, **__: nullcontext(warm(c, work))
            )
        monkeypatch.setattr(build, "vet", remembering(build.vet, lambda p, *_: id(p)))
        monkeypatch.setattr(
            Pipeline,
            "grade",
            remembering(Pipeline.grade, lambda p, work, who, *_, **__: (id(p), work.digest, who)),
        )
        yield


def test_an_exported_total_is_the_model_s_or_empty(tmp_path, monkeypatch, remembered_runs):
    root = make_course(tmp_path / "c", Edition().cells(), "c.Deadlines.percent_per_day = 10")
    write_notebook(root / "source/lab/lab.ipynb", LAB)
    for name, due in {"hw": datetime(2030, 7, 1, 12), "lab": datetime(2030, 6, 30, 12)}.items():
        build.release(Course.load(root), name)
        schedule.set_due(Course.load(root), name, due)
    start, seen = shutil.copytree(root, tmp_path / "start"), Counter()
    for seed in range(FIRST, FIRST + TERMS):
        shutil.rmtree(root)
        monkeypatch.chdir(shutil.copytree(start, root))
        try:
            Term(seed, seen).play()
        except AssertionError as error:
            grades = [(g.student, g.status, g.cells) for g in read_grades(Course.load(), "hw")]
            raise AssertionError(f"in the term with the seed {seed}: {grades}") from error
    print(dict(seen))
    assert seen["totals"] > 5 * TERMS and seen["totals of a partner"] > TERMS
