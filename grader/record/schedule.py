"""Change an assignment's due date or late policy, or give one student more time."""

from datetime import datetime, timedelta

from grader.course import clock, dates
from grader.course.config import Course
from grader.course.late_policy import LatePolicy
from grader.course.timing import Schedule
from grader.errors import GraderError
from grader.gradebook import database, releases
from grader.gradebook.entries import Entry, read_entries, students_with_entries
from grader.gradebook.outline import read_outline
from grader.record.transactions import editing, pages, penalties, read_schedule, transaction


def schedule_of(course: Course, name: str) -> Schedule:
    with transaction(course) as connection:
        return read_schedule(course, connection, name)


def deadlines(course: Course, name: str, students: list[str]) -> dict[str, datetime | None]:
    """Each student's own, with their extension."""
    if releases.due(course, name) is None:
        return dict.fromkeys(students)
    with transaction(course) as connection:
        schedule = read_schedule(course, connection, name)
        entries = read_entries(connection, read_outline(connection, name), students)
    return {
        student: schedule.timing(student, entry.extension).deadline
        for student, entry in entries.items()
    }


def set_due(course: Course, name: str, utc: datetime | None, author: str = "") -> None:
    with editing(course, name, author) as edit:
        times = releases.due_in(edit.connection, name), utc
        old, new = (time and clock.show_time(course, time) for time in times)
        edit.log("due date", old, new)
        releases.save_due(edit.connection, name, utc)
        edit.refresh()


def set_late_policy(course: Course, name: str, policy: LatePolicy, author: str = "") -> None:
    with editing(course, name, author) as edit:
        edit.log("late policy", releases.late_policy(edit.connection, name), policy)
        releases.save_late_policy(edit.connection, name, policy, is_chosen=True)
        edit.refresh()


def moves(name: str, old: Schedule, new: Schedule) -> dict[str, tuple[float, float]]:
    """The totals that would change under another due date or policy: before and after."""

    def total(entry: Entry, schedule: Schedule) -> float:
        earned = sum(row.earned or 0 for row in entry.scores.values())
        return round(earned - sum(penalties(schedule, entry).values()), 10)

    found = {}
    with transaction(old.course) as connection:
        outline = read_outline(connection, name)
        for page in pages(students_with_entries(connection, outline)):
            for student, entry in read_entries(connection, outline, page).items():
                if (before := total(entry, old)) != (after := total(entry, new)):
                    found[student] = before, after
    return found


def extend(
    course: Course,
    name: str,
    student: str,
    *,
    days: float = 0,
    hours: float = 0,
    until: datetime | None = None,
    author: str = "",
) -> datetime:
    """Replace the student's extension, and return their deadline. With no time, take it back."""
    with editing(course, name, author) as edit:
        due = releases.due_in(edit.connection, name)
        if due is None:
            raise GraderError(
                f"{name} has no due date to extend.\n"
                f"Set one with `grader release {name} --due TIME`."
            )
        if until and until <= due:
            raise GraderError(
                f"{name} is due at {clock.show_time(course, due)} anyway.\n"
                "Give a later time, or take an extension back with --remove."
            )
        later = dates.days_after(due, days, clock.timezone(course)) + timedelta(hours=hours)
        for entry in edit.entries([student]):
            entry.extension = (until or later) - due or None
    return until or later


def refresh_penalties(course: Course) -> None:
    """Update nbgrader's copy of the penalties, after scores or dates were changed through it."""
    with database.connect(course) as connection:
        names = releases.assignment_names(connection)
    for name in names:
        with editing(course, name) as edit:
            edit.refresh()
