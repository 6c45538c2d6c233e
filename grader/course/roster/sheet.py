"""The roster: read from a generic list or an LMS's grade sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from grader.course.roster.identity import VALID_ID, Person, Register, run_together, split_name
from grader.course.roster.tables import SheetRow, Spreadsheet, read_table
from grader.errors import GraderError

HEADERS = {
    "login": "sis login id|login|login id|login name|username|user|netid|benutzername|anmeldename"
    "|kennung|benutzerkennung",
    "id": "student id|identifier|id|user id",
    "number": "sis user id|id number|id-nummer|student number|matriculation number"
    "|matrikelnummer|matrikelnr|matrikel|matr nr",
    "email": "email|email address|email adresse|mail|mailadresse",
    "first": "first name|given name|first|forename|vorname",
    "last": "last name|surname|family name|last|nachname|familienname",
    "name": "full name|vollständiger name|student name|student|name",
    "submitted": "last modified (submission)|zuletzt geändert (abgabe)|submitted at|abgabezeit",
    "lms": "lms user id|canvas user id",
}
PARTICIPANT = re.compile(r"(?:participant|teilnehmer)\D{0,8}(\d+)", re.IGNORECASE)
CANVAS_COLUMN = re.compile(r"(.*?)\s*\(\d+\)\s*")
POINTS_POSSIBLE = "pointspossible"
TOTALS = ("total", "totals", "grandtotal", "summe", "gesamt")
"""What a spreadsheet's last row is called. With a name beside it, it is somebody's login."""
NO_TIME = "-–— "

Kind = Literal["Moodle", "Canvas", "generic"]


@dataclass(frozen=True)
class SheetEntry:
    """One student's row."""

    row: SheetRow
    person: Person
    participant: str
    """Moodle's number for the student, which holds for one assignment only."""
    number: str
    """A matriculation number, or the like."""
    submitted: str

    @property
    def has_time(self) -> bool:
        return bool(self.submitted.strip(NO_TIME))


@dataclass(frozen=True)
class Sheet:
    kind: Kind
    table: Spreadsheet
    entries: list[SheetEntry]


def read_sheet(path: Path) -> Sheet:
    table = read_table(path, "|".join(HEADERS.values()).split("|"))
    columns = {role: table.column(*names.split("|")) for role, names in HEADERS.items()}
    kind = _kind(table)
    if kind != "generic":
        columns["id"] = table.column("identifier", "id")
    entries = []
    for row in table.rows:
        values = {role: row.get(column) for role, column in columns.items()}
        # A program that took a column of ids for numbers writes 12 as 12.0.
        values = {role: re.sub(r"^(\d+)\.0$", r"\1", value) for role, value in values.items()}
        if _is_student(kind, values):
            entries.append(_entry(kind, row, values))
    if not entries:
        raise GraderError(f"{path} lists no students.\nCheck that it is the right file.")
    _check(path, entries)
    return Sheet(kind, table, entries)


def read_roster(path: Path) -> list[Person]:
    """The people in a file, with the ids that they would get in a new course."""
    people = Register(()).admit([entry.person for entry in distinct(read_sheet(path).entries)])
    return [person for person in people if person]


def distinct(entries: Sequence[SheetEntry]) -> list[SheetEntry]:
    """One entry for each student, though a list may repeat a row."""
    return list({(entry.person, entry.participant): entry for entry in entries}.values())


def _kind(table: Spreadsheet) -> Kind:
    ids = table.column("identifier", "id")
    if any(PARTICIPANT.fullmatch(row.get(ids)) for row in table.rows):
        return "Moodle"
    canvas = (
        table.column("sis login id", "sis user id") is not None
        or any(map(CANVAS_COLUMN.fullmatch, table.header))
        or any(POINTS_POSSIBLE in map(run_together, row.cells) for row in table.rows[:2])
    )
    return "Canvas" if canvas and None not in (ids, table.column("section")) else "generic"


def _is_student(kind: Kind, values: dict[str, str]) -> bool:
    if kind == "Moodle":
        return bool(PARTICIPANT.fullmatch(values["id"]))
    if kind == "Canvas":
        return bool(values["id"]) and values["name"] != "Student, Test"
    who = "".join(values[role] for role in ("login", "id", "email", "first", "last", "name"))
    if run_together(who) in TOTALS:
        return False
    return any(value for role, value in values.items() if role != "submitted")


def _entry(kind: Kind, row: SheetRow, values: dict[str, str]) -> SheetEntry:
    # German lists put "Name" beside "Vorname".
    first, last = values["first"], values["last"] or values["name"]
    if not first and not values["last"]:
        first, last = split_name(values["name"])
    login, lms_user_id, participant = values["login"], values["lms"], ""
    if kind == "Moodle":
        participant = PARTICIPANT.sub(r"\1", values["id"])
    elif kind == "Canvas":
        lms_user_id = values["id"]
    else:
        login = login or values["id"]
    email = values["email"] if "@" in values["email"] else ""
    if "@" in login and not VALID_ID.fullmatch(login):
        login, email = "", email or login
    person = Person(login or ("" if email else values["number"]), first, last, email, lms_user_id)
    if participant and person == Person():
        person = Person(f"participant-{participant}")
    number = values["number"] or (values["id"] if kind == "generic" else "")
    return SheetEntry(row, person, participant, number, values["submitted"])


def _check(path: Path, entries: Sequence[SheetEntry]) -> None:
    seen: dict[str, SheetEntry] = {}
    for entry in entries:
        person, line = entry.person, entry.row.line
        if person.id and not VALID_ID.fullmatch(person.id):
            raise GraderError(
                f"line {line} of {path} has the id {person.id[:100]!r}, which cannot name a folder."
                "\nUse letters, digits and . _ - @ only, or remove the line if it is no student."
            )
        key = entry.participant or person.lms_user_id or person.id or person.email
        first = seen.setdefault((key or person.name_key).casefold(), entry)
        if first is not entry and (first.person != person or not key):
            raise GraderError(
                f"lines {first.row.line} and {line} of {path} both have {key or person.name!r}.\n"
                "Give each student an id or an email address of their own."
            )
