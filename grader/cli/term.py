"""`grader term`, `accommodate`, `excuse`, `scores`, `final`, `next-term` and `student`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.confirmation import LISTED, changing, show
from grader.cli.record import Student, points

app = typer.Typer()
Yes = Annotated[bool, typer.Option("--yes", help="Do it though grades move.")]


@app.command()
def term(
    apply: Annotated[bool, typer.Option("--apply", help="Put term.toml in force.")] = False,
    yes: Yes = False,
) -> None:
    """Show the term's settings, and what the changes in term.toml would do."""
    from grader.cli.summary import say
    from grader.course.config import Course
    from grader.course.term_file import TERM_FILE
    from grader.term import changes, pending_changes, provisions

    course = Course.load()
    if apply:
        with changing(course, [], yes) as change:
            pending_changes.apply(change)
        return
    for (name, what), text in pending_changes.in_force(course).in_words(course).items():
        say(f"{name} {what}: {text}".lstrip())
    for student, allowance in provisions.allowances(course).items():
        say(f"{student}: {provisions.describe(course, allowance)}")
    if pending_changes.pending(course):
        say(f"\n{TERM_FILE} differs from what is in force:")
        with changes.changing(course, trial=True) as change:
            pending_changes.apply(change)
        show(change)
        say(f"To put it in force: grader term --apply{' --yes' * bool(change.moves)}")
    elif not (course.root / TERM_FILE).exists():
        say(
            f"Opening times, slip days and final grades go in {TERM_FILE}, which this course lacks."
        )


@app.command()
def accommodate(
    student: Student,
    days: Annotated[
        float | None, typer.Option(parser=points, metavar="N", help="Added to every due date.")
    ] = None,
    time_factor: Annotated[
        float | None, typer.Option(parser=points, metavar="F", help="On every time limit: 1.5.")
    ] = None,
    slip_days: Annotated[
        int | None, typer.Option(metavar="N", help="On top of the budget.")
    ] = None,
    joined: Annotated[
        str | None, typer.Option(metavar="TIME", help="Excuses what was due before.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take all of them back.")] = False,
    yes: Yes = False,
) -> None:
    """Give one student more time throughout the term, or record that they joined late."""
    from grader.course import clock
    from grader.course.config import Course
    from grader.course.timing import Allowance
    from grader.gradebook.students import find_student
    from grader.term.provisions import allow

    course = Course.load()
    moment = None if joined is None else clock.parse_time(course, joined)
    given = {
        "extra_days": days,
        "time_factor": time_factor,
        "extra_slip_days": slip_days,
        "joined": moment,
    }
    values = {name: value for name, value in given.items() if value is not None}
    if remove == bool(values):
        raise typer.BadParameter(
            "give --days, --time-factor, --slip-days or --joined; or --remove."
        )
    person = find_student(course, "", student)
    with changing(course, [person.id], yes) as change:
        allow(change, person.id, **values or vars(Allowance()))


@app.command()
def excuse(
    item: Annotated[str, typer.Argument(help="An assignment, or an imported item.")],
    student: Student,
    remove: Annotated[bool, typer.Option("--remove", help="Let it count again.")] = False,
    yes: Yes = False,
) -> None:
    """Leave one piece of work out of one student's totals."""
    from grader.course.config import Course
    from grader.gradebook.students import find_student
    from grader.term import provisions

    course = Course.load()
    person = find_student(course, "", student)
    with changing(course, [person.id], yes) as change:
        provisions.excuse(change, item, person.id, not remove)


@app.command()
def scores(
    item: Annotated[str, typer.Argument(help="As named under `imported` in term.toml.")],
    sheet: Annotated[Path, typer.Argument(help="A CSV or xlsx file with a row for each student.")],
    column: Annotated[str, typer.Option(metavar="TITLE", help="The one with the scores.")] = "",
    yes: Yes = False,
) -> None:
    """Import scores that were given elsewhere, such as those of a written exam."""
    from grader.cli.summary import say
    from grader.course.config import Course
    from grader.course.roster.sheet import read_sheet
    from grader.term.provisions import import_scores

    course, table = Course.load(), read_sheet(sheet)
    with changing(course, [], yes) as change:
        without = import_scores(change, item, table, column)
    if without:
        say(f"No score yet, and so no final grade: {', '.join(without)}")


@app.command()
def final(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv or .xlsx file to write.")],
    fill: Annotated[
        Path | None, typer.Option(metavar="SHEET", help="An LMS's sheet, or a list, to fill in.")
    ] = None,
    column: Annotated[str, typer.Option(metavar="TITLE", help="The one that takes them.")] = "",
) -> None:
    """Write the final grades, and how each came about."""
    from grader.cli.summary import say
    from grader.course.config import Course
    from grader.course.roster.sheet import read_sheet
    from grader.lms.export import final_table
    from grader.lms.export.spreadsheets import check_name

    if column and not fill:
        raise typer.BadParameter("--column needs --fill.")
    check_name(out, ".csv", ".xlsx")
    finals = final_table.grades_to_export(Course.load())
    if fill:
        written = final_table.fill_final(finals, read_sheet(fill), out, column)
    else:
        written = final_table.export_final(finals, out)
    say("\n  ".join([f"Wrote {out}: {written.summary}.", *written.undone[:LISTED]]))
    if written.undone[LISTED:]:
        say(f"  and {len(written.undone) - LISTED} more")
    raise typer.Exit(1 if fill and written.undone else 0)


@app.command()
def next_term(
    folder: Annotated[Path, typer.Argument(help="A new one, beside this course's.")],
    days: Annotated[
        int, typer.Option(help="Move all dates by so many. 364 keeps the weekday.")
    ] = 364,
    course_id: Annotated[
        str, typer.Option(metavar="NAME", help="By default, the folder's name.")
    ] = "",
) -> None:
    """Start a new course with this one's assignments and settings, and none of its students."""
    from grader.cli.summary import say
    from grader.course.config import Course
    from grader.term.next_term import start_next_term

    notes = start_next_term(Course.load(), folder, days, course_id)
    say("\n".join([f"The new term is in {folder}.", *notes]))


@app.command()
def student(
    student: Student,
    export: Annotated[
        Path | None, typer.Option(metavar="ZIP", help="Write all that is held about them.")
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete it all, for good.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm the deletion.")] = False,
) -> None:
    """Export or delete all that the course holds about one student."""
    from grader.cli.summary import say
    from grader.course.config import Course
    from grader.departure import dossier, erasure, holdings
    from grader.errors import GraderError
    from grader.lms.export.spreadsheets import check_name

    if not (export or delete):
        raise typer.BadParameter("give --export, --delete or both.")
    course = Course.load()
    person = holdings.find_anywhere(course, student)
    if export:
        check_name(export, ".zip")
        say(f"Wrote {export}: {dossier.write_dossier(course, person.id, export)} files.")
    if delete and not yes:
        say(f"This deletes all grades, marks and log lines of {person}, and:")
        for place in holdings.own_places(course, person.id).values():
            say(f"  {place}")
        raise GraderError("nothing was deleted.\nIt cannot be undone. To go on, add --yes.")
    if delete:
        say("\n".join([f"Deleted {person}.", *erasure.erase(course, person).lines()]))
