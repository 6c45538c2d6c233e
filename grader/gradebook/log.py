"""The log: who changed what, when, from what to what. Lines are only ever added."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

import sqlalchemy as sa

from grader.gradebook.schema import log


@dataclass(frozen=True)
class LogLine:
    author: str
    assignment: str
    student: str
    cell: str
    what: str
    old: str
    new: str
    time: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))


def add_lines(connection: sa.Connection, lines: Iterable[LogLine]) -> None:
    if rows := [vars(line) for line in lines]:
        connection.execute(log.insert(), rows)


def read_lines(connection: sa.Connection, assignment: str = "", student: str = "") -> list[LogLine]:
    """Oldest first. A student's lines include those about a whole assignment."""
    query = sa.select(*(column for column in log.c if column.name != "id")).order_by(log.c.id)
    if assignment:
        query = query.where(log.c.assignment == assignment)
    if student:
        query = query.where(log.c.student.in_([student, ""]))
    return [LogLine(**row) for row in connection.execute(query).mappings()]
