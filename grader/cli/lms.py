"""`grader collect` and `grader export`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.groups import show_moves
from grader.errors import GraderError
from grader.terminal import printable

if TYPE_CHECKING:
    from grader.course.config import Course
    from grader.course.roster.sheet import Sheet
    from grader.lms.download.importer import Collection
    from grader.record.actions.group_changes import Regrouping

app = typer.Typer()


@app.command()
def collect(
    assignment: str,
    *,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="ZIP|FOLDER",
            help="A download from Moodle, Canvas or ILIAS, or notebooks named after students.",
        ),
    ] = None,
    roster: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A Moodle worksheet, a Canvas gradebook, or a CSV or xlsx list."
        ),
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The zone of the roster's times, if not the course's."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Take the download even over newer or edited work.")
    ] = False,
    groups: Annotated[
        bool, typer.Option("--groups", help="Form the groups that a column of the roster names.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Form them though grades change.")] = False,
) -> None:
    """Collect submissions from the exchange or from an LMS's download."""
    from grader.course import clock
    from grader.course.config import Course
    from grader.course.dates import named_zone
    from grader.course.roster.sheet import read_sheet
    from grader.lms.download import importer

    if source is None and (timezone or force):
        raise typer.BadParameter("--timezone and --force need --from.")
    if (groups and not roster) or (yes and not groups):
        raise typer.BadParameter("--groups needs --roster, and --yes needs --groups.")
    course = Course.load()
    name = course.require(assignment)
    sheet = read_sheet(roster) if roster else None
    # A Moodle download brings its worksheet's groups anyway.
    if sheet and groups and not (source and importer.has_moodle_teams(sheet)):
        _show_groups(importer.take_groups(course, name, sheet, may_move_grades=yes))
    if source is None:
        _collect_from_exchange(course, name, sheet)
        return
    zone = named_zone(timezone) if timezone else clock.timezone(course)
    if zone is None:
        raise typer.BadParameter(f"{timezone!r} is not a time zone, such as Europe/Berlin.")
    collection = importer.collect(course, name, source, sheet, zone=zone, force=force)
    _show_collection(course, name, collection)
    if sheet and any(entry.submitted for entry in sheet.entries):
        typer.echo(f"The times in {sheet.table.path.name} were read in the zone {zone}.")
    _finish("Needs your attention", collection.problems)


def _collect_from_exchange(course: Course, name: str, sheet: Sheet | None) -> None:
    from grader.course.lock import lock
    from grader.exchange import operations
    from grader.gradebook.students import enrolled
    from grader.lms.download.importer import enrol
    from grader.record.actions.group_changes import with_work

    if sheet:
        typer.echo(f"On the roster: {enrol(course, name, sheet)} from {sheet.table.path.name}.")
    if not operations.has_exchange(course):
        if sheet:
            typer.echo("Nothing was collected: there is no exchange, and no --from.")
            return
        raise GraderError(
            "this course has no exchange to collect from.\n"
            "Give an LMS's download, or a folder of notebooks, as --from."
        )
    with lock(course, name):
        result = operations.collect(course, name)
    typer.echo(f"{name}: {len(result.collected)} collected, {len(result.unchanged)} unchanged.")
    accounted = {*with_work(course, name), *course.excluded_students}
    _names("Collected", result.collected)
    _names("Missing", (person for person in enrolled(course) if person.id not in accounted))
    _lines("Warnings", result.warnings)


def _show_groups(regrouping: Regrouping) -> None:
    if regrouping.groups:
        typer.echo(regrouping.summary())
    _lines("Check these", regrouping.remarks)
    show_moves(regrouping)


def _show_collection(course: Course, name: str, collection: Collection) -> None:
    from grader.gradebook.releases import due

    def having(outcome: str) -> list[str]:
        return [student for student, own in collection.outcomes.items() if own == outcome]

    unchanged = len(having("unchanged"))
    typer.echo(
        f"{name}: {len(collection.outcomes) - unchanged} collected, {unchanged} unchanged, "
        f"{len(collection.missing)} missing ({collection.system} download)."
    )
    _names("Collected", having("collected"))
    _names(f"Replaced, with the earlier work in .grader/{name}/replaced", having("replaced"))
    _names("Same files, new time or status", having("retimed"))
    _names("New on the roster", collection.newcomers)
    _names("Missing", collection.missing)
    _names("Late by the LMS's word, but without a time and so without a penalty", collection.late)
    _names("Drafts, which were never submitted but will be graded", collection.drafts)
    _lines("From the worksheet", collection.remarks)
    _show_groups(collection.regrouping)
    _lines("Not placed, and no student's work", collection.ignored)
    if collection.untimed and due(course, name):
        typer.echo(
            f"No time is known for {len(collection.untimed)} of them, so no late penalty applies. "
            'Times come from --roster: Moodle\'s worksheet, or a column "submitted at".'
        )


@app.command()
def export(
    assignment: Annotated[str | None, typer.Argument(help="By default, the whole course.")] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv or .xlsx file to write.")],
    fill: Annotated[
        Path | None,
        typer.Option(metavar="SHEET", help="A Moodle worksheet or Canvas gradebook to fill in."),
    ] = None,
    column: Annotated[
        str, typer.Option(metavar="TITLE", help="The Canvas column that takes the grades.")
    ] = "",
    feedback_zip: Annotated[
        Path | None,
        typer.Option(metavar="ZIP", help="Also write the feedback pages as a zip for Moodle."),
    ] = None,
) -> None:
    """Write grades to a spreadsheet, or fill them into the LMS's own sheet."""
    from grader.course.config import Course
    from grader.course.roster.sheet import read_sheet
    from grader.lms.export import grade_table
    from grader.lms.export.spreadsheets import check_name

    if assignment is None and (fill or feedback_zip):
        raise typer.BadParameter("--fill and --feedback-zip need an assignment.")
    if column and not fill:
        raise typer.BadParameter("--column needs --fill.")
    check_name(out, ".csv", ".xlsx")
    if feedback_zip:
        check_name(feedback_zip, ".zip")
    course = Course.load()
    name = course.require(assignment) if assignment else ""
    sheet = read_sheet(fill) if fill else None
    undone = []
    if sheet:
        undone = _fill(course, name, sheet, out, column)
    else:
        if name:
            statuses = grade_table.export_assignment(course, name, out)
        else:
            statuses = grade_table.export_course(course, out)
        counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        typer.echo(f"Wrote {out}: {counts or 'no students yet'}.")
    if feedback_zip:
        _zip_feedback(course, name, sheet, feedback_zip)
    _finish("Handed in, but given no grade", undone)


def _fill(course: Course, name: str, sheet: Sheet, out: Path, column: str) -> list[str]:
    from grader.lms.export.lms_sheet import fill

    filled = fill(course, name, sheet, out, column)
    maximum = filled.column.maximum
    scale = f"scaled to a maximum of {maximum:g}" if maximum else "unscaled, as it has no maximum"
    typer.echo(f"Wrote {out}: {filled.count} filled in under {filled.column.title!r}, {scale}.")
    _names("Missing, and given no grade", filled.missing)
    _lines("Look at these before you upload", filled.remarks)
    _lines("To upload it", filled.advice)
    return filled.undone


def _zip_feedback(course: Course, name: str, sheet: Sheet | None, out: Path) -> None:
    from grader.lms.export.feedback_zip import recipients, write_zip
    from grader.reports.feedback.student_page import write_feedback

    participants = recipients(course, name, sheet)
    if participants:
        # Pages are written anew, so that they show the totals that the sheet does.
        write_feedback(course, name, list(participants))
    write_zip(course, name, participants, out)
    typer.echo(f"Wrote {out}: the feedback of {len(participants)} whose grade is final.")


def _names(title: str, people: Iterable[object]) -> None:
    if names := ", ".join(map(printable, people)):
        typer.echo(f"{title}: {names}")


def _lines(title: str, lines: list[str]) -> None:
    if lines:
        typer.echo("\n  ".join([f"{title}:", *map(printable, lines)]))


def _finish(title: str, undone: list[str]) -> None:
    _lines(title, undone)
    if undone:
        raise typer.Exit(1)
