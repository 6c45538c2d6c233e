"""`grader web`."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def web(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8700, or any that is free.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print where.")] = False,
    no_sandbox: Annotated[bool, typer.Option("--no-sandbox", help="As for `grade`.")] = False,
) -> None:
    """Run the course and mark by question in the browser. It grades work as it arrives."""
    from pathlib import Path

    from grader.course.config import CONFIG_FILE, Course
    from grader.web.server import serve_locally
    from grader.web.server_state import Site

    if not Path(CONFIG_FILE).exists():  # A broken one is shown on the pages, until it is mended.
        Course.load()
    site = Site(Path.cwd(), sandbox="off" if no_sandbox else "required")
    serve_locally(site, port, not no_browser, typer.echo)
