"""Grades as a table of our own. A cell without a grade is empty, never 0."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from grader.course import deadlines, gradebook
from grader.course.course import Course
from grader.errors import GraderError
from grader.grading.result import Status
from grader.grading.standing import Mark, Standing, standings
from grader.lms.spreadsheets import Value, write_table

IDENTITY = ("student", "name", "email", "status")
SUMMARY = ("earned", "penalty", "total", "out of", "submitted", "deadline", "attention")


@dataclass(frozen=True, slots=True)
class Line:
    """A student's row, until the questions' columns are known."""

    identity: tuple[Value, ...]
    marks: tuple[float | None, ...]
    summary: tuple[Value, ...]


def export_assignment(course: Course, name: str, out: Path) -> Counter[Status]:
    lines, statuses = [], Counter[Status]()
    model: tuple[Mark, ...] = ()
    for standing in standings(course, name):
        lines.append(_line(course, standing))
        statuses[standing.status] += 1
        # Only a result knows the questions' titles.
        if standing.result or not model:
            model = standing.marks
    write_table(out, _rows(lines, _questions(model)))
    return statuses


def export_course(course: Course, out: Path) -> Counter[Status]:
    names = _released(course)
    identities: dict[str, tuple[Value, ...]] = {}
    grades: dict[str, dict[str, tuple[float | None, Status]]] = defaultdict(dict)
    points = {}
    for name in names:
        for standing in standings(course, name):
            identities[standing.student] = standing.student, standing.name, standing.email
            total = standing.total if standing.final else None
            grades[standing.student][name] = total, standing.status
            points[name] = standing.points
    columns = [title for name in names for title in (name, f"{name} status")]
    rows: list[Sequence[Value]] = [[*IDENTITY, *columns, "total", "out of"]]
    for student, identity in sorted(identities.items()):
        own = {name: grades[student].get(name, (None, Status.MISSING)) for name in names}
        status, total = _course_total(own)
        cells = (value for grade in own.values() for value in grade)
        rows.append([*identity, status, *cells, total, sum(points.values())])
    write_table(out, rows)
    return Counter(status for own in grades.values() for _, status in own.values())


def _released(course: Course) -> list[str]:
    table = gradebook.assignments
    with gradebook.connect(course) as connection:
        order = table.c.duedate.is_(None), table.c.duedate, table.c.name
        names = connection.scalars(sa.select(table.c.name).order_by(*order)).all()
    if released := [name for name in names if course.folder("release", name).is_dir()]:
        return released
    raise GraderError("no assignment has been released.\nRun `grader release` first.")


def _course_total(grades: dict[str, tuple[float | None, Status]]) -> tuple[str, float | None]:
    """Missing work adds nothing, but there is no total while any grade is still to come."""
    open_ = {name: status for name, (total, status) in grades.items() if total is None}
    totals = [total for total, _ in grades.values() if total is not None]
    summary = "; ".join(f"{name} {status}" for name, status in open_.items()) or Status.GRADED
    return summary, sum(totals) if totals and set(open_.values()) <= {Status.MISSING} else None


def _line(course: Course, standing: Standing) -> Line:
    counts = standing.final or standing.status is Status.AWAITING_MARKING
    totals = standing.earned, standing.penalty, standing.total
    moments = standing.submitted, standing.deadline
    return Line(
        (standing.student, standing.name, standing.email, standing.status),
        tuple(None if mark.needs_marking else mark.earned for mark in standing.marks if counts),
        (
            *(value if standing.final else None for value in totals),
            standing.points,
            *(deadlines.show_time(course, moment) if moment else "" for moment in moments),
            "; ".join(standing.attention),
        ),
    )


def _questions(marks: Sequence[Mark]) -> dict[str, list[int]]:
    """Each question's column title, with the positions of the marks that add up to it."""
    several = len({mark.notebook for mark in marks}) > 1
    positions = defaultdict(list)
    for position, mark in enumerate(marks):
        positions[f"{mark.notebook}: {mark.title}" if several else mark.title].append(position)
    return {
        f"{title} (max {sum(marks[position].points for position in own):g})": own
        for title, own in positions.items()
    }


def _rows(lines: Sequence[Line], questions: dict[str, list[int]]) -> Iterator[Sequence[Value]]:
    yield [*IDENTITY, *questions, *SUMMARY]
    for line in lines:
        scores = (_question_score(line.marks, own) for own in questions.values())
        yield [*line.identity, *scores, *line.summary]


def _question_score(marks: Sequence[float | None], positions: list[int]) -> float | None:
    own = [marks[position] for position in positions] if marks else [None]
    return None if None in own else sum(filter(None, own))
