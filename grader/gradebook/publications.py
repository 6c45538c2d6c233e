"""Whose feedback or grade has left the staff's hands, when, and with which total."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from grader.gradebook.schema import log, publications


class Publication(NamedTuple):
    total: float | None
    """None if the grade was not final yet."""
    time: datetime


def read_publications(
    connection: sa.Connection, assignment_id: str, student: str = ""
) -> dict[str, Publication]:
    query = sa.select(*publications.c["student", "total", "time"]).filter_by(id=assignment_id)
    query = query.filter_by(student=student) if student else query
    return {row[0]: Publication(*row[1:]) for row in connection.execute(query)}


def save_publications(
    connection: sa.Connection, assignment_id: str, new: Mapping[str, Publication]
) -> None:
    old = read_publications(connection, assignment_id)
    connection.execute(publications.delete().filter_by(id=assignment_id))
    both = {**old, **new}.items()
    if rows := [{"id": assignment_id, "student": who, **each._asdict()} for who, each in both]:
        connection.execute(publications.insert(), rows)


def last_changes(connection: sa.Connection, name: str, since: datetime) -> dict[str, datetime]:
    """When the log last speaks of each student, if that is after `since`."""
    wanted = log.c.assignment == name, log.c.time > since, log.c.what.not_in(["published", "job"])
    query = sa.select(log.c.student, sa.func.max(log.c.time)).where(*wanted)
    return {row[0]: row[1] for row in connection.execute(query.group_by(log.c.student))}
