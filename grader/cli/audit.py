"""`grader audit` and `grader simulate`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def audit(
    assignments: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="By default, one per core.")] = None,
) -> None:
    """Test the tests, with known answers, degenerate answers and mutants of the solution."""
    from rich.console import Console

    from grader.audit import run
    from grader.audit.printout import print_audit
    from grader.course.config import Course
    from grader.errors import GraderError

    course = Course.load()
    names = [course.require(name) for name in assignments or course.assignments()]
    if not names:
        raise GraderError("this course has no assignments.\nPut one in source/<name>/.")
    console = Console(markup=False, highlight=False, emoji=False)
    passed = True
    for name in names:
        with console.status("Reading the source") as status:
            result = run.audit(course, name, jobs, status.update)
        print_audit(console, result)
        passed &= result.passed
    raise typer.Exit(0 if passed else 1)


@app.command()
def simulate(
    assignment: str,
    students: Annotated[
        int, typer.Option(min=0, max=9999, help="0 removes a simulated class.")
    ] = 30,
    seed: Annotated[int, typer.Option(help="The same seed gives the same class.")] = 0,
) -> None:
    """Put a made-up class in submitted/, drawn from the known answers."""
    from grader.course.config import Course
    from grader.course.lock import lock
    from grader.demo import simulated_class
    from grader.demo.removal import clear_simulated

    course = Course.load()
    name = course.require(assignment)
    if not students:
        with lock(course, name):
            clear_simulated(course, name)
        typer.echo(f"{name} has no simulated students any more.")
        return
    ids = simulated_class.simulate(course, name, students, seed)
    typer.echo(f"Simulated {name} for {ids[0]} to {ids[-1]}. Next: grader grade {name}")
