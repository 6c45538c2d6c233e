"""Final grades as a table that shows how each came about."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.course.config import Course
from grader.course.roster.sheet import Sheet, SheetEntry, distinct
from grader.course.term_file import TERM_FILE
from grader.errors import GraderError
from grader.final.final_grades import FinalGrade, FinalGrades, read_final_grades
from grader.final.score_sheet import students_of
from grader.lms.export.columns import grade_column
from grader.lms.export.lms_sheet import write_filled
from grader.lms.export.spreadsheets import Value, write_table
from grader.term import pending_changes


@dataclass(frozen=True)
class Written:
    summary: str
    undone: list[str]
    """Who has no final grade in the file, and why."""


def grades_to_export(course: Course) -> FinalGrades:
    """Refuses while the file says other than what they would be worked out by."""
    if (course.root / TERM_FILE).exists() and pending_changes.pending(course):
        raise GraderError(
            f"{TERM_FILE} has changes that are not in force.\n"
            "See them with `grader term`, and put them in force with `grader term --apply`."
        )
    return read_final_grades(course)


def export_final(finals: FinalGrades, out: Path) -> Written:
    write_table(out, [list(_header(finals)), *(list(_row(finals, one)) for one in finals.students)])
    waiting = [one for one in finals.students if one.outcome.percent is None]
    summary = f"{len(finals.students) - len(waiting)} final, {len(waiting)} not"
    return Written(summary, [f"{one.person.id}: {one.status}" for one in waiting])


def fill_final(finals: FinalGrades, sheet: Sheet, out: Path, title: str = "") -> Written:
    """A column that has a maximum gets that share of it, and any other the grade."""
    column = grade_column(sheet, "final grade", title)
    found = students_of(sheet, sheet.entries, [one.person for one in finals.students])
    rows = defaultdict[str | None, list[SheetEntry]](list)
    for student, entry in zip(found, sheet.entries, strict=True):
        rows[student].append(entry)
    if rows.keys() <= {None}:
        raise GraderError(
            f"nobody in {sheet.table.path} is on this course's roster.\n"
            "Check that it is this course's sheet."
        )
    values, undone, count = dict[int, float | str | None](), list[str](), 0
    for final in finals.students:
        student, outcome = final.person.id, final.outcome
        if len(distinct(rows[student])) != 1:
            undone.append(f"{student}: no single row in {sheet.table.path.name}")
        elif outcome.percent is None:
            undone.append(f"{student}: {final.status}")
        elif column.maximum and outcome.failed and outcome.percent >= (finals.rules.pass_mark or 0):
            undone.append(f"{student}: failed, as {outcome.failed[0]}, which points would not show")
        else:
            share = min(outcome.percent, 100) if sheet.kind == "Moodle" else outcome.percent
            value = share * column.maximum / 100 if column.maximum else outcome.grade or share
            values |= {entry.row.line: value for entry in rows[student]}
            count += 1
    undone += [
        f"line {entry.row.line}: {entry.person} is not on the roster" for entry in rows[None]
    ]
    write_filled(sheet, column, values, out)
    return Written(f"{count} filled in under {column.title!r}", undone)


def _header(finals: FinalGrades) -> Iterator[Value]:
    yield from ("student", "name", "email", "status", "percent", "grade", "result", "reason")
    for name, category in finals.rules.categories.items():
        yield from (f"{name} percent", f"{name} weight")
        for item in category.items:
            yield from (f"{item} (max {finals.points[item]:g})", f"{item} note")


def _row(finals: FinalGrades, final: FinalGrade) -> Iterator[Value]:
    person, outcome = final.person, final.outcome
    yield from (person.id, person.name, person.email, final.status, outcome.percent, outcome.grade)
    yield from (final.verdict, "; ".join(outcome.failed or ()))
    for name, category in finals.rules.categories.items():
        yield from (outcome.categories[name], outcome.weights.get(name))
        for item in category.items:
            yield from (final.parts[item].score, final.note(item))
