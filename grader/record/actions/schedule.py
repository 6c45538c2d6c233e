"""Change an assignment's due date or late policy, or give one student more time."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from grader.course import clock, dates
from grader.course.config import Course
from grader.course.term_file import TERM_FILE, read_term, term_text, with_values
from grader.course.term_rules import Window
from grader.course.timing import Arrangement, HandIn, Schedule, Timing
from grader.errors import GraderError
from grader.files import write_whole
from grader.gradebook import database, releases, schedules
from grader.gradebook.entries import Entry, read_entries
from grader.gradebook.outline import read_outline
from grader.record import slip_days
from grader.record.transactions import editing, pages, read_schedule, transaction


def schedule_of(course: Course, name: str) -> Schedule:
    with transaction(course) as connection:
        return read_schedule(course, connection, name)


def windows(course: Course) -> dict[str, Window]:
    """Of the assignments that have one."""
    if not database.exists(course):
        return {}
    with transaction(course) as connection:
        return schedules.read_windows(connection)


def has_slip_days(course: Course) -> bool:
    with transaction(course) as connection:
        return schedules.has_slip_days(connection)


@dataclass(frozen=True)
class Standing:
    """Where one student stands in one assignment."""

    timing: Timing = field(default_factory=Timing)
    """Before any slip days."""
    is_excused: bool = False
    slip_days_left: int | None = None
    """Of the term's, after all graded work. None if they never had any."""
    slip_days_usable: int = 0
    """For this assignment, with those that it has taken already."""
    grace: timedelta = timedelta()


def standings(course: Course, name: str, students: list[str]) -> dict[str, Standing]:
    found: dict[str, Standing] = {}
    # Stock nbgrader may have put an assignment in the exchange that the gradebook lacks.
    with suppress(releases.NotReleased, database.NoGradebook), transaction(course) as connection:
        schedule, outline = read_schedule(course, connection, name), read_outline(connection, name)
        for page in pages(students):
            found |= {
                student: _standing(schedule, entry)
                for student, entry in read_entries(connection, outline, page).items()
            }
    return dict.fromkeys(students, Standing()) | found


def _standing(schedule: Schedule, entry: Entry) -> Standing:
    student, timing = entry.student, schedule.timing(entry.student, entry.extension)
    budget = schedule.slip_budget(student)
    spent = slip_days.spent(schedule, student, HandIn(entry.submitted, entry.extension))
    left = budget - spent.total()
    return Standing(
        timing,
        schedule.is_excused(student, timing, has_work=bool(entry.scores)),
        left if budget else None,
        schedule.usable(left + spent[schedule.name]),
        timedelta(minutes=schedule.policy.grace_minutes),
    )


def start_clock(course: Course, name: str, student: str) -> None:
    """Of an assignment with a time limit. A clock that has started is left as it is."""
    with editing(course, name, student) as edit:
        schedule, now = read_schedule(course, edit.connection, name), clock.now()
        own = schedule.arrangements.get(student, Arrangement())
        if own.started:
            return
        entry = read_entries(edit.connection, edit.outline, [student])[student]
        if (end := schedule.timing(student, entry.extension).deadline) and now >= end:
            raise GraderError(f"{name} closed {clock.show_time(course, end)}.")
        schedules.save_arrangement(edit.connection, name, student, replace(own, started=now))
        edit.log("clock started", None, clock.show_time(course, now), student)


def set_due(course: Course, name: str, utc: datetime | None, author: str = "") -> None:
    """Where term.toml has the assignment's times, it is kept in step."""
    text = ""
    if name in read_term(course).windows:
        text = with_values(
            term_text(course), name, {"due": clock.show_time(course, utc) if utc else None}
        )
        read_term(course, text)  # The date must fit between the others.
    with editing(course, name, author) as edit:
        times = releases.due_in(edit.connection, name), utc
        old, new = (time and clock.show_time(course, time) for time in times)
        edit.log("due date", old, new)
        releases.save_due(edit.connection, name, utc)
        edit.refresh()
    if text:
        write_whole(course.root / TERM_FILE, text.encode())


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
