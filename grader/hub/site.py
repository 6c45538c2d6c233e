"""The one call for jupyterhub_config.py."""

import json
import logging
import os
import pwd
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jupyterhub.app import JupyterHub
from jupyterhub.auth import LocalAuthenticator
from traitlets.config import Config

from grader.course.config import EXCHANGE
from grader.course.roster.identity import VALID_ID
from grader.errors import GraderError
from grader.exchange import folders
from grader.hub import roles, servers


def set_up(
    c: Config,
    course: str | Path,
    *,
    staff: Iterable[str],
    roster: str | Path | None = None,
    exchange: str | Path = EXCHANGE,
) -> None:
    """Serve the course in the folder `course`. Call it last, and once for each course.

    The folder's owner is the grading account. `staff` may open the web app. The students are
    those in the gradebook, and in `roster`, a CSV file in the course's folder.
    """
    folder, exchange = Path(course).absolute(), Path(exchange).absolute()
    try:
        account = grading_account(folder)
        if any(
            Path(ours).resolve().is_relative_to(folder.resolve()) for ours in (__file__, sys.prefix)
        ):
            raise GraderError(
                "grader is installed inside it, and students will not be able to read that folder."
                "\nInstall it elsewhere, and not with --editable."
            )
        folders.make_root(exchange)
        facts = prepare_as(account, folder, exchange, roster)
        name = facts["course_id"]
        staff = admissible(c, [staff] if isinstance(staff, str) else staff)
        servers.add_services(c, name, folder, exchange, account.pw_name)
        servers.configure_personal(c, exchange)
        roles.add_roles(c, name, staff)
        if not setting(c, "manage_groups"):
            roles.add_groups(c, name, [*staff, account.pw_name], admissible(c, facts["students"]))
    except (GraderError, OSError) as error:
        sys.exit(f"error: the course in {folder} cannot be set up: {error}")


def grading_account(folder: Path) -> pwd.struct_passwd:
    owner = folder.stat().st_uid
    account = folders.account(owner)
    if account is None or owner == 0 or not Path(account.pw_dir).is_dir():
        raise GraderError(
            "it must belong to an account with a home folder, and not to root.\n"
            f"Run `useradd --create-home grader && chown -R grader: {folder}`."
        )
    if os.getuid() not in (0, owner):
        raise GraderError(f"only root and {account.pw_name} can start its services.\nUse sudo.")
    return account


def prepare_as(
    account: pwd.struct_passwd, folder: Path, exchange: Path, roster: str | Path | None
) -> Any:
    is_root = os.getuid() == 0
    done = subprocess.run(
        [sys.executable, "-P", "-m", "grader.hub.account", exchange, roster or ""],
        cwd=folder,
        env={"HOME": account.pw_dir, "PATH": servers.search_path(), "LANG": "C.UTF-8"},
        user=account.pw_uid if is_root else None,
        group=account.pw_gid if is_root else None,
        extra_groups=os.getgrouplist(account.pw_name, account.pw_gid) if is_root else None,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise GraderError(done.stderr.strip())
    return json.loads(done.stdout.splitlines()[-1])


def admissible(c: Config, names: Iterable[str]) -> list[str]:
    """The names that the hub will accept. A single other one would keep it from starting."""
    needs_account = issubclass(authenticator(c), LocalAuthenticator) and not setting(
        c, "create_system_users"
    )
    pattern = setting(c, "username_pattern") or ""

    def accepts(name: str) -> bool:
        well_formed = VALID_ID.fullmatch(name) and re.match(pattern, name.lower())
        return bool(well_formed) and (
            not needs_account or folders.account(name.lower()) is not None
        )

    verdicts = {name: accepts(name) for name in names}
    if refused := [name for name, accepted in verdicts.items() if not accepted]:
        logging.getLogger(__name__).warning(
            "warning: left out of the course, as this hub has no such accounts: %s",
            ", ".join(refused),
        )
    return [name for name, accepted in verdicts.items() if accepted]


def authenticator(c: Config) -> type:
    trait = JupyterHub.authenticator_class
    kind: type = trait.validate(None, c.JupyterHub.get("authenticator_class", trait.default()))
    return kind


def setting(c: Config, key: str) -> Any:
    """What the site has configured for its authenticator, under any of its class names."""
    sections = (c.get(kind.__name__, {}) for kind in authenticator(c).__mro__)
    return next((section[key] for section in sections if key in section), None)
