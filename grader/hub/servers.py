"""The Jupyter servers of a hub: each course's Formgrader, and everybody's own."""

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


def add_formgrader(
    c: Config, course_id: str, folder: Path, exchange: Path, account: str = ""
) -> dict[str, Any]:
    """One JupyterLab in the course's folder, shared by its staff. Returns the hub's service."""
    require_usable_name(course_id)
    for other in roles.listed(c, "services"):
        if other["name"].lower() == course_id.lower():
            raise GraderError(
                f"the hub has a service named {course_id} already.\n"
                f"Remove it, or change c.CourseDirectory.course_id in {CONFIG_FILE}."
            )
        if other.get("environment", {}).get("GRADER_EXCHANGE", str(exchange)) != str(exchange):
            raise GraderError("a hub's courses share one exchange.\nGive each the same `exchange`.")
    service = {
        "name": course_id,
        "url": f"http://127.0.0.1:{random_port()}",
        "command": list(SINGLE_USER),
        "user": account,
        "cwd": str(folder),
        "oauth_no_confirm": True,
        "environment": {
            "PATH": search_path(),
            "JUPYTER_CONFIG_PATH": config_path("course"),
            "JUPYTERHUB_DEFAULT_URL": "/lab?formgrader=true",
            "GRADER_EXCHANGE": str(exchange),
        },
    }
    if "timeout" in Service.class_trait_names():  # From JupyterHub 6 on.
        service["timeout"] = START_SECONDS
    c.JupyterHub.services.append(service)
    return service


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
