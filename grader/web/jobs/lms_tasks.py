"""The tasks that take a download from an LMS, or make a sheet for it."""

from pathlib import Path

from grader.course import clock
from grader.course.roster.sheet import read_sheet
from grader.gradebook.releases import due
from grader.lms.download import importer
from grader.lms.export import feedback_zip, grade_table, lms_sheet
from grader.record.actions.published import publishing
from grader.reports.feedback.student_page import write_feedback
from grader.web.jobs.job_process import Work
from grader.web.jobs.tasks import grade, using


def collect(work: Work, download: Path, roster: Path | None, force: bool) -> None:
    course, name = work.course, work.name
    work.doing("Unpacking")
    with using(download, roster):
        sheet = read_sheet(roster) if roster else None
        zone = clock.timezone(course)
        found = importer.collect(
            course, name, download, sheet, zone=zone, force=force, author=work.job.author
        )
    outcomes = found.outcomes.items()
    unchanged = sum(effect == "unchanged" for _, effect in outcomes)
    work.tell(
        f"{len(outcomes) - unchanged} collected, {unchanged} unchanged, "
        f"{len(found.missing)} missing ({found.system} download)."
    )
    work.listing("Needs your attention", found.problems, "warn")
    work.listing("Replaced", (who for who, effect in outcomes if effect == "replaced"))
    work.listing("New on the roster", found.newcomers)
    work.listing("Missing", found.missing)
    work.listing("Late by the LMS's word, but without a time or a penalty", found.late, "warn")
    work.listing("Drafts, which were never submitted but are graded", found.drafts, "warn")
    work.listing("From the worksheet", found.remarks)
    if found.regrouping.groups:
        work.tell(found.regrouping.summary())
    work.listing("The groups changed after grading", found.regrouping.lines(), "warn")
    work.listing("Not placed, and no student's work", found.ignored)
    if found.untimed and due(course, name):
        work.tell(
            f"No time is known for {len(found.untimed)} of them, so no late penalty applies. "
            "Upload the grading worksheet with the download to give them one.",
            "warn",
        )
    if outcomes:
        grade(work)


def export_table(work: Work, suffix: str) -> None:
    """Of the assignment, or else of the whole course."""
    work.doing("Writing the table")
    out = work.file(f"{work.name or 'course'}-grades{suffix}")
    if work.name:
        statuses = grade_table.export_assignment(work.course, work.name, out)
    else:
        statuses = grade_table.export_course(work.course, out)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    work.tell(f"The table has {counts or 'no students yet'}.")


def fill_sheet(work: Work, upload: Path, column: str, with_feedback: bool) -> None:
    course, name = work.course, work.name
    work.doing("Filling in the sheet")
    with using(upload), publishing(course, name) as students:
        sheet = read_sheet(upload)
        suffix = ".xlsx" if upload.suffix.lower() == ".xlsx" else ".csv"
        filled = lms_sheet.fill(course, name, sheet, work.file(f"{name}-upload{suffix}"), column)
        students.update(lms_sheet.student_rows(course, name, sheet))
        participants = feedback_zip.recipients(course, name, sheet) if with_feedback else {}
    most = filled.column.maximum
    scale = f", scaled to a maximum of {most:g}" if most else ""
    work.tell(f"{filled.count} filled in under {filled.column.title!r}{scale}.")
    work.listing("Handed in, but given no grade", filled.undone, "warn")
    work.listing("Look at these before you upload", filled.remarks, "warn")
    work.listing("Missing, and given no grade", filled.missing)
    work.listing("To upload it", filled.advice)
    if participants:
        work.doing("Writing the feedback pages")
        write_feedback(course, name, list(participants))
        feedback_zip.write_zip(course, name, participants, work.file(f"{name}-feedback.zip"))
