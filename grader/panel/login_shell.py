"""Keep `grader` and `nbgrader` on the PATH of a hub's terminals.

JupyterLab starts a login shell, and Debian's /etc/profile then sets the PATH anew.
"""

import os
import sysconfig
from pathlib import Path
from typing import Any

POSIX_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")


def keep_commands_on_path(server: Any) -> None:
    """A site's own `shell_command` stays as it is."""
    shell = os.environ.get("SHELL") or "/bin/sh"
    if "JUPYTERHUB_API_URL" in os.environ and Path(shell).name in POSIX_SHELLS:
        script = 'export PATH="$0:$PATH"; exec "$1"'
        command = [shell, "-l", "-c", script, sysconfig.get_path("scripts"), shell]
        server.terminado_settings.setdefault("shell_command", command)
