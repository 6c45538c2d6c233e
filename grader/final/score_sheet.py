"""Read the scores of a written exam, or the like, from a sheet."""

import re
from collections.abc import Sequence
from dataclasses import replace

from grader.course.roster.identity import Person, Register, run_together
from grader.course.roster.sheet import CANVAS_COLUMN, Sheet, SheetEntry
from grader.course.roster.tables import Spreadsheet
from grader.errors import GraderError

TITLES = ("score", "points", "punkte", "total", "gesamt", "summe")
ABSENT = ("absent", "missing", "noshow", "nichterschienen", "abwesend")
EXCUSED = ("excused", "ex", "entschuldigt")
BLANK = ("", "-", "–", "—")
NUMBER = re.compile(r"\+?(?P<whole>\d*)(?:[.,](?P<part>\d+))?(?P<power>[eE][+-]?\d\d?)?")
GROUPED = re.compile(r"[1-9]\d{0,2}([., '’])\d{3}(?:(?!\1)[.,](\d+))?")
LISTED = 10


def read_scores(
    sheet: Sheet, people: Sequence[Person], item: str, points: float, title: str = ""
) -> dict[str, float | None]:
    """By student, with None for one who is excused. A blank cell says nothing."""
    table, column = sheet.table, _column(sheet.table, item, title)
    entries = [entry for entry in sheet.entries if entry.row.get(column) not in BLANK]
    scores, lines, faults = dict[str, float | None](), dict[str, int](), []
    for entry, student in zip(entries, students_of(sheet, entries, people), strict=True):
        line, text = entry.row.line, entry.row.get(column)
        try:
            score = _score(text, points)
        except ValueError as error:
            faults.append(f"line {line}: {text[:40]!r} {error}")
            continue
        if student is None:
            faults.append(f"line {line}: {entry.person} is no single student on the roster")
        elif scores.setdefault(student, score) != score:
            faults.append(f"line {line}: {student} has another score on line {lines[student]}")
        else:
            lines[student] = line
    if faults:
        more = [f"and {len(faults) - LISTED} more"] * (len(faults) > LISTED)
        raise GraderError(
            "\n".join([f"nothing was taken from {table.path}:", *faults[:LISTED], *more])
            + "\nMend or remove those lines. `grader collect NAME --roster FILE` enrols students."
        )
    if not scores:
        raise GraderError(
            f"the column {table.header[column]!r} of {table.path} is empty.\n"
            "Name another with --column."
        )
    return scores


def students_of(
    sheet: Sheet, entries: Sequence[SheetEntry], people: Sequence[Person]
) -> list[str | None]:
    """The id of each entry's student, where there is just one."""
    register, listed = Register(people), list(dict.fromkeys(e.person for e in sheet.entries))
    numbered = {entry.person for entry in sheet.entries if entry.person.id == entry.number}
    # A matriculation number that the roster lacks is no login, and so rules nobody out.
    known = {person.id.casefold() for person in people}
    sought = [
        replace(one, id="")
        if one in numbered and one.id.isdecimal() and one.id not in known
        else one
        for one in listed
    ]
    found = dict(zip(listed, register.find(sought), strict=True))
    return [found[e.person][0].id if len(found[e.person]) == 1 else None for e in entries]


def _column(table: Spreadsheet, item: str, title: str) -> int:
    plain = [
        match[1] if (match := CANVAS_COLUMN.fullmatch(text)) else text for text in table.header
    ]
    for wanted in map(run_together, [title] if title else [item, *TITLES]):
        found = [
            n
            for n, texts in enumerate(zip(table.header, plain, strict=True))
            if wanted in map(run_together, texts)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise GraderError(
        f"no single column of {table.path} is called {title or item!r}"
        f"{'' if title else ', score or points'}.\n"
        f"Pass one of these as --column: {', '.join(repr(text) for text in table.header if text)}."
    )


def _score(text: str, points: float) -> float | None:
    if run_together(text) in EXCUSED:
        return None
    if run_together(text) in ABSENT:
        return 0
    readings = set()
    if (number := NUMBER.fullmatch(text)) and (number["whole"] or number["part"]):
        readings.add(float(f"0{number['whole']}.{number['part'] or 0}{number['power'] or ''}"))
    if grouped := GROUPED.fullmatch(text):
        thousands, rest = text.split(grouped[1], 1)
        readings.add(float(f"{thousands}{rest[:3]}.{grouped[2] or 0}"))
    possible = [score for score in readings if score <= points]
    if len(possible) > 1:
        raise ValueError(f"may be {min(possible):g} or {max(possible):g}")
    if not possible:
        raise ValueError(f'is not a score from 0 to {points:g}, "absent" or "excused"')
    return possible[0]
