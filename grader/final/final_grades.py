"""Every student's final grade, with all that it is made of."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from grader.assignment.snapshot import released_names
from grader.course import clock
from grader.course.config import Course
from grader.course.roster.identity import Person
from grader.course.term_rules import Category, Rules
from grader.course.timing import Schedule
from grader.final.weighting import Outcome, Part, weigh
from grader.gradebook import schedules
from grader.gradebook.database import Connection
from grader.gradebook.students import enrolled_in
from grader.record.grades import Grade, read_grades
from grader.record.result import Status
from grader.record.transactions import transaction

EVERYTHING = "assignments"
"""The one category of a term that names none."""


@dataclass(frozen=True)
class FinalGrade:
    person: Person
    parts: dict[str, Part]
    outcome: Outcome

    @property
    def status(self) -> str:
        """ "final", or else what it waits for."""
        if self.outcome.percent is not None:
            return "final"
        waiting = (f"{item} {part.note}" for item, part in self.parts.items() if part.is_open)
        return "; ".join(waiting) or "excused from everything"

    @property
    def verdict(self) -> str:
        failed = self.outcome.failed
        return "" if failed is None else "failed" if failed else "passed"

    def note(self, item: str) -> str:
        dropped = "dropped" * (item in self.outcome.dropped)
        return "; ".join(filter(None, [self.parts[item].note, dropped]))

    def __str__(self) -> str:
        if self.outcome.percent is None:
            return "not final"
        return ", ".join(
            filter(None, [f"{self.outcome.percent:g}%", self.outcome.grade, self.verdict])
        )


@dataclass(frozen=True)
class FinalGrades:
    rules: Rules
    points: dict[str, float]
    """By item. 0 for an assignment that is not released."""
    students: list[FinalGrade]


def read_final_grades(
    course: Course, students: Collection[str] = (), *, within: Connection | None = None
) -> FinalGrades:
    names, now = released_names(course, within), clock.now()
    with nullcontext(within) if within else transaction(course) as connection:
        rules, imported = schedules.read_rules(connection), schedules.read_imported(connection)
        timetable = schedules.read_schedules(course, connection)
        people = {person.id: person for person in enrolled_in(connection)}
    if not rules.categories:
        everything = Category(100, tuple(names), by_points=True)
        rules = replace(rules, categories={EVERYTHING: everything})
    items = [item for category in rules.categories.values() for item in category.items]
    points, parts = (
        dict.fromkeys(items, 0.0) | rules.imported,
        defaultdict[str, dict[str, Part]](dict),
    )
    for name in (item for item in items if item in names):
        for grade in read_grades(course, name, students, within=within):
            parts[grade.student][name] = _part(grade, timetable[name], now)
            points[name] = grade.points

    def part(student: str, item: str) -> Part:
        if item in rules.imported:
            return _imported(imported.get(item, {}), student, points[item])
        unknown = Part(points[item], note=Status.NOT_GRADED if item in names else "not released")
        return parts[student].get(item, unknown)

    everyone = {*people, *parts} - course.excluded_students
    grades = []
    for student in sorted(everyone.intersection(students) if students else everyone):
        own = {item: part(student, item) for item in items}
        grades.append(FinalGrade(people.get(student, Person(student)), own, weigh(rules, own)))
    return FinalGrades(rules, points, grades)


def _part(grade: Grade, schedule: Schedule, now: datetime) -> Part:
    if grade.final:
        days = grade.timing.slip_days
        notes = [f"{days} slip day{'s' * (days > 1)}"] * bool(days)
        notes += [f"{grade.earned:g} less a late penalty of {grade.penalty:g}"] * bool(
            grade.penalty
        )
        return Part(grade.points, grade.total, "; ".join(notes))
    if grade.status is not Status.MISSING:
        return Part(grade.points, note=grade.status, is_excused=grade.status is Status.EXCUSED)
    if not schedule.is_collected:
        return Part(grade.points, note="not collected")
    slipped = schedule.slipped(grade.timing, schedule.usable(schedule.slip_budget(grade.student)))
    last = slipped.closes or slipped.deadline
    if last and not schedule.policy.is_late(now, last):
        return Part(grade.points, note="can still be handed in")
    return Part(grade.points, 0, grade.status)


def _imported(scores: dict[str, float | None], student: str, points: float) -> Part:
    if student not in scores:
        return Part(points, note="has no score")
    if (score := scores[student]) is None:
        return Part(points, note=Status.EXCUSED, is_excused=True)
    return Part(points, score)
