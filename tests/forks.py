"""Run `grader` and `nbgrader` in forks of a process that has imported their libraries.

Importing takes seconds, which is longer than most commands in these tests do.
"""

import multiprocessing
import os
import pwd
import sys
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["nbgrader.apps", "grader.nbgrader_plugin.patches", "numpy", "pytest", "rich.table", "typer"]
)


def run_together(commands):
    """Start all at one moment, and return the exit status and the output of each.

    A command is its arguments, its folder, its environment, and a Unix user or None.
    """
    barrier = FORKS.Barrier(len(commands))
    with tempfile.TemporaryDirectory() as scratch:
        logs = [Path(scratch, str(number)) for number in range(len(commands))]
        processes = [
            FORKS.Process(target=_launch, args=(*command, barrier, log))
            for command, log in zip(commands, logs, strict=True)
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        return [
            (process.exitcode, log.read_text() + log.with_suffix(".err").read_text())
            for process, log in zip(processes, logs, strict=True)
        ]


def _launch(arguments, folder, environment, user, barrier, log):
    for descriptor, path in enumerate([log, log.with_suffix(".err")], 1):
        with path.open("w") as file:
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    if user:
        os.setgroups([])
        os.setgid(pwd.getpwnam(user).pw_gid)
        os.setuid(pwd.getpwnam(user).pw_uid)
    os.chdir(folder)
    sys.argv, sys.dont_write_bytecode = list(map(str, arguments)), False
    if sys.argv[0] == "grader":  # What it does depends on whether nbgrader has been imported.
        for name in list(sys.modules):
            if name.partition(".")[0] in ("grader", "nbgrader"):
                del sys.modules[name]
    main = next(iter(entry_points(group="console_scripts", name=sys.argv[0]))).load()
    barrier.wait(600)
    sys.exit(main())
