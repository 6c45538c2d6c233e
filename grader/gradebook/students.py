"""The roster, as the gradebook keeps it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict

import sqlalchemy as sa

from grader.course.config import Course
from grader.course.roster.identity import Person, Register
from grader.gradebook import schema


def enrol(course: Course, people: Sequence[Person]) -> list[Person]:
    """Put people on the roster, and return them with the ids that they have there."""
    with registering(course) as register:
        return [person for person in register.admit(people) if person]


def enrolled(course: Course) -> list[Person]:
    if not schema.exists(course):
        return []
    with schema.connect(course) as connection:
        return enrolled_in(connection)


def enrolled_in(connection: sa.Connection) -> list[Person]:
    rows = connection.execute(sa.select(schema.students).order_by(schema.students.c.id))
    return [Person(**{key: value or "" for key, value in row.items()}) for row in rows.mappings()]


@contextmanager
def registering(course: Course) -> Iterator[Register]:
    """The roster as a register, whose changes are saved when the block ends well."""
    students = schema.students
    with schema.connect(course, create=True) as connection:
        before = {person.id: person for person in enrolled_in(connection)}
        register = Register(before.values())
        yield register
        changed = [person for person in register.people.values() if before.get(person.id) != person]
        rows = [{key: value or None for key, value in asdict(p).items()} for p in changed]
        if new := [row for row in rows if row["id"] not in before]:
            connection.execute(students.insert(), new)
        if known := [{"student": row["id"], **row} for row in rows if row["id"] in before]:
            this = students.c.id == sa.bindparam("student")
            connection.execute(students.update().where(this), known)
