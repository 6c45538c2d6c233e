"""What the gradebook holds of each submission, read in bulk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from grader.gradebook import schema
from grader.gradebook.due_dates import SCORE
from grader.gradebook.schema import cells, comments, grades, submissions, submitted_notebooks


@dataclass(frozen=True)
class GradeRow:
    score: float | None = None
    needs_marking: bool = True
    overridden: bool = False


@dataclass
class Record:
    submitted: datetime | None = None
    extension: timedelta | None = None
    penalty: float = 0.0
    flagged: bool = False
    grades: dict[tuple[str, str], GradeRow] = field(default_factory=dict)
    """By notebook and grade id, as are the comments."""
    comments: dict[tuple[str, str], str] = field(default_factory=dict)


def read_records(
    connection: sa.Connection, name: str, students: Sequence[str]
) -> dict[str, Record]:
    """A record for each of `students`, empty for those whom the gradebook has nothing on."""
    records = {student: Record() for student in students}
    query = sa.select(submissions.c.student_id).where(
        submissions.c.assignment_id == schema.assignment_id(connection, name),
        submissions.c.student_id.in_(students),
    )
    times = query.add_columns(*submissions.c["timestamp", "extension"])
    for student, submitted, extension in connection.execute(times):
        records[student] = Record(submitted, extension)

    query = query.join(submitted_notebooks, submitted_notebooks.c.assignment_id == submissions.c.id)
    penalties = query.add_columns(*submitted_notebooks.c["late_submission_penalty", "flagged"])
    for student, penalty, flagged in connection.execute(penalties):
        records[student].penalty += penalty or 0
        records[student].flagged |= bool(flagged)

    scores = _by_cell(query, grades).add_columns(
        SCORE, *grades.c["needs_manual_grade", "manual_score"]
    )
    for student, notebook, cell, score, flag, manual in connection.execute(scores):
        grade = GradeRow(score, bool(flag) or score is None, manual is not None)
        records[student].grades[notebook, cell] = grade

    texts = _by_cell(query, comments).add_columns(comments.c.manual_comment)
    written = texts.where(comments.c.manual_comment != "")
    for student, notebook, cell, text in connection.execute(written):
        records[student].comments[notebook, cell] = text
    return records


def _by_cell(query: "sa.Select[Any]", table: sa.Table) -> "sa.Select[*tuple[Any, ...]]":
    """`query` joined to grades or comments, with the names of notebook and cell."""
    notebooks = schema.notebooks
    # Naming the cell as well as the notebook lets the database use the table's only index.
    own = (table.c.cell_id == cells.c.id) & (table.c.notebook_id == submitted_notebooks.c.id)
    return (
        query.join(notebooks, notebooks.c.id == submitted_notebooks.c.notebook_id)
        .join(cells, cells.c.notebook_id == notebooks.c.id)
        .join(table, own)
        .add_columns(notebooks.c.name, cells.c.name)
    )
