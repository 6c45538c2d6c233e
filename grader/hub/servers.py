"""The servers of a hub: each course's web app and JupyterLab, and everybody's own."""

import os
import re
import sys
import sysconfig
from functools import partial
from pathlib import Path
from typing import Any

from jupyterhub.services.service import Service
from jupyterhub.utils import random_port
from traitlets.config import Config

from grader.course.config import CONFIG_FILE
from grader.errors import GraderError
from grader.hub import roles

SINGLE_USER = [sys.executable, "-P", "-m", "jupyterhub.singleuser"]
WEB_APP = [sys.executable, "-P", "-m", "grader.hub.web_service"]
LAUNCHER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
START_SECONDS = 300


def search_path() -> str:
    """With our environment's commands first, whether or not it was activated."""
    return os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])


def config_path(kind: str) -> str:
    folder = Path(__file__).with_name("jupyter-config")
    return os.pathsep.join([str(folder / kind), str(folder / "all")])


def require_usable_name(course_id: str) -> None:
    """The name goes into addresses, and into the names and scopes of roles."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", course_id):
        raise GraderError(
            f"the hub cannot use {course_id!r} as the course's name.\n"
            f"Set c.CourseDirectory.course_id in {CONFIG_FILE}, from letters, digits and . _ -"
        )


def add_services(
    c: Config, course_id: str, folder: Path, exchange: Path, account: str = ""
) -> list[dict[str, Any]]:
    """The staff's web app and their shared JupyterLab, both in the course's folder."""
    require_usable_name(course_id)
    commands = {course_id: WEB_APP, roles.lab_name(course_id): SINGLE_USER}
    for other in roles.listed(c, "services"):
        if other["name"].lower() in map(str.lower, commands):
            raise GraderError(
                f"the hub has a service named {other['name']} already.\n"
                f"Remove it, or change c.CourseDirectory.course_id in {CONFIG_FILE}."
            )
        if other.get("environment", {}).get("GRADER_EXCHANGE", str(exchange)) != str(exchange):
            raise GraderError("a hub's courses share one exchange.\nGive each the same `exchange`.")
    services: list[dict[str, Any]] = [
        {
            "name": name,
            "url": f"http://127.0.0.1:{random_port()}",
            "command": [*LAUNCHER, *command],
            "user": account,
            "cwd": str(folder),
            "oauth_no_confirm": True,
            "environment": {
                "PATH": search_path(),
                "JUPYTER_CONFIG_PATH": config_path("course"),
                "GRADER_EXCHANGE": str(exchange),
            },
        }
        for name, command in commands.items()
    ]
    for service in services:
        if "timeout" in Service.class_trait_names():  # From JupyterHub 6 on.
            service["timeout"] = START_SECONDS
        c.JupyterHub.services.append(service)
    return services


def configure_personal(c: Config, exchange: Path) -> None:
    """Two variables in the environment are all that we ask of the site's spawner."""
    # A spawner's own section hides the general one.
    sections = [name for name in c if name.endswith("Spawner") and "environment" in c[name]]
    for name in {"Spawner", *sections}:
        environment = c[name].environment
        values = (
            environment
            if isinstance(environment, dict)
            else environment.to_dict().get("update", {})
        )
        if "GRADER_EXCHANGE" not in values:
            environment.update(
                {
                    "JUPYTER_CONFIG_PATH": partial(
                        personal_path, values.get("JUPYTER_CONFIG_PATH")
                    ),
                    "GRADER_EXCHANGE": str(exchange),
                }
            )


def personal_path(sites_own: Any, spawner: Any) -> str:
    is_staff = any(group.name.startswith(roles.staff_group("")) for group in spawner.user.groups)
    paths = [
        sites_own(spawner) if callable(sites_own) else sites_own,
        config_path("staff" if is_staff else "student"),
    ]
    return os.pathsep.join(filter(None, paths))
