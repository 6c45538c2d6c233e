"""An assignment's notebooks and cells as the gradebook has them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from grader.gradebook import bulk, schema
from grader.gradebook.releases import assignment_id
from grader.notebook.document import Cell, Notebook

Key = tuple[str, str]
"""Notebook and grade id."""
ROLES = {
    "GradeCell": ("grade", schema.grade_cells),
    "SolutionCell": ("solution", schema.solution_cells),
    "TaskCell": ("task", schema.task_cells),
}


@dataclass(frozen=True)
class Role:
    """One role of one cell. A written answer has two: it is graded, and it is a solution."""

    id: str
    notebook: str
    grade_id: str
    kind: str
    points: float | None

    @property
    def key(self) -> Key:
        return self.notebook, self.grade_id

    @property
    def takes_score(self) -> bool:
        return self.kind != "SolutionCell"

    @property
    def takes_comment(self) -> bool:
        return self.kind != "GradeCell"


@dataclass(frozen=True)
class Outline:
    id: str
    name: str
    notebooks: dict[str, str]
    """Their ids by name."""
    roles: list[Role]
    sources: dict[str, dict[str, str]]
    """The text of each cell, hidden tests included, by notebook and grade id."""

    @property
    def points(self) -> dict[Key, float]:
        return {role.key: role.points for role in self.roles if role.points is not None}


def read_outline(connection: sa.Connection, name: str) -> Outline:
    assignment, cells, listed = assignment_id(connection, name), schema.cells.c, schema.notebooks.c
    mine = listed.assignment_id == assignment
    rows = connection.execute(sa.select(listed.name, listed.id).where(mine))
    notebooks = {row.name: row.id for row in sorted(rows)}
    points = sa.func.coalesce(schema.grade_cells.c.max_score, schema.task_cells.c.max_score)
    roles = (
        sa.select(cells.id, listed.name, cells.name, cells.type, points)
        .join_from(schema.cells, schema.notebooks, cells.notebook_id == listed.id)
        .outerjoin(schema.grade_cells, schema.grade_cells.c.id == cells.id)
        .outerjoin(schema.task_cells, schema.task_cells.c.id == cells.id)
        .where(mine)
    )
    saved = schema.source_cells.c
    texts = sa.select(listed.name, saved.name, saved.source)
    sources: dict[str, dict[str, str]] = {notebook: {} for notebook in notebooks}
    for title, grade_id, source in connection.execute(
        texts.where(mine, saved.notebook_id == listed.id)
    ):
        sources[title][grade_id] = source
    found = [Role(*row) for row in connection.execute(roles)]
    return Outline(assignment, name, notebooks, found, sources)


def kinds_of(cell: Cell) -> Iterator[str]:
    return (kind for kind, (flag, _) in ROLES.items() if cell.nbgrader.get(flag))


def save_outline(
    connection: sa.Connection,
    outline: Outline,
    notebooks: Mapping[str, Notebook],
    successors: Mapping[Role, Key],
) -> None:
    """Unlike nbgrader, let cells come, go and change their names under submissions.

    A role keeps its rows, and so its marks and comments, under the name that `successors` gives
    it. A role without a successor is deleted.
    """
    # Names are unique, and may change places.
    for role, key in successors.items():
        if role.key != key:
            connection.execute(schema.cells.update().filter_by(id=role.id).values(name=role.id))
    gone = [role.id for role in outline.roles if role not in successors]
    bulk.delete(connection, schema.cells, schema.cells.c.id.in_(gone))
    old_ids = list(outline.notebooks.values())
    bulk.delete(connection, schema.source_cells, schema.source_cells.c.notebook_id.in_(old_ids))
    formerly = {key[0]: role.notebook for role, key in successors.items()}
    kept = {name: outline.notebooks.get(formerly.get(name, name), "") for name in notebooks}
    dropped = {*old_ids} - {*kept.values()}
    bulk.delete(connection, schema.notebooks, schema.notebooks.c.id.in_(dropped))

    writer = bulk.Writer(connection)
    ids = {(key, role.kind): role.id for role, key in successors.items()}
    tables = [schema.notebooks, schema.cells, *(table for _, table in ROLES.values())]
    old = {table: writer.find(table, id=[*old_ids, *ids.values()]) for table in tables}
    for name, notebook in notebooks.items():
        notebook_id = writer.put(
            schema.notebooks,
            old[schema.notebooks].get((kept[name],)),
            {"assignment_id": outline.id},
            name=name,
            kernelspec=json.dumps(notebook.metadata.get("kernelspec", {})),
        )
        for grade_id, cell in notebook.by_grade_id().items():
            named = {"name": grade_id, "notebook_id": notebook_id}
            text = {"source": cell.source, "checksum": cell.nbgrader.get("checksum")}
            form = {"cell_type": cell.cell_type, "locked": cell.is_locked}
            writer.put(schema.source_cells, None, named | text | form)
            for kind in kinds_of(cell):
                table, known = ROLES[kind][1], (ids.get(((name, grade_id), kind), ""),)
                row = writer.put(
                    schema.cells, old[schema.cells].get(known), {"type": kind}, **named
                )
                scored = {"max_score": cell.points, "cell_type": cell.cell_type}
                details = {} if kind == "SolutionCell" else scored
                writer.put(table, old[table].get(known), {"id": row}, **details)
    writer.write()
