"""Throwaway Unix accounts, and nbgrader's real commands run as them."""

import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from courses import BIN, need, need_python_for_others
from forks import run_together

PLUG_IN = "from grader.hub import plug_in\nplug_in(c)\n"


@contextmanager
def shared_folder():
    """A folder that other accounts can pass through, unlike pytest's own."""
    with tempfile.TemporaryDirectory(prefix="grader-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextmanager
def accounts(folder, *roles):
    """An account for each role, with a home in `folder` that has Debian's traditional mode."""
    need(os.getuid() == 0 and shutil.which("useradd"), "needs root, to make Unix accounts")
    need_python_for_others()
    tag = secrets.token_hex(3)
    with ExitStack() as made:
        for role in roles:
            home = folder / "home" / f"{role}-{tag}"
            subprocess.run(["useradd", "--no-create-home", "-d", home, home.name], check=True)
            made.callback(subprocess.run, ["userdel", "--force", home.name], check=True)
            home.mkdir(mode=0o755, parents=True)
            give(home, home.name)
        yield [f"{role}-{tag}" for role in roles]


def home(user):
    return Path(pwd.getpwnam(user).pw_dir)


def give(folder, user):
    for path in [folder, *folder.rglob("*")]:
        os.lchown(path, *pwd.getpwnam(user)[2:4])


def environment(user):
    return {"HOME": str(home(user)), "PATH": f"{BIN}:{os.defpath}", "LANG": "C.UTF-8"}


def as_user(user):
    """Options for `subprocess.run` and `courses.run`."""
    return {"user": user, "group": user, "extra_groups": [], "env": environment(user)}


def can(user, *command):
    return not subprocess.run(command, capture_output=True, cwd="/", **as_user(user)).returncode


def nbgrader(cwd, *arguments, user=None, status=0):
    """What the command printed."""
    return together([(cwd, user, arguments)], status)[0]


def together(commands, status=0):
    """Run nbgrader commands, given as (folder, user, arguments), all at the same moment."""

    def command(cwd, user, arguments):
        own = environment(user) if user else {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
        own["JUPYTER_DATA_DIR"] = str(Path(cwd, ".jupyter-data"))
        return ["nbgrader", *arguments], cwd, own, user

    outcomes = run_together([command(*each) for each in commands])
    for code, printed in outcomes:
        assert code == status, printed
    return [printed for _, printed in outcomes]
