"""Who works with whom on each assignment."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from grader.gradebook.schema import invitations, members

Origin = Literal["staff", "LMS", "students"]


@dataclass(frozen=True)
class Group:
    name: str
    members: tuple[str, ...]
    """In order of id."""
    origin: Origin = "staff"

    def partners(self, student: str) -> list[str]:
        return [member for member in self.members if member != student]


@dataclass(frozen=True)
class GroupWork:
    """What a group has in `submitted/`. It is found anew on each reading, and never stored."""

    sender: str = ""
    """The member whose folder counts. Empty if nobody has handed anything in."""
    rivals: tuple[str, ...] = ()
    """Members who handed in other work, while staff have not chosen."""
    versions: str = ""
    """A digest of all versions, if they differ."""


def groups_in(connection: sa.Connection, name: str) -> dict[str, Group]:
    """The group of each student who has one."""
    found = defaultdict(list)
    for row in connection.execute(sa.select(members).filter_by(assignment=name)):
        found[row.name, row.origin].append(row.student)
    groups = (Group(key[0], tuple(sorted(own)), key[1]) for key, own in sorted(found.items()))
    return {member: group for group in groups for member in group.members}


def save_groups(connection: sa.Connection, name: str, groups: Iterable[Group]) -> None:
    connection.execute(members.delete().filter_by(assignment=name))
    rows = [
        {"assignment": name, "student": member, "name": group.name, "origin": group.origin}
        for group in groups
        for member in group.members
    ]
    if rows:
        connection.execute(members.insert(), rows)


def read_invitations(connection: sa.Connection, name: str) -> set[tuple[str, str]]:
    """Each student who has named a partner, and whom."""
    query = sa.select(*invitations.c["student", "partner"]).filter_by(assignment=name)
    return {(student, partner) for student, partner in connection.execute(query)}


def save_invitations(
    connection: sa.Connection, name: str, pairs: Iterable[tuple[str, str]]
) -> None:
    connection.execute(invitations.delete().filter_by(assignment=name))
    if rows := [{"assignment": name, "student": one, "partner": other} for one, other in pairs]:
        connection.execute(invitations.insert(), rows)
