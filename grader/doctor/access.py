"""Whether the hub tells people apart, and lets the right ones in."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote
from urllib.request import Request, urlopen

from traitlets.config import Config

from grader.course.config import Course, read_config
from grader.doctor.diagnosis import Diagnosis
from grader.errors import GraderError
from grader.exchange import folders, operations
from grader.gradebook.students import enrolled
from grader.hub import roles

SHARED = "a file exchange cannot tell students apart who share one Unix account"
NGSHARE = "Give each student an account, or use ngshare: https://ngshare.readthedocs.io"
ONE_ACCOUNT_SPAWNERS = ("simple", "docker", "kube", "swarm")
SET_UP = "Call grader.hub.site.set_up last in jupyterhub_config.py, and restart the hub."


def accounts(course: Course) -> Iterator[Diagnosis]:
    if operations.is_custom(course) or not operations.has_exchange(course):
        yield Diagnosis("ok", "students need no Unix accounts")
    elif folders.is_trial(course):
        yield Diagnosis("note", f"this is the try-out hub's exchange, and {SHARED}", NGSHARE)
    elif sign := sign_of_sharing(course):
        yield Diagnosis("FAIL", f"{sign}, and {SHARED}", NGSHARE)
    elif missing := [one.id for one in enrolled(course) if not folders.account(one.id)]:
        text = f"{len(missing)} on the roster have no Unix account here, such as {missing[0]}"
        yield Diagnosis("FAIL", f"{text}, and {SHARED}", NGSHARE)
    else:
        yield Diagnosis("ok", "everybody on the roster has a Unix account")


def sign_of_sharing(course: Course) -> str:
    if folders.account_name(os.getuid()) == "jovyan":
        return "this is the account jovyan, which everybody has in Jupyter's containers"
    names: dict[int, set[str]] = {}
    for person in enrolled(course):
        if account := folders.account(person.id):
            names.setdefault(account.pw_uid, set()).add(person.id)
    for entry in folders.course_folder(course).glob("inbound/[!.]*+*"):
        student, owner = entry.name.partition("+")[0], entry.lstat().st_uid
        # Who has an account and appears under another was impersonated, which collect reports.
        if not folders.account(student):
            names.setdefault(owner, set()).add(student)
    for owner, students in names.items():
        if len(students) > 1:
            return f"{len(students)} students use the account {folders.account_name(owner)}"
    return ""


def hub_roles(course: Course, hub_config: Path | None) -> Iterator[Diagnosis]:
    if hub_config:
        faults = list(configured_faults(course, read_config(hub_config.absolute())))
        yield from faults or [
            Diagnosis("ok", "complete, and none opens the staff's pages to the class")
        ]
    elif os.environ.get("JUPYTERHUB_SERVICE_NAME") == roles.lab_name(course.course_id):
        yield live_roster(course)
    elif operations.has_exchange(course) and not folders.is_trial(course):
        fix = "Pass --hub-config jupyterhub_config.py, or run doctor in the course's JupyterLab."
        yield Diagnosis("note", "not checked", fix)
    else:
        yield Diagnosis("ok", "no hub serves this course")


def configured_faults(course: Course, c: Config) -> Iterator[Diagnosis]:
    name, defined = course.course_id, roles.listed(c, "load_roles")

    def with_scope(*scopes: str) -> list[dict[str, Any]]:
        return [role for role in defined if set(scopes) & set(role.get("scopes", ()))]

    if not any(service["name"] == name for service in roles.listed(c, "services")):
        yield Diagnosis("FAIL", f"the hub has no service named {name}", SET_UP)
    services = name, roles.lab_name(name)
    opening = with_scope(*map(roles.access_scope, services), "access:services")
    if not any(role.get("users") or role.get("groups") for role in opening):
        yield Diagnosis("FAIL", f"nobody has the scope {roles.access_scope(name)}", SET_UP)
    students = {person.id for person in enrolled(course)}
    for role in opening:
        if both := sorted(students & set(role.get("users", ()))):
            text = f"on the roster, yet able to open the staff's pages: {', '.join(both)}"
            yield Diagnosis("note", text, "Unless they are staff, take them off `staff`.")
        if role["name"] == "user" or roles.students_group(name) in role.get("groups", ()):
            text = f"the role {role['name']} lets students open the staff's pages"
            yield Diagnosis("FAIL", text, "Take it from them, or limit it to other services.")
    if "access:services" in roles.listed(c, "extra_user_scopes"):
        text = "extra_user_scopes lets students open the staff's pages"
        yield Diagnosis("FAIL", text, "Limit access:services there with !service=NAME.")
    if not any(name in role.get("services", ()) for role in with_scope("read:users:groups")):
        yield Diagnosis("FAIL", "the course's service lacks the scope read:users:groups", SET_UP)
    for scope in roles.SERVER_SCOPES:
        if not any(role["name"] == "server" for role in with_scope(scope, "inherit")):
            yield Diagnosis("FAIL", f"the role server lacks the scope {scope}", SET_UP)
    spawner = str(c.JupyterHub.get("spawner_class", ""))
    shares = any(word in spawner.lower() for word in ONE_ACCOUNT_SPAWNERS)
    if shares and not operations.is_custom(course):
        yield Diagnosis(
            "FAIL", f"{spawner} gives all one account by default, and {SHARED}", NGSHARE
        )


def live_roster(course: Course) -> Diagnosis:
    group = roles.students_group(course.course_id)
    request = Request(
        f"{os.environ['JUPYTERHUB_API_URL']}/groups/{quote(group)}",
        headers={"Authorization": f"token {os.environ['JUPYTERHUB_API_TOKEN']}"},
    )
    try:
        with urlopen(request, timeout=60) as answer:
            members = set(json.load(answer)["users"])
    except (OSError, ValueError) as error:
        raise GraderError(f"the hub does not show the group {group}: {error}\n{SET_UP}") from error
    if absent := [one.id for one in enrolled(course) if one.id.lower() not in members]:
        text = f"{len(absent)} on the roster, such as {absent[0]}, are not in the group {group}"
        return Diagnosis("FAIL", text, "Restart the hub, or add them on its admin page.")
    return Diagnosis("ok", f"everybody on the roster is in the group {group}")
