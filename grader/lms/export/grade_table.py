"""Grades as a table of our own. A cell without a grade is empty, never 0."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.assignment.graded_cells import GradedCell, Key
from grader.assignment.snapshot import released, released_names
from grader.course import clock
from grader.course.config import Course
from grader.errors import GraderError
from grader.lms.export.spreadsheets import Value, write_table
from grader.record.grades import Grade, read_grades
from grader.record.result import Status

IDENTITY = ("student", "name", "email", "status")
SUMMARY = ("earned", "penalty", "total", "out of", "submitted", "deadline", "attention")
OPTIONAL = ("group", "adjustment")
"""Columns that are left out where they would be empty."""
SETTLED = {Status.MISSING, Status.EXCUSED}


def export_assignment(course: Course, name: str, out: Path) -> Counter[Status]:
    columns = _columns(released(course, name).graded_cells)
    rows: list[Sequence[Value]] = [[*IDENTITY, *columns, *SUMMARY, *OPTIONAL]]
    statuses = Counter[Status]()
    for grade in read_grades(course, name):
        rows.append(_row(course, grade, columns.values()))
        statuses[grade.status] += 1
    width = len(rows[0])
    extras = range(width - len(OPTIONAL), width)
    unused = {index for index in extras if not any(row[index] for row in rows[1:])}
    write_table(out, [[cell for n, cell in enumerate(row) if n not in unused] for row in rows])
    return statuses


def export_course(course: Course, out: Path) -> Counter[Status]:
    if not (names := released_names(course)):
        raise GraderError("no assignment has been released.\nRun `grader release` first.")
    identities: dict[str, tuple[Value, ...]] = {}
    grades: dict[str, dict[str, tuple[float | None, Status]]] = defaultdict(dict)
    points = {}
    for name in names:
        for grade in read_grades(course, name):
            identities[grade.student] = grade.student, grade.name, grade.email
            total = grade.total if grade.final else None
            grades[grade.student][name] = total, grade.status
            points[name] = grade.points
    columns = [title for name in names for title in (name, f"{name} status")]
    rows: list[Sequence[Value]] = [[*IDENTITY, *columns, "total", "out of"]]
    for student, identity in sorted(identities.items()):
        own = {name: grades[student].get(name, (None, Status.MISSING)) for name in names}
        status, total = _course_total(own)
        cells = (value for grade in own.values() for value in grade)
        out_of = sum(points.get(name, 0) for name in names if own[name][1] is not Status.EXCUSED)
        rows.append([*identity, status, *cells, total, out_of])
    write_table(out, rows)
    return Counter(status for own in grades.values() for _, status in own.values())


def _course_total(grades: dict[str, tuple[float | None, Status]]) -> tuple[str, float | None]:
    """Missing or excused work adds nothing, but there is no total while a grade is to come."""
    open_ = {name: status for name, (total, status) in grades.items() if total is None}
    totals = [total for total, _ in grades.values() if total is not None]
    summary = "; ".join(f"{name} {status}" for name, status in open_.items()) or Status.GRADED
    return summary, sum(totals) if totals and set(open_.values()) <= SETTLED else None


def _columns(questions: Sequence[GradedCell]) -> dict[str, list[Key]]:
    """A column for each heading, with the cells that add up to it."""
    several = len({question.notebook for question in questions}) > 1
    groups = defaultdict(list)
    for question in questions:
        title = question.title or question.grade_id
        groups[f"{question.notebook}: {title}" if several else title].append(question)
    return {
        f"{title} (max {sum(one.points for one in group):g})": [one.key for one in group]
        for title, group in groups.items()
    }


def _row(course: Course, grade: Grade, columns: Iterable[list[Key]]) -> list[Value]:
    scores = {}
    if grade.has_score:
        marks = (mark for mark in grade.cells if not mark.needs_marking)
        scores = {(mark.notebook, mark.grade_id): mark.earned or 0 for mark in marks}
    totals = grade.earned, grade.penalty, grade.total
    moments = grade.submitted, grade.deadline
    return [
        *(grade.student, grade.name, grade.email, grade.status),
        *(sum(scores[k] for k in keys) if scores.keys() >= {*keys} else None for keys in columns),
        *(value if grade.final else None for value in totals),
        grade.points,
        *(clock.show_time(course, moment) if moment else "" for moment in moments),
        "; ".join(grade.attention),
        grade.group.name if grade.group else "",
        grade.adjustment or None,
    ]
