"""Write results into nbgrader's gradebook, many at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from grader.gradebook import schema as book
from grader.gradebook.outline import Outline
from grader.record.result import CellScore, Result

NO_RESPONSE = "No response."


@dataclass(frozen=True)
class Filing:
    result: Result
    previous: Result | None
    timestamp: datetime | None


class Writer:
    """Gathers rows by table, so that a batch takes a handful of statements."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.new: defaultdict[sa.Table, list[dict[str, Any]]] = defaultdict(list)
        self.changed: defaultdict[sa.Table, list[dict[str, Any]]] = defaultdict(list)

    def find(self, table: sa.Table, **among: Sequence[str]) -> dict[tuple[str, ...], sa.Row[Any]]:
        """The rows whose columns have the given values, by those columns."""
        query = sa.select(table).where(*(table.c[name].in_(ids) for name, ids in among.items()))
        rows = self.connection.execute(query)
        return {tuple(getattr(row, name) for name in among): row for row in rows}

    def put(
        self, table: sa.Table, old: sa.Row[Any] | None, fixed: dict[str, Any], **values: Any
    ) -> str:
        """Update `values` in the old row, or add one that has `fixed` too. Returns its id."""
        if old is None:
            self.new[table].append({"id": book.new_id(), **fixed, **values})
            return str(self.new[table][-1]["id"])
        if any(getattr(old, name) != value for name, value in values.items()):
            self.changed[table].append({"row": old.id, **values})
        return str(old.id)

    def write(self) -> None:
        for table in (book.students, book.submissions, book.submitted_notebooks, *self.new):
            if rows := self.new.pop(table, None):
                self.connection.execute(table.insert(), rows)
        for table, rows in self.changed.items():
            self.connection.execute(table.update().where(table.c.id == sa.bindparam("row")), rows)


def record(connection: sa.Connection, outline: Outline, filings: Sequence[Filing]) -> None:
    """Scores and comments given by hand stay, and ask for a new look if their answer changed."""
    writer = Writer(connection)
    ids = [filing.result.student for filing in filings]
    students = writer.find(book.students, id=ids)
    handed_in = writer.find(book.submissions, assignment_id=[outline.id], student_id=ids)
    notebooks = writer.find(
        book.submitted_notebooks,
        notebook_id=list(outline.notebooks.values()),
        assignment_id=[row.id for row in handed_in.values()],
    )
    cells = {
        "cell_id": [entry.id for entry in outline.entries],
        "notebook_id": [row.id for row in notebooks.values()],
    }
    grades, comments = writer.find(book.grades, **cells), writer.find(book.comments, **cells)
    for filing in filings:
        student = filing.result.student
        writer.put(book.students, students.get((student,)), {"id": student})
        submission = writer.put(
            book.submissions,
            handed_in.get((outline.id, student)),
            {"assignment_id": outline.id, "student_id": student},
            timestamp=filing.timestamp,
        )
        rows = {}
        for name, notebook in outline.notebooks.items():
            fixed = {"assignment_id": submission, "notebook_id": notebook, "flagged": False}
            old = notebooks.get((notebook, submission))
            rows[name] = writer.put(book.submitted_notebooks, old, fixed)
        now, before = _by_cell(filing.result), _by_cell(filing.previous)
        silent = {(s.notebook, a) for s in now.values() if s.blank for a in s.answer_ids}
        for entry in outline.entries:
            key, place = (entry.notebook, entry.grade_id), (entry.id, rows[entry.notebook])
            fixed = {"cell_id": entry.id, "notebook_id": place[1]}
            if entry.role != "SolutionCell":
                old = grades.get(place)
                marks = _marks(now[key], before.get(key), old)
                writer.put(book.grades, old, fixed, **marks)
            if entry.role != "GradeCell":
                said = NO_RESPONSE if key in silent else None
                writer.put(book.comments, comments.get(place), fixed, auto_comment=said)
    writer.write()


def _by_cell(result: Result | None) -> dict[tuple[str, str], CellScore]:
    return {(score.notebook, score.grade_id): score for score in result.scores} if result else {}


def _marks(score: CellScore, before: CellScore | None, old: sa.Row[Any] | None) -> dict[str, Any]:
    if old is None or old.manual_score is None:
        needs_marking = score.earned is None
    else:
        needs_marking = old.needs_manual_grade or before is None or before.answer != score.answer
    return {"auto_score": score.earned, "needs_manual_grade": needs_marking}


def totals(connection: sa.Connection, outline: Outline) -> dict[str, tuple[int, float]]:
    """Each student's number of scores and sum of automatic ones."""
    grades, notebooks, handed_in = book.grades.c, book.submitted_notebooks.c, book.submissions.c
    query = (
        sa.select(handed_in.student_id, sa.func.count(), sa.func.sum(grades.auto_score))
        .where(grades.notebook_id == notebooks.id, notebooks.assignment_id == handed_in.id)
        .where(handed_in.assignment_id == outline.id)
        .group_by(handed_in.student_id)
    )
    return {student: (count, total or 0) for student, count, total in connection.execute(query)}
