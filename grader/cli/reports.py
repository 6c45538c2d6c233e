"""`grader feedback`, `grader report` and `grader status`."""

from typing import Annotated

import typer

from grader.errors import GraderError

app = typer.Typer()


@app.command()
def feedback(
    assignment: str,
    student: Annotated[list[str] | None, typer.Option(help="Only this one. Repeatable.")] = None,
    publish: Annotated[bool, typer.Option("--publish", help="Let students fetch it.")] = False,
) -> None:
    """Write each student a page that explains their score."""
    from grader.course.config import Course
    from grader.exchange import operations
    from grader.record.actions.published import publishing
    from grader.reports.feedback.student_page import write_feedback
    from grader.reports.pages import counted

    course = Course.load()
    name = course.require(assignment)
    if publish and student:
        raise typer.BadParameter("--publish hands back the whole class; leave out --student.")
    if publish and not operations.has_exchange(course):
        raise GraderError(
            "this course has no exchange to publish to.\n"
            "Leave out --publish, and hand the pages in feedback/ back another way."
        )
    not_graded: list[str] = []
    pages = write_feedback(course, name, student or (), not_graded.append)
    if pages:
        typer.echo(f"Wrote {counted(len(pages), 'feedback page')}, such as {pages[0]}")
    elif not not_graded:
        raise GraderError(f"nobody has handed in {name}.\nRun `grader collect {name}` first.")
    if publish and pages:
        with publishing(course, name) as handed_back:
            outcome = operations.publish_feedback(course, name)
            handed_back.update(outcome.published)
        typer.echo(f"Published the feedback of {counted(len(outcome.published), 'student')}.")
        if others := outcome.not_from_exchange:
            typer.echo(f"Not handed in through the exchange, so not published: {_some(others)}")
    if not_graded:
        raise GraderError(
            f"no feedback for work that is held, new or changed since grading: {_some(not_graded)}."
            f"\nRun `grader grade {name}` and settle what it lists, then this command again."
        )


@app.command()
def report(
    assignment: str,
    search_seconds: Annotated[
        int, typer.Option(min=0, help="For trying other inputs on work with full marks.")
    ] = 20,
) -> None:
    """Write the staff's page on the class: who needs attention, and what went wrong."""
    from grader.course.config import Course
    from grader.reports.class_report.staff_page import write_report

    course = Course.load()
    path = write_report(course, course.require(assignment), seconds=search_seconds)
    typer.echo(f"Wrote {path}")


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Show how far each assignment has come, and the holds that wait for a person."""
    from grader.assignment.snapshot import released_names
    from grader.course.config import Course
    from grader.reports.progress import print_json, print_table, progress

    course = Course.load()
    released = released_names(course)
    names = sorted({*course.assignments(), *released})
    overview = [progress(course, name, name in released) for name in names]
    if as_json:
        print_json(overview)
    else:
        print_table(course, overview)


def _some(students: list[str]) -> str:
    return ", ".join(students[:5]) + (f" and {len(students) - 5} more" if students[5:] else "")
