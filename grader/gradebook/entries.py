"""Everything that the gradebook holds of one student's submission, read and written in bulk."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import isclose
from typing import Any, NamedTuple

import sqlalchemy as sa

from grader.gradebook import bulk, schema
from grader.gradebook.memberships import Group, GroupWork
from grader.gradebook.outline import Key, Outline
from grader.gradebook.schema import comments, grades, marks, results, submissions
from grader.gradebook.schema import submitted_notebooks as notebooks

NO_RESPONSE = "No response."
NO_WORK = GroupWork()


class Mark(NamedTuple):
    """A score that a person gave, and what they gave it on."""

    score: float | None
    extra_credit: float | None
    answer: str
    """The answer's digest. Empty for work that stock nbgrader graded."""
    points: float
    automatic: float | None
    """The automatic score at the time."""
    author: str


class ScoreRow(NamedTuple):
    """One graded cell. The first four fields are nbgrader's, so its API may change them."""

    automatic: float | None = None
    manual: float | None = None
    extra_credit: float | None = None
    needs_manual_grade: bool = True
    mark: Mark | None = None

    @property
    def has_mark(self) -> bool:
        return self.manual is not None or bool(self.extra_credit)

    @property
    def is_foreign(self) -> bool:
        """Whether the hand-given score was changed through nbgrader since we last wrote it."""
        known = self.mark[:2] if self.mark else (None, None)
        return known != (self.manual, self.extra_credit)

    @property
    def is_outdated(self) -> bool:
        """Whether the mark was given on another answer, or at other points."""
        return self.needs_manual_grade and self.has_mark and not self.is_foreign

    @property
    def is_overridden(self) -> bool:
        """Whether a person's mark counts."""
        return self.manual is not None and not self.is_outdated

    @property
    def earned(self) -> float | None:
        if self.needs_manual_grade and self.is_outdated:
            return self.automatic
        score = self.automatic if self.manual is None else self.manual
        return None if score is None else score + (self.extra_credit or 0)


@dataclass
class Entry:
    student: str
    submitted: datetime | None = None
    extension: timedelta | None = None
    result: bytes | None = None
    stamp: str = ""
    """The sizes and times of the files that the result was made from."""
    decisions: list[list[str]] = field(default_factory=list)
    """Settled holds, each as attempt, kind, subject and choice."""
    scores: dict[Key, ScoreRow] = field(default_factory=dict)
    comments: dict[Key, str] = field(default_factory=dict)
    unanswered: set[Key] = field(default_factory=set)
    penalties: dict[str, float] = field(default_factory=dict)
    """By notebook. A copy for nbgrader, from which no grade of ours is read."""
    flagged: bool = False
    adjustment: float = 0
    """Points that a person added to this student's total alone, or took off it."""
    adjustment_reason: str = ""
    group: Group | None = None
    """Like `work`, it is filled in by `record.group_entries`, and not saved with the entry."""
    work: GroupWork = NO_WORK

    @property
    def sender(self) -> str:
        """Whose folder in `submitted/` the entry is about."""
        return self.work.sender or self.student


def students_with_entries(connection: sa.Connection, outline: Outline) -> list[str]:
    query = sa.select(submissions.c.student_id).filter_by(assignment_id=outline.id)
    return sorted(connection.scalars(query))


def read_entries(
    connection: sa.Connection, outline: Outline, students: Collection[str], *, lock: bool = False
) -> dict[str, Entry]:
    """An entry for each of `students`, empty where there is none. `lock` keeps nbgrader out."""
    entries = {student: Entry(student) for student in students}
    theirs = submissions.c.assignment_id == outline.id, submissions.c.student_id.in_(students)
    heads = sa.select(
        *submissions.c["id", "student_id", "timestamp", "extension"],
        *results.c["result", "stamp", "decisions", "adjustment", "adjustment_reason"],
    ).outerjoin_from(submissions, results, results.c.id == submissions.c.id)
    by_id = {}
    found = connection.execute(heads.where(*theirs)).all()
    for key, student, *times, result, stamp, decisions, adjustment, reason in found:
        by_id[key] = entries[student] = Entry(student, *times)
        by_id[key].result, by_id[key].stamp = result, stamp or ""
        by_id[key].decisions = decisions or []
        by_id[key].adjustment, by_id[key].adjustment_reason = adjustment or 0, reason or ""
    names, owners = {key: name for name, key in outline.notebooks.items()}, {}
    parts = sa.select(
        *notebooks.c["id", "assignment_id", "notebook_id", "late_submission_penalty", "flagged"]
    ).where(notebooks.c.assignment_id.in_(by_id))
    for key, head, notebook, penalty, flagged in _plain_rows(connection, parts):
        entry = owners[key] = by_id[head]
        entry.penalties[names[notebook]] = penalty or 0
        entry.flagged |= bool(flagged)
    keys = {role.id: role.key for role in outline.roles}

    def cells_of(table: sa.Table, *columns: sa.Column[Any]) -> sa.Select[*tuple[Any, ...]]:
        # Naming the cell as well as the notebook lets the database use the table's only index.
        wanted = table.c.cell_id.in_(keys), table.c.notebook_id.in_(owners)
        return sa.select(*table.c["notebook_id", "cell_id"], *columns).where(*wanted)

    scores = cells_of(
        grades,
        *grades.c["auto_score", "manual_score", "extra_credit", "needs_manual_grade"],
        *marks.c[*Mark._fields],
    ).outerjoin_from(grades, marks, marks.c.id == grades.c.id)
    alike: dict[tuple[Any, ...], ScoreRow] = {}  # Most of a class has one of a few scores.
    for row in _plain_rows(connection, scores.with_for_update(of=grades) if lock else scores):
        if (score := alike.get(values := row[2:])) is None:
            mark = None if row[-1] is None else Mark._make(row[6:])
            score = alike[values] = ScoreRow(row[2], row[3], row[4], bool(row[5]), mark)
        owners[row[0]].scores[keys[row[1]]] = score
    texts = comments.c["manual_comment", "auto_comment"]
    said = cells_of(comments, *texts).where(sa.or_(*(text != "" for text in texts)))
    for notebook, cell, text, automatic in _plain_rows(connection, said):
        if text:
            owners[notebook].comments[keys[cell]] = text
        if automatic:
            owners[notebook].unanswered.add(keys[cell])
    return entries


def _plain_rows(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> Sequence[Any]:
    """The driver's own tuples, for columns of text and numbers. Wrapping them doubles the time."""
    with connection.execute(query) as result:
        return result.cursor.fetchall()


def save_entries(connection: sa.Connection, outline: Outline, entries: Sequence[Entry]) -> None:
    writer, ids = bulk.Writer(connection), [entry.student for entry in entries]
    students = writer.find(schema.students, id=ids)
    heads = writer.find(submissions, assignment_id=[outline.id], student_id=ids)
    old = {results: writer.find(results, id=(row.id for row in heads.values()))}
    old[notebooks] = writer.find(
        notebooks,
        notebook_id=outline.notebooks.values(),
        assignment_id=(row.id for row in heads.values()),
    )
    cells = {
        "cell_id": [role.id for role in outline.roles],
        "notebook_id": [row.id for row in old[notebooks].values()],
    }
    old |= {table: writer.find(table, **cells) for table in (grades, comments)}
    old[marks] = writer.find(marks, id=(row.id for row in old[grades].values()))
    for entry in entries:
        writer.put(schema.students, students.get((entry.student,)), {"id": entry.student})
        key = writer.put(
            submissions,
            heads.get((outline.id, entry.student)),
            {"assignment_id": outline.id, "student_id": entry.student},
            timestamp=entry.submitted,
            extension=entry.extension,
        )
        ours = {each.name: getattr(entry, each.name) for each in results.c if each.name != "id"}
        writer.put(results, old[results].get((key,)), {"id": key}, **ours)
        if entry.scores:
            _put_notebooks(writer, outline, entry, key, old)
    writer.write()


def _put_notebooks(
    writer: bulk.Writer,
    outline: Outline,
    entry: Entry,
    submission: str,
    old: dict[sa.Table, dict[tuple[str, ...], bulk.Row]],
) -> None:
    ids = {}
    for name, notebook in outline.notebooks.items():
        row, penalty = old[notebooks].get((notebook, submission)), entry.penalties.get(name, 0)
        # nbgrader's column has single precision in PostgreSQL.
        if row and isclose(penalty, row.late_submission_penalty or 0, abs_tol=1e-5):
            penalty = row.late_submission_penalty
        fixed = {"assignment_id": submission, "notebook_id": notebook, "flagged": False}
        ids[name] = writer.put(notebooks, row, fixed, late_submission_penalty=penalty or None)
    for role in outline.roles:
        place = role.id, ids[role.notebook]
        fixed = {"cell_id": role.id, "notebook_id": ids[role.notebook]}
        if role.takes_score and (score := entry.scores.get(role.key)):
            key = writer.put(
                grades,
                old[grades].get(place),
                fixed,
                auto_score=score.automatic,
                manual_score=score.manual,
                extra_credit=score.extra_credit,
                needs_manual_grade=score.needs_manual_grade,
            )
            if score.mark:
                writer.put(marks, old[marks].get((key,)), {"id": key}, **score.mark._asdict())
            elif (key,) in old[marks]:
                bulk.delete(writer.connection, marks, marks.c.id == key)
        if role.takes_comment:
            writer.put(
                comments,
                old[comments].get(place),
                fixed,
                auto_comment=NO_RESPONSE if role.key in entry.unanswered else None,
                manual_comment=entry.comments.get(role.key) or None,
            )


def delete_entries(connection: sa.Connection, outline: Outline, students: Collection[str]) -> None:
    """Also delete their log lines, and the students themselves if they have no other entry."""
    theirs = submissions.c.assignment_id == outline.id, submissions.c.student_id.in_(students)
    bulk.delete(connection, submissions, *theirs)
    owners = [outline.id, *(role.id for role in outline.roles)]
    for table in (schema.sheets, schema.publications):
        bulk.delete(connection, table, table.c.id.in_(owners), table.c.student.in_(students))
    log, people = schema.log.c, schema.students.c
    bulk.delete(connection, schema.log, log.assignment == outline.name, log.student.in_(students))
    has_entry = sa.exists().where(submissions.c.student_id == people.id)
    connection.execute(schema.students.delete().where(people.id.in_(students), ~has_entry))
