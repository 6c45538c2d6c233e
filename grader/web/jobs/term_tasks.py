"""The tasks at the end of a term, and those for a student who leaves."""

from pathlib import Path

from grader.course.roster.identity import Person
from grader.course.roster.sheet import read_sheet
from grader.departure.dossier import write_dossier
from grader.departure.erasure import erase
from grader.lms.export import final_table
from grader.term.next_term import start_next_term
from grader.web.jobs.job_process import Work
from grader.web.jobs.tasks import using


def export_final(work: Work, suffix: str, upload: Path | None, column: str) -> None:
    work.doing("Working out the final grades")
    with using(upload):
        finals = final_table.grades_to_export(work.course)
        if upload:
            out = work.file(
                "final-upload" + (".xlsx" if upload.suffix.lower() == ".xlsx" else ".csv")
            )
            written = final_table.fill_final(finals, read_sheet(upload), out, column)
        else:
            written = final_table.export_final(finals, work.file(f"final-grades{suffix}"))
    work.tell(f"The file has {written.summary}.")
    work.listing("Given no final grade", written.undone, "warn")


def next_term(work: Work, folder: Path, days: int) -> None:
    work.doing("Copying the sources")
    notes = start_next_term(work.course, folder, days)
    work.tell(f"The new term is in {folder}.")
    work.listing("Before it starts", notes)


def export_student(work: Work, student: str) -> None:
    work.doing("Gathering the files")
    count = write_dossier(work.course, student, work.file("student.zip"))
    work.tell(f"The zip has {count} files about {student}. It shows what hidden tests found.")


def delete_student(work: Work, person: Person) -> None:
    work.doing("Deleting")
    erased = erase(work.course, person)
    work.tell("The student is deleted.")
    # This page is kept too, so it must not name them.
    work.listing("Note", (erased.pattern.sub("…", line) for line in erased.lines()), "warn")
