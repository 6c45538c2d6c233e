"""The results that students were shown on submitting. Each has used up one try."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from grader.gradebook.memberships import groups_in
from grader.gradebook.schema import tries


@dataclass(frozen=True)
class Try:
    assignment: str
    student: str
    work: str
    """The digest of what was handed in."""
    submitted: datetime
    release: str
    shown: Any
    """As JSON."""


def read_tries(
    connection: sa.Connection, name: str, students: Collection[str]
) -> dict[str, list[Try]]:
    """Oldest first. A group's members have used all that any of them has."""
    found: dict[str, list[Try]] = {student: [] for student in students}
    groups = groups_in(connection, name)
    everyone = {
        *students,
        *(one for each in groups.keys() & students for one in groups[each].members),
    }
    query = sa.select(tries).where(tries.c.assignment == name, tries.c.student.in_(everyone))
    for row in connection.execute(query.order_by(tries.c.submitted)).mappings():
        author = row["student"]
        for student in found.keys() & (groups[author].members if author in groups else [author]):
            found[student] = [one for one in found[student] if one.work != row["work"]]
            found[student].append(Try(**row))
    return found


def save_try(connection: sa.Connection, one: Try) -> None:
    """In the place of an earlier one with the same work."""
    key = {"assignment": one.assignment, "student": one.student, "work": one.work}
    connection.execute(tries.delete().filter_by(**key))
    connection.execute(tries.insert().values(vars(one)))
