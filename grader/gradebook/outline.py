"""An assignment's notebooks and cells as the gradebook has them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from grader.course.config import Course
from grader.gradebook import schema as book
from grader.notebook.document import Cell, Notebook

ROLE_TABLES = {
    "GradeCell": book.grade_cells,
    "SolutionCell": book.solution_cells,
    "TaskCell": book.task_cells,
}


@dataclass(frozen=True)
class Entry:
    """One role of one cell. A written answer has two: it is graded, and it is a solution."""

    id: str
    notebook: str
    grade_id: str
    role: str
    points: float | None


@dataclass(frozen=True)
class Outline:
    id: str
    notebooks: dict[str, str]
    """Their ids by name."""
    entries: list[Entry]
    sources: dict[str, dict[str, str]]
    """The text of each cell, hidden tests included, by notebook and grade id."""

    @property
    def points(self) -> dict[tuple[str, str], float]:
        return {(e.notebook, e.grade_id): e.points for e in self.entries if e.points is not None}


def released_names(course: Course) -> list[str]:
    """The assignments that are both in the gradebook and in `release/`, by due date."""
    if not book.exists(course):
        return []
    columns = book.assignments.c
    query = sa.select(columns.name).order_by(columns.duedate.is_(None), *columns["duedate", "name"])
    with book.connect(course) as connection:
        names = connection.scalars(query).all()
    return [name for name in names if course.folder("release", name).is_dir()]


def read_outline(connection: sa.Connection, name: str) -> Outline:
    assignment = book.assignment_id(connection, name)
    mine = book.notebooks.c.assignment_id == assignment
    listed = sa.select(book.notebooks.c.name, book.notebooks.c.id).where(mine)
    notebooks = {row.name: row.id for row in sorted(connection.execute(listed))}
    cells, points = book.cells.c, [book.grade_cells.c.max_score, book.task_cells.c.max_score]
    entries = (
        sa.select(
            cells.id, book.notebooks.c.name, cells.name, cells.type, sa.func.coalesce(*points)
        )
        .join_from(book.cells, book.notebooks, cells.notebook_id == book.notebooks.c.id)
        .outerjoin(book.grade_cells, book.grade_cells.c.id == cells.id)
        .outerjoin(book.task_cells, book.task_cells.c.id == cells.id)
        .where(mine)
    )
    saved = book.source_cells.c
    texts = sa.select(book.notebooks.c.name, saved.name, saved.source).where(
        mine, saved.notebook_id == book.notebooks.c.id
    )
    sources: dict[str, dict[str, str]] = {notebook: {} for notebook in notebooks}
    for notebook, grade_id, source in connection.execute(texts):
        sources[notebook][grade_id] = source
    found = [Entry(*row) for row in connection.execute(entries)]
    return Outline(assignment, notebooks, found, sources)


def roles(cell: Cell) -> list[str]:
    tags = {"GradeCell": "grade", "SolutionCell": "solution", "TaskCell": "task"}
    return [role for role, tag in tags.items() if cell.nbgrader.get(tag)]


def marks_at_stake(
    connection: sa.Connection, outline: Outline, notebooks: Mapping[str, Notebook]
) -> list[str]:
    """The cells marked by hand that `save_outline` would remove, with their marks."""
    tests = {(e.notebook, e.grade_id) for e in outline.entries if e.role == "GradeCell"}
    tests -= {(e.notebook, e.grade_id) for e in outline.entries if e.role == "SolutionCell"}
    gone = [e for e in _removed(outline, notebooks) if (e.notebook, e.grade_id) not in tests]
    ids, marked = [entry.id for entry in gone], set[str]()
    for table, mark in ((book.grades, "manual_score"), (book.comments, "manual_comment")):
        given = table.c.cell_id.in_(ids), table.c[mark].is_not(None)
        marked.update(connection.scalars(sa.select(table.c.cell_id).where(*given).distinct()))
    return sorted({entry.grade_id for entry in gone if entry.id in marked})


def _removed(outline: Outline, notebooks: Mapping[str, Notebook]) -> list[Entry]:
    wanted = {
        (name, cell.grade_id, role)
        for name, notebook in notebooks.items()
        for cell in notebook.cells
        for role in roles(cell)
    }
    return [e for e in outline.entries if (e.notebook, e.grade_id, e.role) not in wanted]


def ensure_assignment(course: Course, connection: sa.Connection, name: str) -> None:
    course_id = course.course_id or "default_course"
    if not connection.scalar(sa.select(book.courses).where(book.courses.c.id == course_id)):
        connection.execute(book.courses.insert().values(id=course_id))
    if not connection.scalar(sa.select(book.assignments).where(book.assignments.c.name == name)):
        row = {"id": book.new_id(), "name": name, "course_id": course_id}
        connection.execute(book.assignments.insert().values(row))


def save_outline(
    connection: sa.Connection, outline: Outline, notebooks: Mapping[str, Notebook]
) -> None:
    """Unlike nbgrader, allow cells to come and go under submissions. What stays keeps its marks."""

    def delete(column: sa.Column[str], values: list[str]) -> None:
        connection.execute(column.table.delete().where(column.in_(values)))

    gone = [entry.id for entry in _removed(outline, notebooks)]
    for table in (book.grades, book.comments):
        delete(table.c.cell_id, gone)
    for table in (*ROLE_TABLES.values(), book.cells):
        delete(table.c.id, gone)
    delete(book.source_cells.c.notebook_id, list(outline.notebooks.values()))
    dropped = [id_ for name, id_ in outline.notebooks.items() if name not in notebooks]
    delete(book.submitted_notebooks.c.notebook_id, dropped)
    delete(book.notebooks.c.id, dropped)
    known = {(e.notebook, e.grade_id, e.role): e.id for e in outline.entries}
    for name, notebook in notebooks.items():
        kernel = json.dumps(notebook.metadata.get("kernelspec", {}))
        row = {"name": name, "assignment_id": outline.id, "kernelspec": kernel}
        notebook_id = _put(connection, book.notebooks, outline.notebooks.get(name), row)
        for grade_id, cell in notebook.by_grade_id().items():
            named = {"name": grade_id, "notebook_id": notebook_id}
            text = {"source": cell.source, "checksum": cell.nbgrader.get("checksum")}
            kind = {"cell_type": cell.cell_type, "locked": cell.is_locked}
            _put(connection, book.source_cells, None, {**named, **text, **kind})
            for role in roles(cell):
                old = known.get((name, grade_id, role))
                new = _put(connection, book.cells, old, {**named, "type": role})
                scored = {"max_score": cell.points, "cell_type": cell.cell_type}
                details = {"id": new, **(scored if role != "SolutionCell" else {})}
                _put(connection, ROLE_TABLES[role], old, details)


def _put(
    connection: sa.Connection, table: sa.Table, old: str | None, values: Mapping[str, object]
) -> str:
    """Update the row `old`, or add one. Returns its id."""
    row = {"id": old or book.new_id(), **values}
    connection.execute((table.update().where(table.c.id == old) if old else table.insert()), row)
    return str(row["id"])
