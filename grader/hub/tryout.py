"""A hub for trying a course out: on loopback, without root, with all users on one Unix account."""

import json
import os
import secrets
import site
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import filelock
import psutil
from jupyterhub.app import JupyterHub
from jupyterhub.auth import Authenticator
from jupyterhub.utils import random_port
from traitlets import Dict, Unicode
from traitlets.config import Config

from grader.assignment.snapshot import released_names
from grader.course.config import Course
from grader.course.roster.identity import VALID_ID
from grader.errors import GraderError
from grader.exchange import folders, operations, publisher
from grader.hub import roles, servers

STAFF = "ta"
PLAN = "GRADER_HUB_PLAN"
LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class TrialHub:
    course_id: str
    root: str
    exchange: str
    port: int
    passwords: dict[str, str]

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def describe(self) -> str:
        users = [("user", "password"), *self.passwords.items()]
        width = max(len(name) for name, _ in users)
        table = "\n".join(f"  {name:{width}}  {password}" for name, password in users)
        return (
            f"The hub is at {self.url}\n\n{table}\n\n"
            "Students: the Assignments panel. `grader release ASSIGNMENT` puts one there.\n"
            f"{STAFF}: the course is at {self.url}/services/{self.course_id}/\n\n"
            "This hub is for trying, not for a class: all its users share your Unix account, so\n"
            "each can read the solutions and the others' work. Ctrl+C stops it."
        )


def state_folder(course: Course) -> Path:
    return course.private(folders.trial_exchange(course).parent.name)


def plan_hub(course: Course, port: int, students: Sequence[str]) -> TrialHub:
    servers.require_usable_name(course.course_id)
    for name in students:
        if name == STAFF or name != name.lower() or not VALID_ID.fullmatch(name):
            raise GraderError(
                f"{name!r} cannot be a student's name here.\n"
                f"Use small letters and digits, and leave {STAFF!r} to the staff."
            )
    passwords = {name: secrets.token_urlsafe(9) for name in [STAFF, *students]}
    port = free_port(port)
    root = prepare_exchange(course)
    return TrialHub(course.course_id, str(course.root), str(root), port, passwords)


def prepare_exchange(course: Course) -> Path:
    own, linked = folders.trial_exchange(course), course.exchange_link
    if operations.is_custom(course) or (linked.is_dir() and linked.resolve() != own.resolve()):
        raise GraderError(
            "this course is served by a real hub, and trial submissions would mix with its class."
            "\nTry a copy of the course instead."
        )
    if not course.option("root", None, "Exchange"):
        folders.link(course, own.relative_to(linked.parent))
        folders.make_root(own)
        for name in released_names(course):
            publisher.publish_release(course, name)
    return folders.prepare(course).parent


def free_port(port: int) -> int:
    try:
        with socket.create_server((LOOPBACK, port)) as listener:
            return int(listener.getsockname()[1])
    except OSError as error:
        raise GraderError(
            f"port {port} cannot be used: {os.strerror(error.errno or 0)}.\n"
            "Choose another with --port."
        ) from error


def serve(course: Course, plan: TrialHub, announce: Callable[[], None]) -> None:
    """Run the hub until we are interrupted, and call `announce` as soon as it answers."""
    state = state_folder(course)
    with (state / "hub.log").open("wb") as log:
        hub = psutil.Popen(
            [sys.executable, "-P", "-m", __name__],
            cwd=state,
            env={**os.environ, "PATH": servers.search_path(), PLAN: json.dumps(asdict(plan))},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    # A hub that fails leaves its proxy behind, holding the port.
    family: set[psutil.Process] = set()
    announced = False
    try:
        while hub.poll() is None:
            family.update(hub.children())
            if not announced and (announced := answers(plan)):
                announce()
            time.sleep(0.3)
        if hub.returncode:
            raise GraderError(f"the hub has stopped.\nThe end of {log.name} says why.")
    finally:
        for processes in ([hub], family):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
            psutil.wait_procs(processes, timeout=60)


@contextmanager
def only_one(course: Course) -> Iterator[None]:
    try:
        lock = filelock.FileLock(state_folder(course) / "lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise GraderError("this course's try-out hub is running.\nStop that one first.") from error
    with lock:
        yield


def answers(plan: TrialHub) -> bool:
    connection = HTTPConnection(LOOPBACK, plan.port, timeout=5)
    try:
        connection.request("GET", f"/services/{plan.course_id}/")
        return connection.getresponse().status == 302  # To the login.
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


class Passwords(Authenticator):  # type: ignore[misc]
    passwords = Dict(Unicode()).tag(config=True)

    async def authenticate(self, handler: Any, data: dict[str, str]) -> str | None:
        name = data["username"].lower()
        known = self.passwords.get(name)
        matches = known and secrets.compare_digest(known.encode(), data["password"].encode())
        return name if matches else None


def configuration(plan: TrialHub) -> Config:
    c = Config()
    c.JupyterHub.bind_url = plan.url
    c.JupyterHub.hub_bind_url = f"http://{LOOPBACK}:{random_port()}"
    c.ConfigurableHTTPProxy.api_url = f"http://{LOOPBACK}:{random_port()}"
    # Passwords are new at each start, so nothing of an earlier one may let anybody in.
    c.JupyterHub.db_url = "sqlite:///:memory:"
    c.JupyterHub.cookie_secret = secrets.token_bytes(32)
    c.JupyterHub.authenticator_class = Passwords
    c.Passwords.passwords = plan.passwords
    c.Passwords.allowed_users = set(plan.passwords)

    as_root = ["--allow-root"] if os.getuid() == 0 else []
    c.JupyterHub.spawner_class = "simple"
    c.SimpleLocalProcessSpawner.home_dir_template = f"{Path.cwd()}/home/{{username}}"
    c.Spawner.cmd = [*servers.SINGLE_USER, *as_root]
    c.Spawner.http_timeout = servers.START_SECONDS
    c.Spawner.environment = {"PYTHONUSERBASE": site.getuserbase()}

    app, lab = servers.add_services(c, plan.course_id, Path(plan.root), Path(plan.exchange))
    lab["command"] += as_root
    (home := Path.cwd() / "course").mkdir(exist_ok=True)
    for service in (app, lab):
        service["environment"] |= {**c.Spawner.environment, "HOME": str(home)}
    servers.configure_personal(c, Path(plan.exchange))
    roles.add_roles(c, plan.course_id, [STAFF])
    roles.add_groups(c, plan.course_id, [STAFF], sorted(set(plan.passwords) - {STAFF}))
    return c


if __name__ == "__main__":
    config = configuration(TrialHub(**json.loads(os.environ.pop(PLAN))))
    JupyterHub.instance(config=config).launch_instance([])
