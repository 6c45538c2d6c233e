"""The roster, as the gradebook keeps it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from difflib import get_close_matches

import sqlalchemy as sa

from grader.course.config import Course
from grader.course.roster.identity import Person, Register
from grader.errors import GraderError
from grader.gradebook import database
from grader.gradebook.bulk import Writer
from grader.gradebook.schema import students


def enrol(course: Course, people: Sequence[Person]) -> list[Person]:
    """Put people on the roster, and return them with the ids that they have there."""
    with registering(course) as register:
        return [person for person in register.admit(people) if person]


def enrolled(course: Course) -> list[Person]:
    try:
        with database.connect(course) as connection:
            return enrolled_in(connection)
    except database.NoGradebook:
        return []


def enrolled_in(connection: sa.Connection) -> list[Person]:
    rows = connection.execute(sa.select(students).order_by(students.c.id))
    return [Person(**{key: value or "" for key, value in row.items()}) for row in rows.mappings()]


@contextmanager
def registering(course: Course) -> Iterator[Register]:
    """The roster as a register, whose changes are saved when the block ends well."""
    with database.connect(course, create=True) as connection:
        register = Register(enrolled_in(connection))
        yield register
        writer = Writer(connection)
        old = writer.find(students, id=register.people)
        for key, person in register.people.items():
            values = {name: value or None for name, value in asdict(person).items()}
            writer.put(students, old.get((key,)), {}, **values)
        writer.write()


def find_student(course: Course, name: str, who: str) -> Person:
    """The student whom a TA means, among those enrolled and those who handed the assignment in.

    Without a name, any assignment will do.
    """
    handed_in = (
        one
        for each in ([name] if name else course.known_assignments())
        for one in course.students(each)
    )
    people = {each.id: each for each in (*map(Person, handed_in), *enrolled(course))}
    found = Register(people.values()).labelled(who)
    if len(found) == 1:
        return found[0]
    if found:
        raise GraderError(f"{who!r} fits {' and '.join(map(str, found))}.\nGive the id.")
    close = get_close_matches(who, people)
    raise GraderError(
        f"{who!r} is not on the roster and has not handed {name or 'anything'} in.\n"
        + (f"Did you mean {' or '.join(close)}? " if close else "")
        + f"`grader collect {name or 'NAME'} --roster FILE` adds students to the roster."
    )
