"""One zip with all that the course holds about a student."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from grader.assignment.snapshot import released_names
from grader.course.config import Course
from grader.departure.holdings import files_in, own_places
from grader.final.final_grades import read_final_grades
from grader.gradebook import database, personal_rows, schedules
from grader.lms.download import ledger
from grader.record.grades import read_grades
from grader.record.transactions import transaction

FORMAT = 1


def write_dossier(course: Course, student: str, out: Path) -> int:
    """Returns how many files it holds."""
    places, record = own_places(course, student), _record(course, student)
    for name, grade in record["grades"].items():
        if grade["handed in by"] != student:
            places[f"group work/{name}"] = course.folder("submitted", name, grade["handed in by"])
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".{out.name}.draft")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("record.json", msgspec.json.format(msgspec.json.encode(record)))
            for label, place in places.items():
                for path in files_in(place):
                    name = (Path(label) / path.relative_to(place)).as_posix()
                    archive.write(path, name.encode(errors="replace").decode())
            count = len(archive.filelist)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
    return count


def _record(course: Course, student: str) -> dict[str, Any]:
    """The grades as they are worked out now, and then the stored rows. Times are in UTC."""
    record: dict[str, Any] = {"format": FORMAT, "student": student, "grades": {}}
    record["collected"] = {
        name: entry
        for name in ledger.names(course)
        if (entry := ledger.load(course, name).get(student))
    }
    if not database.exists(course):
        return record
    for name in released_names(course):
        for grade in read_grades(course, name, [student]):
            record["grades"][name] = {
                "status": grade.status,
                "total": grade.total if grade.final else None,
                "out of": grade.points,
                "penalty": grade.penalty,
                "submitted": grade.submitted,
                "handed in by": grade.sender,
                "timing": grade.timing,
                "cells": grade.cells,
            }
    with transaction(course) as connection:
        record["tables"] = personal_rows.read_rows(connection, student)
        has_final_grades = schedules.read_rules(connection).has_final_grades
    for row in (row for rows in record["tables"].values() for row in rows):
        for key in (key for key, value in row.items() if isinstance(value, bytes)):
            with suppress(msgspec.DecodeError):
                row[key] = msgspec.msgpack.decode(row[key])
    for final in read_final_grades(course, [student]).students if has_final_grades else ():
        record["final grade"] = {"parts": final.parts, "outcome": final.outcome}
    return record
