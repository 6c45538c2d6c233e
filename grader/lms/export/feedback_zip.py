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
from grader.lms.export.lms_sheet import student_rows
from grader.record.grades import read_grades


def recipients(course: Course, name: str, sheet: Sheet | None) -> dict[str, str]:
    """Moodle's participant number for each student whose grade is final."""
    numbers = {student: r.participant for student, r in ledger.load(course, name).items()}
    if sheet and sheet.kind == "Moodle":
        numbers = {s: entry.participant for s, entry in student_rows(course, name, sheet).items()}
    if not any(numbers.values()):
        raise GraderError(
            f"Moodle's participant numbers for {name} are not known.\n"
            "Pass the assignment's grading worksheet as --fill."
        )
    final = (grade.student for grade in read_grades(course, name) if grade.final)
    return {student: numbers[student] for student in final if numbers.get(student)}


def write_zip(course: Course, name: str, participants: Mapping[str, str], out: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    # A class's pages are too large to be put together in memory.
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as scratch:
        draft = Path(scratch, out.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for student, participant in participants.items():
                # Moodle takes the number from between the first two underscores.
                folder = f"{' '.join(fold(student)) or 'x'}_{participant}_assignsubmission_file_"
                for page in sorted(course.folder("feedback", name, student).glob("*.html")):
                    archive.write(page, f"{folder}/{page.name}")
        draft.replace(out)
