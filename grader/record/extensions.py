"""Give one student more time."""

from datetime import datetime, timedelta
from difflib import get_close_matches

from grader.course import dates
from grader.course.config import Course
from grader.course.roster.directory import Directory
from grader.course.roster.identity import Person
from grader.errors import GraderError
from grader.gradebook import due_dates
from grader.gradebook.students import registering


def extend(
    course: Course, name: str, who: str, days: float, hours: float, until: datetime | None
) -> tuple[Person, datetime]:
    """The student and their new deadline: `until`, or else `days` and `hours` past the due date."""
    due = due_dates.due(course, name)
    if due is None:
        raise GraderError(
            f"{name} has no due date to extend.\nSet one with `grader release {name} --due TIME`."
        )
    if until and until <= due:
        raise GraderError(
            f"{name} is due at {due_dates.show_time(course, due)} anyway.\n"
            "Give a later time, or take an extension back with --remove."
        )
    person = _student(course, name, who)
    later = dates.days_after(due, days, due_dates.timezone(course)) + timedelta(hours=hours)
    deadline = until or later
    due_dates.extend(course, name, person.id, deadline - due or None)
    return person, deadline


def _student(course: Course, name: str, who: str) -> Person:
    with registering(course) as register:
        people = {student: Person(student) for student in course.students(name)} | register.people
        found = Directory(people.values()).find(who)
        if len(found) == 1:
            return register.update(found[0].id, found[0])
    if found:
        raise GraderError(f"{who!r} fits {' and '.join(map(str, found))}.\nGive the id.")
    close = get_close_matches(who, people)
    raise GraderError(
        f"{who!r} is not on the roster and has not handed {name} in.\n"
        + (f"Did you mean {' or '.join(close)}? " if close else "")
        + f"`grader collect {name} --roster FILE` adds students to the roster."
    )
