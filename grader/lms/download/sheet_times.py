"""The times that a sheet gives: when work came, and Moodle's extensions and overrides."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta, tzinfo

from msgspec.structs import replace

from grader.course import clock, dates
from grader.course.config import Course
from grader.course.roster.sheet import NO_TIME, Sheet, SheetEntry
from grader.errors import GraderError
from grader.gradebook import releases
from grader.lms.download.ledger import LedgerEntry
from grader.record.transactions import editing

EXTENSION = re.compile(
    r"(?:extension granted|verlänger|erweiterung)[^:]{0,60}:\s*(.+?)(?= -(?: |$)|$)", re.IGNORECASE
)
DRAFT = re.compile(r"\W*(?:draft|entwurf)\b", re.IGNORECASE)
DUE = ("due date", "fälligkeitsdatum", "abgabetermin", "abgabeende")


def submission_times(
    sheet: Sheet, rows: Mapping[str, SheetEntry], zone: tzinfo
) -> dict[str, datetime]:
    # In the hour that the clocks repeat, the student gets the benefit of the doubt.
    return {
        student: _moments(sheet, entry, entry.submitted, zone)[0]
        for student, entry in rows.items()
        if entry.has_time
    }


def drafts(sheet: Sheet, rows: Mapping[str, SheetEntry]) -> set[str]:
    """Who uploaded files to Moodle and never pressed Submit."""
    column = sheet.table.column("status") if sheet.kind == "Moodle" else None
    return {student for student, entry in rows.items() if DRAFT.match(entry.row.get(column))}


def moodle_deadlines(
    sheet: Sheet, rows: Mapping[str, SheetEntry], zone: tzinfo
) -> dict[str, datetime | None]:
    """Each student's extension or else their due date, where the worksheet states one."""
    status, due = sheet.table.column("status"), sheet.table.column(*DUE)
    found = {}
    for student, entry in rows.items() if sheet.kind == "Moodle" else ():
        texts = [*EXTENSION.findall(entry.row.get(status)), entry.row.get(due)]
        stated = (_moments(sheet, entry, text, zone)[-1] for text in texts if text.strip(NO_TIME))
        found[student] = max(stated, default=None)
    return found


def take_deadlines(
    course: Course,
    name: str,
    deadlines: Mapping[str, datetime | None],
    ledger: dict[str, LedgerEntry],
    author: str,
) -> list[str]:
    """Follow what has changed in Moodle, but shorten no extension that was given here."""
    due, said, granted = releases.due(course, name), [], {}
    if due is None:
        return ["Moodle states deadlines, but none is set here, so no work counts as late"] * any(
            deadlines.values()
        )
    for student, deadline in deadlines.items():
        seconds = max(0, (deadline - due).total_seconds()) if deadline else 0
        if seconds != ledger.get(student, LedgerEntry()).extension:
            granted[student] = seconds
    if granted:
        with editing(course, name, author) as edit:
            for entry in edit.entries(granted):
                present = entry.extension.total_seconds() if entry.extension else 0
                student, seconds = entry.student, granted[entry.student]
                if seconds > present or present == ledger.get(student, LedgerEntry()).extension:
                    entry.extension = timedelta(seconds=seconds) or None
                    until = clock.show_time(course, due + timedelta(seconds=seconds))
                    what = "has an extension until" if seconds else "is due again at"
                    said.append(f"{student} {what} {until}, as in Moodle")
    for student, seconds in granted.items():
        ledger[student] = replace(ledger.get(student, LedgerEntry()), extension=seconds)
    # Moodle shows no seconds.
    if early := [s for s, own in deadlines.items() if own and own < due.replace(second=0)]:
        said.append(f"Moodle's earlier due date is not applied to {', '.join(early)}")
    return said


def _moments(sheet: Sheet, entry: SheetEntry, text: str, zone: tzinfo) -> list[datetime]:
    try:
        return dates.moments(text, zone)
    except dates.BadTime as error:
        raise GraderError(
            f"line {entry.row.line} of {sheet.table.path} has the time "
            f"{text[: dates.LONGEST]!r}, which {error}.\n"
            'Use the sheet as downloaded, or write times like "2030-07-01 23:59".'
        ) from error
