"""`grader term`, `accommodate`, `excuse`, `scores` and `final`."""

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
    from grader.term import changes, plan, provisions

    course = Course.load()
    if apply:
        with changing(course, [], yes) as change:
            plan.apply(change)
        return
    for (name, what), text in plan.in_force(course).in_words(course).items():
        say(f"{name} {what}: {text}".lstrip())
    for student, allowance in provisions.allowances(course).items():
        say(f"{student}: {provisions.describe(course, allowance)}")
    if plan.pending(course):
        say(f"\n{TERM_FILE} differs from what is in force:")
        with changes.changing(course, trial=True) as change:
            plan.apply(change)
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
    from grader.lms.export import final_table
    from grader.lms.export.spreadsheets import check_name

    if column and not fill:
        raise typer.BadParameter("--column needs --fill.")
    check_name(out, ".csv", ".xlsx")
    finals = final_table.grades_to_export(Course.load())
    waiting = [one for one in finals.students if one.outcome.percent is None]
    undone = [f"{one.person.id}: {one.status}" for one in waiting]
    final_table.export_final(finals, out)
    say(f"Wrote {out}: {len(finals.students) - len(waiting)} final, {len(waiting)} not.")
    for line in undone[:LISTED]:
        say(f"  {line}")
    if undone[LISTED:]:
        say(f"  and {len(undone) - LISTED} more")
