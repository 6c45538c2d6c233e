"""Feedback pages in the zip that Moodle's "Upload multiple feedback files" takes."""

import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from grader.course.config import Course
from grader.course.roster.identity import fold
from grader.course.roster.sheet import Sheet
from grader.errors import GraderError
from grader.lms.download import ledger
from grader.lms.download.ledger import LedgerEntry
from grader.lms.download.moodle_teams import Teams, listed_teams
from grader.lms.export.lms_sheet import student_rows
from grader.record.grades import read_grades
from grader.reports.feedback.student_page import group_pages


def recipients(course: Course, name: str, sheet: Sheet | None) -> dict[str, str]:
    """Moodle's number for each student whose grade is final: their own, or their group's."""
    kept = ledger.load(course, name)
    numbers = {s: one.folder if one.team else one.participant for s, one in kept.items()}
    if sheet and sheet.kind == "Moodle":
        rows = student_rows(course, name, sheet)
        numbers = {student: entry.participant for student, entry in rows.items()}
        if teams := listed_teams(sheet, rows):
            numbers = _folder_numbers(name, teams, kept)
    if not any(numbers.values()):
        raise GraderError(
            f"Moodle's participant numbers for {name} are not known.\n"
            "Pass the assignment's grading worksheet as --fill."
        )
    final = (grade.student for grade in read_grades(course, name) if grade.final)
    return {each: numbers[each] for each in final if numbers.get(each)}


def _folder_numbers(name: str, teams: Teams, kept: Mapping[str, LedgerEntry]) -> dict[str, str]:
    """In a group assignment Moodle reads the number as a group's id, which only the zip gives."""
    numbers = {
        student: kept[student].folder
        for team, members in teams.items()
        for student in members
        if student in kept and kept[student].team in ("", team)
    }
    if not any(numbers.values()):
        raise GraderError(
            f"the ids of Moodle's groups for {name} are not known.\n"
            "Collect the download again, with this worksheet as --roster."
        )
    return numbers


def write_zip(course: Course, name: str, participants: Mapping[str, str], out: Path) -> None:
    kept = ledger.load(course, name)
    in_teams = {each for each in participants if kept.get(each, LedgerEntry()).team}
    shared = {participants[each]: each for each in sorted(in_teams)}.values()
    out.parent.mkdir(parents=True, exist_ok=True)
    # A class's pages are too large to be put together in memory.
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as scratch:
        draft = Path(scratch, out.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            # Every member gets a group's folder, so it holds nothing that is about one of them.
            for student, notebook, page in group_pages(course, name, shared):
                folder = _folder(kept[student].team, participants[student])
                archive.writestr(f"{folder}/{notebook}.html", page)
            for student in sorted(each for each in participants if each not in in_teams):
                for path in sorted(course.folder("feedback", name, student).glob("*.html")):
                    archive.write(path, f"{_folder(student, participants[student])}/{path.name}")
        draft.replace(out)


def _folder(label: str, number: str) -> str:
    # Moodle takes the number from between the first two underscores.
    return f"{' '.join(fold(label)) or 'x'}_{number}_assignsubmission_file_"
