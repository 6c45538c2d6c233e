"""Students' questions about their scores, and the staff's answers."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from grader.gradebook.schema import regrades


@dataclass(frozen=True)
class Regrade:
    id: int
    assignment: str
    student: str
    notebook: str
    cell: str
    title: str
    text: str
    asked: datetime
    answer: str = ""
    """Empty while it is open."""
    author: str = ""
    change: str = ""
    """What the answer did to the score, in words."""

    @property
    def key(self) -> tuple[str, str]:
        return self.notebook, self.cell


def read_regrades(
    connection: sa.Connection, name: str = "", students: Collection[str] = ()
) -> list[Regrade]:
    """Oldest first. By default of all assignments and students."""
    query = sa.select(regrades).order_by(regrades.c.id)
    if name:
        query = query.where(regrades.c.assignment == name)
    if students:
        query = query.where(regrades.c.student.in_(students))
    return [Regrade(**row) for row in connection.execute(query).mappings()]


def add_regrade(connection: sa.Connection, regrade: Regrade) -> None:
    """The database gives it its id."""
    values = {column: value for column, value in vars(regrade).items() if column != "id"}
    connection.execute(regrades.insert().values(values))


def save_answer(
    connection: sa.Connection, number: int, answer: str, author: str, change: str
) -> bool:
    """False if somebody has answered it already."""
    still_open = regrades.update().filter_by(id=number, answer="")
    done = connection.execute(still_open.values(answer=answer, author=author, change=change))
    return bool(done.rowcount)
