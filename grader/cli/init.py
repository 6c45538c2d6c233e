"""`grader init` and `grader demo`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from grader.errors import GraderError

app = typer.Typer()


@app.command()
def init(
    directory: Path,
    example: Annotated[
        str, typer.Option(metavar="NAME", help="The assignment to start from.")
    ] = "warm-up",
) -> None:
    """Start a new course, with one example assignment."""
    from grader.course.scaffold import create_course, examples

    create_course(directory, example)
    typer.echo(f"Started a course in {directory}, with the assignment source/{example}.")
    if others := [name for name in examples() if name != example]:
        typer.echo(f"With --example, a course can also start from: {', '.join(others)}")
    typer.echo("To see it released and graded, change to that folder and run: grader demo")


@app.command()
def demo(
    assignments: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None,
    students: Annotated[int, typer.Option(min=1, max=9999, help="The size of the class.")] = 12,
) -> None:
    """Release, simulate a class, grade and report, in a copy of the course under demo/."""
    from grader.cli import summary
    from grader.course.config import Course
    from grader.course.scaffold import copy_for_demo
    from grader.demo.simulated_class import simulate
    from grader.grading.batch import grade_class
    from grader.release.build import release
    from grader.reports.class_report.staff_page import write_report
    from grader.reports.feedback.student_page import write_feedback

    original = Course.load()
    names = [original.require(name) for name in assignments or original.assignments()]
    if not names:
        raise GraderError("this course has no assignments.\nPut one in source/<name>/.")
    course, pages, failed = copy_for_demo(original), [], False
    for name in names:
        typer.secho(f"Releasing {name} and simulating {students} students", bold=True)
        release(course, name)
        simulate(course, name, students)
        with summary.progress_bar(name) as progress:
            batch = grade_class(course, name, sandbox="if available", progress=progress)
        summary.print_batch(course, name, batch, ())
        failed |= bool(batch.failed)
        sample = write_feedback(course, name)[:1]
        pages.append((name, write_report(course, name), sample))
        typer.echo()
    for name, report, sample in pages:
        typer.echo(f"{name}\n  Class report:    {report}")
        for page in sample:
            typer.echo(f"  Sample feedback: {page}")
    # Under `make demo`, the command is not on the PATH.
    program = "grader" if shutil.which("grader") else Path(sys.executable).with_name("grader")
    command = f"cd {shlex.quote(str(course.root))} && {shlex.quote(str(program))} web"
    typer.echo(f"\nTo open the graded class and mark it: {command}")
    raise typer.Exit(failed)
