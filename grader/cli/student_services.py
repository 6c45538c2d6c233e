"""`grader results`, `regrades` and `reply`: what students on a hub are told, and may ask."""

from textwrap import indent
from typing import Annotated

import typer

from grader.cli.record import points

app = typer.Typer()


@app.command()
def results(
    assignment: str,
    tries: Annotated[
        int | None, typer.Option(metavar="N", help="For each student. 0 turns results off.")
    ] = None,
) -> None:
    """Show students the hidden checks' verdicts when they submit, for a number of tries."""
    from grader.course.config import Course
    from grader.exchange.services.results import allowed_tries, set_tries

    course = Course.load()
    name = course.require(assignment)
    if tries is not None:
        set_tries(course, name, tries)
    if allowed := allowed_tries(course, name):
        typer.echo(f"{name}: results on submit are on. Tries for each student: {allowed}.")
    else:
        typer.echo(f"{name}: results on submit are off. --tries N turns them on.")


@app.command()
def regrades(
    assignment: Annotated[str | None, typer.Argument(help="By default, all.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Take requests until then.")
    ] = None,
    close: Annotated[bool, typer.Option("--close", help="Take no more requests.")] = False,
) -> None:
    """List the open regrade requests, or set until when students may send them."""
    from grader.cli.summary import say
    from grader.course import clock
    from grader.course.config import Course
    from grader.exchange import operations
    from grader.exchange.services.regrades import queue, set_window, window

    if (until is not None) + close > bool(assignment):
        raise typer.BadParameter("give an assignment, with either --until or --close.")
    course = Course.load()
    name = course.require(assignment) if assignment else ""
    operations.update_students(course)
    if until is not None or close:
        set_window(course, name, None if until is None else clock.parse_time(course, until))
    if name and (end := window(course, name)):
        say(f"{name} takes requests until {clock.show_time(course, end)}.")
    elif name:
        say(f"{name} takes no requests. --until TIME opens it.")
    waiting = [one for one in queue(course, name) if not one.answer]
    for one in waiting:
        say(f"\n{one.id}. {one.assignment}, {one.student}, {one.title} ({one.cell})")
        say(indent(one.text, "   > "))
    say('\nTo answer: grader reply NUMBER "TEXT" [--score POINTS]' if waiting else "None is open.")


@app.command()
def reply(
    number: Annotated[int, typer.Argument(help="As `grader regrades` lists it.")],
    text: str,
    score: Annotated[
        float | None, typer.Option(parser=points, metavar="POINTS", help="For the question.")
    ] = None,
) -> None:
    """Answer a regrade request. A new score also renews the student's feedback."""
    from grader.course.config import Course
    from grader.exchange.services.regrades import answer, renew_feedback

    course = Course.load()
    regrade = answer(course, number, text, score)
    if score is not None:
        renew_feedback(course, regrade)
    typer.echo(f"Answered {regrade.student}. {regrade.change}")
