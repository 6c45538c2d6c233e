"""`grader hub` and `grader doctor`."""

import signal
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from grader.errors import GraderError

app = typer.Typer()


def require_jupyterhub() -> None:
    if not (find_spec("jupyterhub") and find_spec("configurable_http_proxy")):
        raise GraderError(
            "JupyterHub or its proxy is not installed.\n"
            "In grader's source folder, run `pip install '.[hub]'`."
        )


@app.command()
def hub(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    student: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat for each.  [default: student1, student2]"),
    ] = None,
) -> None:
    """Start a JupyterHub on this machine to try the course as a student and as a TA."""
    require_jupyterhub()
    from grader.course.config import Course
    from grader.hub import tryout

    course = Course.load()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), tryout.only_one(course):
        plan = tryout.plan_hub(course, port, student or ["student1", "student2"])
        typer.echo("Starting the hub...")
        tryout.serve(course, plan, lambda: typer.echo(plan.describe()))


@app.command()
def doctor(
    hub_config: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="A jupyterhub_config.py to check the roles in."
        ),
    ] = None,
) -> None:
    """Check the sandbox, exchange, file modes, versions, time zone and hub roles."""
    from grader.course.config import Course
    from grader.doctor import diagnose

    if hub_config:
        require_jupyterhub()
    healthy = True
    for subject, diagnosis in diagnose(Course.load(), hub_config):
        typer.echo(f"{diagnosis.level:5}{subject}: {diagnosis.text}")
        if diagnosis.fix:
            typer.echo(f"     {diagnosis.fix}")
        healthy &= diagnosis.level != "FAIL"
    raise typer.Exit(0 if healthy else 1)
