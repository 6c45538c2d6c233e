"""`grader release`, `grader grade` and `grader check`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.errors import GraderError

app = typer.Typer()


@app.command()
def release(
    assignment: str,
    due: Annotated[
        str | None, typer.Option(metavar="TIME", help="In the course's time zone.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Release it despite faults.")] = False,
    accept: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Accept this one finding, for good.")
    ] = None,
    handout: Annotated[
        Path | None,
        typer.Option("--zip", metavar="FILE", help="Also write a hand-out that needs no grader."),
    ] = None,
) -> None:
    """Build the students' version in release/, and publish it if the course has an exchange."""
    from grader.assignment.snapshot import released
    from grader.cli import summary
    from grader.course import clock
    from grader.course.config import Course
    from grader.exchange import operations
    from grader.file_tree import MAX_ENTRIES
    from grader.handout.archive import write_handout
    from grader.record.actions import schedule
    from grader.release import build
    from grader.term.changes import watching

    course = Course.load()
    name = course.require(assignment)
    if handout and handout.suffix.lower() != ".zip":
        raise typer.BadParameter("the file of --zip must end in .zip.")
    deadline = clock.parse_time(course, due) if due else None
    with summary.stages() as progress:
        faults = build.release(course, name, force, progress, accept or ())
    for fault in faults:
        typer.echo(f"warning: {fault}", err=True)
    typer.echo(f"Released {name} to {course.folder('release', name)}")
    if handout:
        write_handout(course, name, handout)
        typer.echo(f"Wrote the hand-out {handout}")
    if deadline:
        with watching(course) as moves:
            schedule.set_due(course, name, deadline)
        typer.echo(f"It is due {clock.show_time(course, deadline)}.")
        for move in moves:
            summary.say(f"  {move}")
    if operations.has_exchange(course):
        given, most = released(course, name).files, course.option("max_dir_size", 100_000) * 1000
        if given.size > most or len(given) > MAX_ENTRIES:
            typer.echo(
                "warning: the exchange refuses a submission as large as this release. Move the "
                "data to a folder that students can read, and name it in c.Grader.readable.",
                err=True,
            )
        operations.publish_release(course, name)
        opens = schedule.schedule_of(course, name).window.opens
        when = f"from {clock.show_time(course, opens)}" if opens and opens > clock.now() else "now"
        typer.echo(f"Students can fetch it {when}.")
    if course.students(name):
        typer.echo(f"To bring the scores up to date: grader grade {name}")


@app.command()
def grade(
    assignment: str,
    student: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this one. May be repeated.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="By default, one per core.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Also what has not changed.")] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Give submissions all of your own rights.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")] = False,
) -> None:
    """Grade the submissions that are new or changed."""
    from grader.cli import summary
    from grader.course.config import Course
    from grader.exchange.operations import after_grading
    from grader.grading.batch import grade_class

    course = Course.load()
    name = course.require(assignment)
    with summary.progress_bar(name) as progress:
        batch = grade_class(
            course,
            name,
            students=student or (),
            jobs=jobs,
            force=force,
            sandbox="off" if no_sandbox else "required",
            scheduler=scheduler,
            progress=progress,
        )
    after_grading(course, name, student or ())
    (summary.print_json if as_json else summary.print_batch)(course, name, batch, student or ())
    raise typer.Exit(1 if batch.failed else 0)


@app.command()
def outputs(
    assignment: str,
    student: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this one. May be repeated.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="By default, one per core.")] = None,
) -> None:
    """Add to autograded/ the figures and other outputs that grading had no need of."""
    from grader.cli import summary
    from grader.course.config import Course
    from grader.grading.autograded_folder.missing_outputs import make_outputs

    course = Course.load()
    name = course.require(assignment)
    if unknown := sorted(set(student or ()) - set(course.students(name))):
        raise GraderError(f"there is no submission of {name} by {', '.join(unknown)}.")
    with summary.progress_bar(name) as progress:
        made = make_outputs(course, name, student or (), jobs=jobs, progress=progress)
    typer.echo(f"Made the outputs of {len(made)}." if made else "No graded notebook lacks any.")


@app.command()
def check(notebook: Path) -> None:
    """Run a notebook from the top, and show how it does on the visible tests."""
    from grader.cli.summary import print_scores, say
    from grader.student.notebook_check import check_notebook

    if not notebook.is_file():
        raise GraderError(f"there is no file {notebook}.\nName the notebook, with its .ipynb.")
    scores, repairs = check_notebook(notebook)
    if repairs:
        say("\n".join(["Grading will mend this:", *(f"  {repair}" for repair in repairs), ""]))
    raise typer.Exit(0 if print_scores(scores) else 1)
