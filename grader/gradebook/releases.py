"""What the gradebook holds of a released assignment, apart from its cells."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sa

from grader.course.config import Course
from grader.course.late_policy import LatePolicy
from grader.errors import GraderError
from grader.gradebook import database, schema
from grader.gradebook.bulk import Writer
from grader.gradebook.schema import assignments, releases


class NotReleased(GraderError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has not been released.\nRun `grader release {name}` first.")


def assignment_id(connection: sa.Connection, name: str) -> str:
    found = connection.scalar(sa.select(assignments.c.id).where(assignments.c.name == name))
    if found is None:
        raise NotReleased(name)
    return str(found)


def add_assignment(course: Course, connection: sa.Connection, name: str) -> None:
    """Do nothing if it is there already."""
    writer, course_id = Writer(connection), course.course_id or "default_course"
    if not writer.find(schema.courses, id=[course_id]):
        writer.put(schema.courses, None, {"id": course_id})
    if not writer.find(assignments, name=[name]):
        writer.put(assignments, None, {"name": name, "course_id": course_id})
    writer.write()


def assignment_names(connection: sa.Connection) -> dict[str, bool]:
    """The assignments that have notebooks, by due date, and whether each has submissions."""
    columns = assignments.c
    query = (
        sa.select(columns.name, sa.exists().where(schema.submissions.c.assignment_id == columns.id))
        .where(sa.exists().where(schema.notebooks.c.assignment_id == columns.id))
        .order_by(columns.duedate.is_(None), *columns["duedate", "name"])
    )
    return {name: bool(has_work) for name, has_work in connection.execute(query)}


def due(course: Course, name: str) -> datetime | None:
    try:
        with database.connect(course) as connection:
            return due_in(connection, name)
    except database.NoGradebook:
        return None


def due_in(connection: sa.Connection, name: str) -> datetime | None:
    query = sa.select(assignments.c.duedate).where(assignments.c.name == name)
    found: datetime | None = connection.scalar(query)
    return found


def save_due(connection: sa.Connection, name: str, utc: datetime | None) -> None:
    connection.execute(assignments.update().filter_by(name=name).values(duedate=utc))


def late_policy(connection: sa.Connection, name: str) -> LatePolicy | None:
    """None for an assignment that only stock nbgrader has worked on."""
    return msgspec.convert(_get(connection, name, "late_policy"), LatePolicy | None)


def is_policy_chosen(connection: sa.Connection, name: str) -> bool:
    """Whether a person set the late policy for this assignment in particular."""
    return bool(_get(connection, name, "is_policy_chosen"))


def save_late_policy(
    connection: sa.Connection, name: str, policy: LatePolicy, *, is_chosen: bool = False
) -> None:
    _set(connection, name, late_policy=msgspec.to_builtins(policy), is_policy_chosen=is_chosen)


def snapshot_digest(connection: sa.Connection, name: str) -> str | None:
    """Of the last release that the gradebook knows of, if that was ours."""
    is_known = database.stored_format(connection) > 1
    return _get(connection, name, "snapshot") if is_known else None


def save_snapshot_digest(connection: sa.Connection, name: str, digest: str) -> None:
    _set(connection, name, snapshot=digest)


def solution_scores(connection: sa.Connection, name: str) -> dict[tuple[str, str], float] | None:
    """What the solution earned when it was last known to be sound, by notebook and grade id."""
    rows = _get(connection, name, "solution_scores")
    return None if rows is None else {(notebook, cell): score for notebook, cell, score in rows}


def save_solution_scores(
    connection: sa.Connection, name: str, scores: Mapping[tuple[str, str], float]
) -> None:
    _set(connection, name, solution_scores=[[*key, score] for key, score in scores.items()])


def tries(connection: sa.Connection, name: str) -> int:
    """How many results each student gets on submitting."""
    return int(_get(connection, name, "tries") or 0)


def save_tries(connection: sa.Connection, name: str, count: int) -> None:
    _set(connection, name, tries=count)


def group_size(connection: sa.Connection, name: str) -> int:
    """The most students in a group that they form themselves."""
    return int(_get(connection, name, "group_size") or 0)


def save_group_size(connection: sa.Connection, name: str, most: int) -> None:
    _set(connection, name, group_size=most)


def regrades_until(connection: sa.Connection, name: str) -> datetime | None:
    found: datetime | None = _get(connection, name, "regrades_until")
    return found


def save_regrades_until(connection: sa.Connection, name: str, utc: datetime | None) -> None:
    _set(connection, name, regrades_until=utc)


def _get(connection: sa.Connection, name: str, column: str) -> Any:
    this = releases.c.id == assignments.c.id, assignments.c.name == name
    return connection.scalar(sa.select(releases.c[column]).where(*this))


def _set(connection: sa.Connection, name: str, **values: Any) -> None:
    writer, key = Writer(connection), assignment_id(connection, name)
    writer.put(releases, writer.find(releases, id=[key]).get((key,)), {"id": key}, **values)
    writer.write()
