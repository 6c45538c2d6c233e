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


def read_lines(
    connection: sa.Connection, assignment: str = "", student: str = "", newest: slice | None = None
) -> list[LogLine]:
    """Oldest first, or a slice from the newest back. A student's include the assignment's own."""
    query = sa.select(*(column for column in log.c if column.name != "id"))
    query = query.order_by(log.c.id.desc() if newest else log.c.id)
    if newest:
        query = query.slice(newest.start, newest.stop)
    if assignment:
        query = query.where(log.c.assignment == assignment)
    if student:
        query = query.where(log.c.student.in_([student, ""]))
    return [LogLine(**row) for row in connection.execute(query).mappings()]


def last_line(connection: sa.Connection) -> int:
    """Its number, or 0."""
    return connection.scalar(sa.select(sa.func.max(log.c.id))) or 0


def last_lines(connection: sa.Connection, after: int) -> dict[str, int]:
    """The number of each assignment's last line, if later. The course's own lines have no name."""
    query = sa.select(log.c.assignment, sa.func.max(log.c.id)).where(log.c.id > after)
    return dict(connection.execute(query.group_by(log.c.assignment)).all())
