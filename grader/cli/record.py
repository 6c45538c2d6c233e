"""`grader mark`, `settle`, `extend`, `policy` and `log`: what a person does to the record."""

from typing import Annotated

import typer

from grader.cli.confirmation import changing, show

app = typer.Typer()
Student = Annotated[str, typer.Argument(help="An id, an email address or a name.")]


def points(text: str) -> float:
    """With a decimal point or a decimal comma."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a number of points, such as 3.5.") from None


@app.command()
def mark(
    assignment: str,
    student: Student,
    cell: Annotated[str, typer.Argument(help="A grade id, or notebook/grade-id.")] = "",
    score: Annotated[float | None, typer.Argument(parser=points, metavar="[SCORE]")] = None,
    total: Annotated[
        float | None,
        typer.Option(parser=points, metavar="POINTS", help="One score for the whole work."),
    ] = None,
    extra: Annotated[
        float | None, typer.Option(parser=points, metavar="POINTS", help="Extra credit.")
    ] = None,
    comment: Annotated[str | None, typer.Option(help="For the student's feedback.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take the cell's mark back.")] = False,
) -> None:
    """Score one cell by hand, or with --total work that is unreadable or missing."""
    from grader.assignment.snapshot import released
    from grader.course.config import Course
    from grader.gradebook.students import find_student
    from grader.record.actions import marks
    from grader.record.grades import read_grades

    about_cell = clear or (score, extra, comment) != (None, None, None)
    if (bool(cell), about_cell) != (total is None, total is None) or (clear and score is not None):
        raise typer.BadParameter("give CELL with a SCORE, --comment or --clear; or give --total.")
    course = Course.load()
    name = course.require(assignment)
    work, person = released(course, name), find_student(course, name, student)
    with marks.marking(course, work, person.id) as (edit, entry):
        if total is not None:
            for key, share in marks.spread(edit.outline.points, total).items():
                marks.set_mark(edit, entry, key, share)
        else:
            key = marks.find_cell(work, cell)
            marks.change_mark(edit, entry, key, score, extra, clear=clear)
            if comment is not None:
                marks.set_comment(work, entry, key, comment)
    for grade in read_grades(course, name, entry.group.members if entry.group else [person.id]):
        who = person if grade.student == person.id else grade.student
        typer.echo(f"{who}: {grade.total:g} of {grade.points:g}, {grade.status}.")


@app.command()
def settle(
    assignment: str,
    student: Annotated[str, typer.Argument(help="An id, or '*' for all who have this choice.")],
    choice: Annotated[str, typer.Argument(help="One of those that `grader status` lists.")],
    no_sandbox: Annotated[bool, typer.Option("--no-sandbox", help="As for `grade`.")] = False,
) -> None:
    """Settle a hold, so that the grade can become final."""
    from grader.cli.summary import say
    from grader.course.config import Course
    from grader.gradebook.students import find_student
    from grader.grading.batch import settle_holds
    from grader.record.grades import read_grades

    course = Course.load()
    name = course.require(assignment)
    students = [] if student == "*" else [find_student(course, name, student).id]
    settled = settle_holds(course, name, students, choice, "off" if no_sandbox else "required")
    for grade in read_grades(course, name, settled):
        say(f"{grade.student}: {grade.total:g} of {grade.points:g}, {grade.status}.")


@app.command()
def extend(
    assignment: str,
    student: Student,
    days: Annotated[float, typer.Option(min=0, max=3650, help="Days past the due date.")] = 0,
    hours: Annotated[float, typer.Option(min=0, max=87600, help="Hours past the due date.")] = 0,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help='The new deadline: "2030-07-03 12:00".')
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="A time limit of their own, in all.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the extension back.")] = False,
    group: Annotated[bool, typer.Option("--group", help="Also for their partners.")] = False,
) -> None:
    """Give one student more time. It replaces any earlier extension, and needs no regrading."""
    from grader.cli.summary import say
    from grader.course import clock
    from grader.course.config import Course
    from grader.exchange.operations import update_students
    from grader.gradebook.students import find_student
    from grader.record.actions import schedule
    from grader.record.actions.group_changes import read_groups
    from grader.term.changes import watching
    from grader.term.provisions import set_time_limit

    if [days + hours > 0, until is not None, minutes is not None, remove].count(True) != 1:
        raise typer.BadParameter("give --days and/or --hours, or --until, --minutes or --remove.")
    course = Course.load()
    name = course.require(assignment)
    moment = None if until is None else clock.parse_time(course, until)
    person = find_student(course, name, student)
    own = read_groups(course, name).get(person.id)
    partners = own.partners(person.id) if own else []
    students = [person.id, *partners * group]
    if minutes is not None or (remove and schedule.schedule_of(course, name).window.minutes):
        with changing(course, students, yes=True) as change:
            for each in students:
                set_time_limit(change, name, each, minutes)
    with watching(course, students) as moves:
        if minutes is None and not (remove and schedule.schedule_of(course, name).due is None):
            for each in students:
                schedule.extend(course, name, each, days=days, hours=hours, until=moment)
    for each in students:
        if deadline := schedule.standings(course, name, [each])[each].timing.deadline:
            who = person if each == person.id else each
            typer.echo(f"{name} is now due at {clock.show_time(course, deadline)} for {who}.")
    for move in moves:
        say(f"  {move}")
    update_students(course)
    if partners and not group:
        typer.echo(f"It does not hold for {', '.join(partners)}. For the whole group, add --group.")


@app.command()
def policy(
    assignment: str,
    from_config: Annotated[
        bool, typer.Option("--from-config", help="Take the policy in the course's settings.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Change it though grades move.")] = False,
) -> None:
    """Show an assignment's late policy, or change it to the configuration's."""
    from grader.cli.summary import say
    from grader.course.config import Course
    from grader.course.late_policy import LatePolicy
    from grader.record.actions import schedule
    from grader.term import changes, pending_changes

    course = Course.load()
    name = course.require(assignment)
    old, configured = schedule.schedule_of(course, name), LatePolicy.configured(course)
    say(f"{name}: {old.policy}.")
    if old.policy == configured:
        say("The course's settings have the same policy.")
        return
    if from_config:
        with changing(course, [], yes) as change:
            pending_changes.set_late_policy(change, name, configured)
        say(f"{name} now has that policy.")
        return
    with changes.changing(course, trial=True) as change:
        pending_changes.set_late_policy(change, name, configured)
    show(change)
    say(f"To change to it: grader policy {name} --from-config{' --yes' * bool(change.moves)}")


@app.command()
def log(
    assignment: Annotated[str | None, typer.Argument(help="By default, all.")] = None,
    student: Annotated[str, typer.Option(metavar="ID", help="Only this one.")] = "",
) -> None:
    """Show who changed which score, mark or deadline, when, and from what to what."""
    from grader.cli.summary import say
    from grader.course import clock
    from grader.course.config import Course
    from grader.gradebook.log import read_lines
    from grader.record.transactions import transaction

    course = Course.load()
    with transaction(course) as connection:
        lines = read_lines(connection, course.require(assignment) if assignment else "", student)
    for line in lines:
        about = " ".join(filter(None, (line.assignment, line.student, line.cell, line.what)))
        change = " ".join(f"{line.old or 'none'} → {line.new or 'none'}".split())
        say(f"{clock.show_time(course, line.time)}  {line.author}  {about}: {change}")
