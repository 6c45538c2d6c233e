"""The term's settings in force, and what was arranged for single students."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import msgspec
import sqlalchemy as sa

from grader.course.config import Course
from grader.course.late_policy import LatePolicy
from grader.course.term_rules import Rules, Window
from grader.course.timing import Allowance, Arrangement, HandIn, Schedule
from grader.gradebook import schema
from grader.gradebook.schema import assignments, releases, submissions


def read_schedules(course: Course, connection: sa.Connection) -> dict[str, Schedule]:
    """Of every assignment that the gradebook knows."""
    rules, windows, allowances = (
        read_rules(connection),
        read_windows(connection),
        read_allowances(connection),
    )
    arrangements = defaultdict[str, dict[str, Arrangement]](dict)
    for name, student, *values in connection.execute(sa.select(schema.arrangements)):
        arrangements[name][student] = Arrangement(*values)
    late = defaultdict[str, dict[str, HandIn]](dict)
    extensions = defaultdict[str, dict[str, timedelta]](dict)
    groups = defaultdict[str, dict[str, list[str]]](dict)
    if has_slip_days(connection):
        members = defaultdict[tuple[str, str], list[str]](list)
        for name, student, group in connection.execute(
            sa.select(*schema.members.c["assignment", "student", "name"])
        ).all():
            groups[name][student] = members[name, group]
            members[name, group].append(student)
        query = sa.select(
            *assignments.c["name", "duedate"],
            *submissions.c["student_id", "timestamp", "extension"],
        ).where(
            submissions.c.assignment_id == assignments.c.id,
            (submissions.c.timestamp > assignments.c.duedate)
            | submissions.c.extension.is_not(None),
        )
        for name, due, student, submitted, extension in connection.execute(query).all():
            if extension:
                extensions[name][student] = extension
            if submitted and due and submitted > due:
                late[name][student] = HandIn(submitted, extension)
    is_released = sa.exists().where(schema.notebooks.c.assignment_id == assignments.c.id)
    has_work = sa.exists().where(
        submissions.c.assignment_id == assignments.c.id,
        schema.submitted_notebooks.c.assignment_id == submissions.c.id,
    )
    known: sa.Select[*tuple[Any, ...]] = sa.select(
        *assignments.c["name", "duedate"], releases.c.late_policy, has_work | ~is_released
    ).outerjoin_from(assignments, releases, releases.c.id == assignments.c.id)
    return {
        name: Schedule(
            course=course,
            name=name,
            due=due,
            policy=LatePolicy(**policy) if policy else LatePolicy.configured(course),
            window=windows.get(name, Window()),
            slip_days=rules.slip_days,
            allowances=allowances,
            arrangements=arrangements[name],
            late_work=late[name],
            groups=groups[name],
            extensions=extensions[name],
            is_collected=bool(is_collected),
        )
        for name, due, policy, is_collected in connection.execute(known).all()
    }


def has_slip_days(connection: sa.Connection) -> bool:
    has_own = sa.select(sa.exists().where(schema.allowances.c.extra_slip_days > 0))
    return bool(read_rules(connection).slip_days or connection.scalar(has_own))


def read_rules(connection: sa.Connection) -> Rules:
    return msgspec.convert(connection.scalar(sa.select(schema.term.c.rules)) or {}, Rules)


def save_rules(connection: sa.Connection, rules: Rules) -> None:
    _put(connection, schema.term, {}, {"rules": msgspec.to_builtins(rules)})


def read_windows(connection: sa.Connection) -> dict[str, Window]:
    rows = connection.execute(sa.select(schema.windows))
    return {name: Window(*values) for name, *values in rows}


def save_window(connection: sa.Connection, name: str, window: Window) -> None:
    values = None if window == Window() else msgspec.structs.asdict(window)
    _put(connection, schema.windows, {"assignment": name}, values)


def read_allowances(connection: sa.Connection) -> dict[str, Allowance]:
    rows = connection.execute(sa.select(schema.allowances))
    return {student: Allowance(*values) for student, *values in rows}


def save_allowance(connection: sa.Connection, student: str, allowance: Allowance) -> None:
    values = None if allowance == Allowance() else vars(allowance)
    _put(connection, schema.allowances, {"student": student}, values)


def save_arrangement(connection: sa.Connection, name: str, student: str, own: Arrangement) -> None:
    values = None if own == Arrangement() else vars(own)
    _put(connection, schema.arrangements, {"assignment": name, "student": student}, values)


def read_imported(connection: sa.Connection) -> dict[str, dict[str, float | None]]:
    """Scores from sheets, by item and student. None stands for excused."""
    found: dict[str, dict[str, float | None]] = {}
    for item, student, score in connection.execute(sa.select(schema.imported)):
        found.setdefault(item, {})[student] = score
    return found


def save_imported(connection: sa.Connection, item: str, scores: Mapping[str, float | None]) -> None:
    """In the place of all that the item had."""
    connection.execute(schema.imported.delete().filter_by(item=item))
    if rows := [{"item": item, "student": one, "score": score} for one, score in scores.items()]:
        connection.execute(schema.imported.insert(), rows)


def _put(
    connection: sa.Connection, table: sa.Table, key: dict[str, str], values: dict[str, Any] | None
) -> None:
    connection.execute(table.delete().filter_by(**key))
    if values is not None:
        connection.execute(table.insert().values(key | values))
