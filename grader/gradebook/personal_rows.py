"""Every row that is about one student. A table that has a column `student` is found by itself."""

import re
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from grader.gradebook import bulk, schema

Selection = tuple[sa.Table, sa.ColumnElement[bool]]
GONE = "(deleted)"


def read_rows(connection: sa.Connection, student: str) -> dict[str, list[dict[str, Any]]]:
    """By table, with names in the place of the ids of assignments, notebooks and cells."""
    names: dict[object, str] = {}
    for table in (schema.assignments, schema.notebooks, schema.cells):
        names |= {
            row.id: row.name for row in connection.execute(sa.select(table.c.id, table.c.name))
        }
    found = {}
    for table, theirs in (each for top in _selections(student) for each in _with_dependents(*top)):
        if rows := connection.execute(sa.select(table).where(theirs)).mappings().all():
            found[table.name] = [
                {
                    key: names.get(value, value) if key.endswith("id") else value
                    for key, value in row.items()
                }
                for row in rows
            ]
    return found


def delete_rows(connection: sa.Connection, student: str) -> None:
    """And take the student's id out of what the log says of their partners."""
    for table, theirs in _selections(student):
        bulk.delete(connection, table, theirs)
    members, others = schema.members.c, schema.members.alias()
    is_partner = (
        others.c.assignment == members.assignment,
        others.c.name == members.name,
        others.c.student != members.student,
    )
    connection.execute(schema.members.delete().where(~sa.exists().where(*is_partner)))
    log = schema.log
    connection.execute(log.update().filter_by(author=student).values(author=GONE))
    for line in connection.execute(sa.select(log).where(log.c.what.contains("group"))).all():
        old, new = (as_word(student).sub(GONE, text) for text in (line.old, line.new))
        if (old, new) != (line.old, line.new):
            connection.execute(log.update().filter_by(id=line.id).values(old=old, new=new))


def tables_with(connection: sa.Connection, pattern: re.Pattern[str]) -> list[str]:
    """Those in which any text matches, such as a comment that names somebody."""
    found = []
    for table in (*schema.OURS.tables.values(), schema.comments):
        rows = connection.execute(sa.select(table)).all()
        texts = (
            one.decode("utf-8", "replace") if isinstance(one, bytes) else str(one)
            for row in rows
            for one in row
        )
        found += [table.name] * any(map(pattern.search, texts))
    return found


def as_word(*texts: str) -> re.Pattern[str]:
    """Matches any of them, but not as a part of a longer id."""
    return re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, texts))})(?![\w-]|\.\w)")


def _selections(student: str) -> Iterator[Selection]:
    yield schema.students, schema.students.c.id == student
    for table in schema.OURS.tables.values():
        for column in table.c:
            if column.name == "student" or column.info.get("is_student"):
                yield table, column == student


def _with_dependents(table: sa.Table, theirs: sa.ColumnElement[bool]) -> Iterator[Selection]:
    yield table, theirs
    for column in bulk.DEPENDENTS.get(table, ()):
        yield from _with_dependents(column.table, column.in_(sa.select(table.c.id).where(theirs)))
