"""Rubrics, marking sheets and rulings on mistakes. They hang on a cell, and follow its renames."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from grader.gradebook import schema
from grader.gradebook.outline import Key, Outline
from grader.gradebook.schema import rubrics, rulings, sheets

Data = dict[str, Any]


def _cells(outline: Outline) -> dict[str, Key]:
    return {role.id: role.key for role in outline.roles if role.takes_score}


def _cell(outline: Outline, key: Key) -> str:
    return next(role.id for role in outline.roles if role.takes_score and role.key == key)


def _put(connection: sa.Connection, table: sa.Table, data: Data | None, **place: str) -> None:
    connection.execute(table.delete().filter_by(**place))
    if data is not None:
        connection.execute(table.insert().values(**place, **{table.c.keys()[-1]: data}))


def read_rubrics(connection: sa.Connection, outline: Outline) -> dict[Key, Data]:
    cells = _cells(outline)
    rows = connection.execute(sa.select(rubrics).where(rubrics.c.id.in_(cells)))
    return {cells[row.id]: row.rubric for row in rows}


def save_rubric(connection: sa.Connection, outline: Outline, key: Key, data: Data) -> None:
    _put(connection, rubrics, data, id=_cell(outline, key))


def read_sheets(
    connection: sa.Connection,
    outline: Outline,
    key: Key | None = None,
    students: Collection[str] | None = None,
) -> dict[tuple[Key, str], Data]:
    """By cell and student."""
    cells = _cells(outline)
    query = sa.select(sheets).where(sheets.c.id.in_([_cell(outline, key)] if key else cells))
    query = query if students is None else query.where(sheets.c.student.in_(students))
    return {(cells[row.id], row.student): row.sheet for row in connection.execute(query)}


def save_sheet(
    connection: sa.Connection, outline: Outline, key: Key, student: str, data: Data
) -> None:
    _put(connection, sheets, data, id=_cell(outline, key), student=student)


def read_rulings(connection: sa.Connection, outline: Outline) -> dict[tuple[Key, str], Data]:
    """By cell and mistake."""
    cells = _cells(outline)
    rows = connection.execute(sa.select(rulings).where(rulings.c.id.in_(cells)))
    return {(cells[row.id], row.mistake): row.ruling for row in rows}


def save_ruling(
    connection: sa.Connection, outline: Outline, key: Key, mistake: str, data: Data | None
) -> None:
    _put(connection, rulings, data, id=_cell(outline, key), mistake=mistake)


def cell_scores(connection: sa.Connection, outline: Outline, key: Key) -> dict[str, float | None]:
    """By student, with None where a person is needed. It guides a marker, and proves no grade."""
    grades, notebooks, marks = schema.grades.c, schema.submitted_notebooks.c, schema.marks.c
    is_open = grades.needs_manual_grade & marks.score.is_not_distinct_from(grades.manual_score)
    score = sa.case((is_open, None), else_=sa.func.coalesce(grades.manual_score, grades.auto_score))
    query = (
        sa.select(schema.submissions.c.student_id, score)
        .join_from(schema.grades, schema.submitted_notebooks, grades.notebook_id == notebooks.id)
        .join(schema.submissions, notebooks.assignment_id == schema.submissions.c.id)
        .outerjoin(schema.marks, marks.id == grades.id)
        .where(grades.cell_id == _cell(outline, key))
    )
    return {row[0]: row[1] for row in connection.execute(query).all()}


def comments_on(connection: sa.Connection, outline: Outline, keys: Collection[Key]) -> list[str]:
    cells = [role.id for role in outline.roles if role.takes_comment and role.key in keys]
    comments = schema.comments.c
    wanted = comments.cell_id.in_(cells), comments.manual_comment != ""
    return list(connection.scalars(sa.select(comments.manual_comment).where(*wanted)))
