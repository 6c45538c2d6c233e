"""The command line. Commands import what they need when they run, so that --help stays quick."""

import sys

import typer

from grader.cli import (
    audit,
    grade,
    groups,
    hub,
    init,
    lms,
    record,
    reports,
    student_services,
    term,
    web,
)
from grader.errors import GraderError

app = typer.Typer(
    help="Release, grade and explain Jupyter notebook assignments. Run it in a course's folder.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (
    init,
    grade,
    audit,
    record,
    groups,
    reports,
    lms,
    term,
    student_services,
    web,
    hub,
):
    app.add_typer(commands.app)


def main() -> None:
    try:
        app()
    except (GraderError, OSError) as error:
        sys.exit("error: " + str(error).replace("\n", "\n       "))
