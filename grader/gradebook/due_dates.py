"""Due dates, extensions and late penalties. Times are naive UTC, as the gradebook keeps them."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from grader.course import dates
from grader.course.config import CONFIG_FILE, Course
from grader.course.late_policy import Deadlines, LatePolicy
from grader.errors import GraderError
from grader.gradebook import schema
from grader.gradebook.schema import assignments, grades, submissions, submitted_notebooks

TIMESTAMP_FILE = "timestamp.txt"

SCORE = sa.func.coalesce(grades.c.manual_score, grades.c.auto_score) + sa.func.coalesce(
    grades.c.extra_credit, 0.0
)
"""A cell's score as nbgrader counts it, but NULL where it has none."""


def timezone(course: Course) -> ZoneInfo:
    name = course.settings(Deadlines).timezone or course.option(
        "timezone", "UTC", "NbGraderAPI", "Exchange"
    )
    if zone := dates.named_zone(name):
        return zone
    raise GraderError(
        f"{CONFIG_FILE} names the time zone {name!r}, which does not exist.\n"
        'Name it by its city, as in c.Deadlines.timezone = "Europe/Berlin".'
    )


def parse_time(course: Course, text: str) -> datetime:
    """The moment that a person means by `text`, typed in the course's time zone."""
    zone = timezone(course)
    try:
        found = dates.moments(text, zone)
    except dates.BadTime as error:
        raise GraderError(
            f'{text[: dates.LONGEST]!r} {error}.\nWrite a time like "2030-07-01 23:59" ({zone}).'
        ) from error
    if len(found) > 1:
        first, second = (show_time(course, moment) for moment in found)
        raise GraderError(
            f"{text!r} comes twice in {zone}, where the clocks go back that night.\n"
            f'Write "{first}" or "{second}".'
        )
    return found[0]


def show_time(course: Course, utc: datetime) -> str:
    local = dates.to_local(utc, timezone(course))
    return local.strftime("%Y-%m-%d %H:%M:%S %Z" if local.second else "%Y-%m-%d %H:%M %Z")


def read_timestamp(data: bytes) -> datetime | None:
    """The time in a timestamp.txt, or None if it holds none."""
    try:
        return dates.moments(data.decode("utf-8-sig", "replace").strip(), UTC)[0]
    except dates.BadTime:
        return None


def as_timestamp(utc: datetime) -> bytes:
    """The content of a timestamp.txt. UTC is the only zone that nbgrader always reads right."""
    return f"{utc:%Y-%m-%d %H:%M:%S.%f} UTC".encode()


def due(course: Course, name: str) -> datetime | None:
    if not schema.exists(course):
        return None
    with schema.connect(course) as connection:
        return due_in(connection, name)


def due_in(connection: sa.Connection, name: str) -> datetime | None:
    query = sa.select(assignments.c.duedate).where(assignments.c.name == name)
    found: datetime | None = connection.scalar(query)
    return found


def set_due(course: Course, name: str, utc: datetime) -> None:
    with schema.connect(course) as connection:
        this = assignments.c.id == schema.assignment_id(connection, name)
        connection.execute(assignments.update().where(this).values(duedate=utc))
        apply_penalties(course, connection, name)


def extend(course: Course, name: str, student: str, extension: timedelta | None) -> None:
    """Replace the student's extension. They need not have handed anything in yet."""
    with schema.connect(course) as connection:
        key = {"assignment_id": schema.assignment_id(connection, name), "student_id": student}
        change = submissions.update().filter_by(**key).values(extension=extension)
        if not connection.execute(change).rowcount and extension:
            connection.execute(
                submissions.insert().values(id=schema.new_id(), extension=extension, **key)
            )
        apply_penalties(course, connection, name)


def extended(due: datetime | None, extension: timedelta | None) -> datetime | None:
    return due + extension if due and extension else due


def apply_penalties(course: Course, connection: sa.Connection, name: str) -> None:
    """Make the gradebook's penalties follow the present deadline, extensions and scores."""
    if changes := list(_changed_penalties(course, connection, name)):
        this = submitted_notebooks.c.id == sa.bindparam("row")
        connection.execute(submitted_notebooks.update().where(this), changes)


def refresh_penalties(course: Course) -> None:
    """`apply_penalties` for every assignment, for when scores were changed in the Formgrader."""
    with schema.connect(course) as connection:
        for name in connection.scalars(sa.select(assignments.c.name)).all():
            apply_penalties(course, connection, name)


def _changed_penalties(
    course: Course, connection: sa.Connection, name: str
) -> Iterator[dict[str, str | float | None]]:
    policy = LatePolicy(course, timezone(course))
    due_date = due_in(connection, name)
    notebooks = submitted_notebooks
    ours = submissions.c.assignment_id == schema.assignment_id(connection, name)
    handed_in = notebooks.join(submissions, notebooks.c.assignment_id == submissions.c.id)
    totals = (
        sa.select(grades.c.notebook_id, sa.func.sum(SCORE))
        .join_from(handed_in, grades, grades.c.notebook_id == notebooks.c.id)
        .where(ours)
        .group_by(grades.c.notebook_id)
    )
    scores = {key: score for key, score in connection.execute(totals) if score}
    query = sa.select(
        *notebooks.c["id", "late_submission_penalty"],
        *submissions.c["student_id", "timestamp", "extension"],
    ).select_from(handed_in)
    for key, stored, student, submitted, extension in connection.execute(query.where(ours)):
        deadline = extended(due_date, extension)
        penalty = 0.0
        if submitted and deadline and submitted > deadline:
            penalty = policy.penalty(student, scores.get(key, 0.0), submitted, deadline)
        # nbgrader's column has single precision in PostgreSQL.
        if abs(penalty - (stored or 0)) > 1e-5:
            yield {"row": key, "late_submission_penalty": penalty or None}
