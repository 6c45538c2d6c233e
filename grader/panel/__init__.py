"""The server's half of the students' JupyterLab panel. The browser's half is built from panel/."""

from typing import Any


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    from grader.panel.handlers import add_handlers
    from grader.panel.login_shell import keep_commands_on_path

    add_handlers(server)
    keep_commands_on_path(server)
