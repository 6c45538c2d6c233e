"""Fill grades into the LMS's own sheet, so that uploading it changes nothing else."""

import codecs
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from grader.course import dates
from grader.course.config import Course
from grader.course.roster.identity import Person, Register, run_together
from grader.course.roster.sheet import Sheet, SheetEntry, distinct
from grader.errors import GraderError
from grader.gradebook.students import enrolled
from grader.lms.download import ledger
from grader.lms.download.match_students import recognised
from grader.lms.export.columns import GradeColumn, grade_column
from grader.lms.export.spreadsheets import Value, Verbatim, write_table
from grader.record.grades import Grade, read_grades
from grader.record.result import Status

EXCUSED = ("ex", "n/a")
CANVAS_IDENTITY = (
    *("student", "lastname", "firstname", "id", "sisuserid", "sisloginid", "integrationid"),
    *("rootaccount", "section"),
)
MOODLE_ADVICE = (
    "Upload the worksheet first, and any feedback zip after it.",
    "If anything was uploaded or graded in Moodle since you downloaded the worksheet, Moodle skips "
    'those rows. Then download it again and fill that one, or tick "Allow updating records that '
    'have been modified more recently in Moodle than in the spreadsheet".',
)


@dataclass
class Filled:
    column: GradeColumn
    count: int = 0
    missing: list[str] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)
    """Who handed in but has no grade in the sheet, and why."""
    remarks: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """How to upload it so that the LMS takes every grade."""


def fill(course: Course, name: str, sheet: Sheet, out: Path, column: str = "") -> Filled:
    filled = Filled(grade_column(sheet, name, column))
    rows = student_rows(course, name, sheet)
    listed = {entry.row.line for entry in rows.values()}
    filled.missing = [str(e.person) for e in distinct(sheet.entries) if e.row.line not in listed]
    grades, excused = {}, {}
    for grade in read_grades(course, name):
        entry = rows.get(grade.student)
        if grade.status is Status.MISSING and not (grade.result and grade.result.attempt):
            filled.missing += [grade.student] * (entry is not None)
        elif grade.status is Status.EXCUSED:
            if entry and sheet.kind == "Canvas":
                excused[entry.person, entry.participant] = "EX"
            elif entry:
                filled.remarks.append(f"{grade.student}: excused, and given no grade")
        elif entry is None:
            filled.undone.append(f"{grade.student}: not in {sheet.table.path.name}")
        elif (points := _grade(sheet, entry, grade, filled)) is not None:
            grades[entry.person, entry.participant] = points
        filled.remarks += [f"{grade.student}: {line}" for line in grade.attention if entry]
    filled.count = len(grades)
    if sheet.kind == "Moodle":
        filled.advice += MOODLE_ADVICE
        zeros = [s for s, e in rows.items() if grades.get((e.person, e.participant), 1) < 0.005]
        if zeros:
            filled.advice.append(f"Some releases drop a grade of 0, so check {', '.join(zeros)}.")
    given = grades | excused
    by_line = {
        entry.row.line: given.get((entry.person, entry.participant)) for entry in sheet.entries
    }
    write_filled(sheet, filled.column, by_line, out)
    return filled


def student_rows(course: Course, name: str, sheet: Sheet) -> dict[str, SheetEntry]:
    """The sheet's rows, by the id of the one student whom each can be."""
    kept = ledger.load(course, name)
    register = Register([*map(Person, course.students(name)), *enrolled(course)])
    entries = distinct(sheet.entries)
    collected = {entry.participant for entry in kept.values()} - {""}
    if (
        sheet.kind == "Moodle"
        and collected
        and collected.isdisjoint(e.participant for e in entries)
    ):
        raise GraderError(
            f"{sheet.table.path} has none of the participant numbers that {name} was collected "
            "with.\nDownload the grading worksheet of the same assignment."
        )
    people = recognised([(e.person, e.participant) for e in entries], register, kept)
    found = zip(register.find(people), entries, strict=True)
    pairs = [(students[0].id, entry) for students, entry in found if len(students) == 1]
    claims = Counter(student for student, _ in pairs)
    if rows := {student: entry for student, entry in pairs if claims[student] == 1}:
        return rows
    raise GraderError(
        f"nobody in {sheet.table.path} is on this course's roster.\nCheck that it is this course's "
        "sheet, and that it gives the logins, email addresses or names used here."
    )


def _grade(sheet: Sheet, entry: SheetEntry, grade: Grade, filled: Filled) -> float | None:
    column, student = filled.column, grade.student
    present = entry.row.get(column.index) if column.index < len(sheet.table.header) else ""
    changeable = sheet.table.column("grade can be changed", "bewertung kann geändert werden")
    if present.lower() in EXCUSED:
        filled.remarks.append(f"{student}: left as {present}")
        return None
    if not grade.final or entry.row.get(changeable).lower() in ("no", "nein"):
        reason = "locked in Moodle" if grade.final else grade.status
        filled.undone.append(f"{student}: {reason}" + (f", left as {present}" if present else ""))
        return None
    if not column.maximum or not grade.points:
        return grade.total
    points = grade.total * column.maximum / grade.points
    if sheet.kind == "Moodle" and round(points, 2) > column.maximum:
        filled.remarks.append(f"{student}: {points:g} cut to the maximum, as Moodle takes no more")
        return column.maximum
    return points


def write_filled(
    sheet: Sheet, column: GradeColumn, grades: Mapping[int, float | str | None], out: Path
) -> None:
    """`grades` are by the line of their row."""
    table = sheet.table
    added = [column.title] if column.index == len(table.header) else []
    comments = table.column("feedback comments", "feedback als kommentar")
    modified, ids = table.column("zuletzt geändert (bewertung)"), table.column("id")
    rows: list[list[Value]] = [[*table.header, *added]]
    for row in table.rows:
        cells: list[Value] = [*row.cells, *[""] * len(added)]
        if comments is not None:
            cells[comments] = Verbatim(row.cells[comments])
        if (points := grades.get(row.line)) is not None:
            if not isinstance(points, str):
                points = round(points, 2) if out.suffix.lower() == ".xlsx" else column.show(points)
            cells[column.index] = points
            if modified is not None:
                cells[modified] = _in_figures(row.cells[modified])
        elif sheet.kind == "Canvas" and row.get(ids):
            continue
        rows.append(cells)
    if sheet.kind == "Canvas":
        # Canvas takes every cell that differs from its present score for a change, blanks too.
        kept = [n for n, title in enumerate(table.header) if run_together(title) in CANVAS_IDENTITY]
        rows = [[row[index] for index in (*kept, column.index)] for row in rows]
    bom = table.path.read_bytes().startswith(codecs.BOM_UTF8)
    write_table(out, rows, separator=table.separator, bom=bom)


def _in_figures(time: str) -> str:
    """Moodle cannot read its own German dates, and takes a row with one for out of date."""
    try:
        return f"{dates.moments(time, UTC)[0]:%Y-%m-%d %H:%M}"
    except dates.BadTime:
        return time
