"""Which grades students have been given, and which of those have changed since."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from grader.course.config import Course
from grader.gradebook import publications, releases
from grader.gradebook.publications import Publication
from grader.record.grades import Grade, read_grades
from grader.record.result import Status
from grader.record.transactions import editing, transaction


@contextmanager
def publishing(course: Course, name: str) -> Iterator[set[str]]:
    """Add the students whose feedback or grade the block hands out.

    Their grades are read beforehand, so a mark that is given meanwhile counts as unpublished.
    """
    now, students = datetime.now(UTC).replace(tzinfo=None), set[str]()
    totals = {grade.student: _total(grade) for grade in read_grades(course, name)}
    yield students
    new = {who: Publication(totals[who], now) for who in students & totals.keys()}
    with editing(course, name) as edit:
        old = publications.read_publications(edit.connection, edit.outline.id)
        for who, each in new.items():
            edit.log("published", old[who].total if who in old else None, each.total, who)
        publications.save_publications(edit.connection, edit.outline.id, new)


def published_totals(course: Course, name: str) -> dict[str, float]:
    """Of the students who have been given a final grade."""
    with transaction(course) as connection:
        known = publications.read_publications(connection, releases.assignment_id(connection, name))
    return {who: each.total for who, each in known.items() if each.total is not None}


def freshness(course: Course, name: str, grades: Iterable[Grade]) -> dict[str, bool]:
    """For each student who has been given anything, whether it still is what the record says."""
    with transaction(course) as connection:
        known = publications.read_publications(connection, releases.assignment_id(connection, name))
        if not known:
            return {}
        changed = publications.last_changes(connection, name, min(p.time for p in known.values()))
    return {
        grade.student: each.total == _total(grade)
        and grade.status not in (Status.NOT_GRADED, Status.HELD)
        and changed.get(grade.student, each.time) <= each.time
        for grade in grades
        if (each := known.get(grade.student))
    }


def _total(grade: Grade) -> float | None:
    return grade.total if grade.final else None
