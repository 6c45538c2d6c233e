"""Insert, update and delete many rows with few statements."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from grader.gradebook import schema

Row = sa.Row[*tuple[Any, ...]]
INSERT_ORDER = (
    *(schema.courses, schema.assignments, schema.notebooks, schema.cells),
    *(schema.students, schema.submissions, schema.submitted_notebooks),
)
DEPENDENTS = {
    schema.students: (schema.submissions.c.student_id,),
    schema.submissions: (schema.submitted_notebooks.c.assignment_id, schema.results.c.id),
    schema.submitted_notebooks: (schema.grades.c.notebook_id, schema.comments.c.notebook_id),
    schema.notebooks: (
        *(schema.cells.c.notebook_id, schema.source_cells.c.notebook_id),
        schema.submitted_notebooks.c.notebook_id,
    ),
    schema.cells: (
        *(schema.grades.c.cell_id, schema.comments.c.cell_id),
        *(schema.grade_cells.c.id, schema.task_cells.c.id, schema.solution_cells.c.id),
        *(schema.rubrics.c.id, schema.sheets.c.id, schema.rulings.c.id),
    ),
    schema.grades: (schema.marks.c.id,),
}


class Writer:
    """Gathers rows by table until `write`."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.new: defaultdict[sa.Table, list[dict[str, Any]]] = defaultdict(list)
        self.changed: defaultdict[sa.Table, list[dict[str, Any]]] = defaultdict(list)

    def find(self, table: sa.Table, **among: Iterable[str]) -> dict[tuple[str, ...], Row]:
        """The rows whose columns have the given values, by those columns."""
        wanted = (table.c[name].in_(list(values)) for name, values in among.items())
        rows = self.connection.execute(sa.select(table).where(*wanted))
        return {tuple(getattr(row, name) for name in among): row for row in rows}

    def put(self, table: sa.Table, old: Row | None, fixed: dict[str, Any], **values: Any) -> str:
        """Update `values` in the old row, or add a row that has `fixed` too. Returns its id."""
        if old is None:
            self.new[table].append({"id": schema.new_id(), **fixed, **values})
            return str(self.new[table][-1]["id"])
        if any(getattr(old, name) != value for name, value in values.items()):
            self.changed[table].append({"row": old.id, **values})
        return str(old.id)

    def write(self) -> None:
        for table in (*INSERT_ORDER, *self.new):
            if rows := self.new.pop(table, None):
                self.connection.execute(table.insert(), rows)
        while self.changed:
            table, rows = self.changed.popitem()
            self.connection.execute(table.update().where(table.c.id == sa.bindparam("row")), rows)


def delete(connection: sa.Connection, table: sa.Table, *where: sa.ColumnElement[bool]) -> None:
    """Delete rows, and all rows that belong to them."""
    for column in DEPENDENTS.get(table, ()):
        delete(connection, column.table, column.in_(sa.select(table.c.id).where(*where)))
    connection.execute(table.delete().where(*where))
