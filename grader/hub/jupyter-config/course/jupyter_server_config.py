import shutil

c = get_config()  # type: ignore[name-defined]  # noqa: F821
# The default is a login shell, in which Debian's /etc/profile takes `grader` off the PATH.
c.ServerApp.terminado_settings = {"shell_command": [shutil.which("bash") or "/bin/sh"]}
