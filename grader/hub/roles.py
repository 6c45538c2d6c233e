"""The hub's groups and roles for a course."""

from collections.abc import Sequence
from typing import Any

from traitlets.config import Config
from traitlets.config.loader import LazyConfigValue

# The hub's own two, then what the Assignment List and the Course List ask the hub for.
SERVER_SCOPES = [
    "users:activity!user",
    "access:servers!server",
    "read:users:groups!user",
    "list:services",
    "read:services",
]


def students_group(course_id: str) -> str:
    return f"nbgrader-{course_id}"


def staff_group(course_id: str) -> str:
    return f"formgrade-{course_id}"


def lab_name(course_id: str) -> str:
    """Of the service that is the staff's JupyterLab. The web app has the course's own name."""
    return f"{course_id}-lab"


def access_scope(course_id: str) -> str:
    return f"access:services!service={course_id}"


def listed(c: Config, key: str) -> list[Any]:
    """The entries of one of the hub's lists so far, whether they were assigned or appended."""
    value = c.JupyterHub.get(key, [])
    return list(value.to_dict().get("extend", []) if isinstance(value, LazyConfigValue) else value)


def add_groups(c: Config, course_id: str, staff: Sequence[str], students: Sequence[str]) -> None:
    c.JupyterHub.load_groups.update(
        {
            staff_group(course_id): {"users": list(staff)},
            students_group(course_id): {"users": list(students)},
        }
    )


def add_roles(c: Config, course_id: str, staff: Sequence[str]) -> None:
    roles = c.JupyterHub.load_roles
    # The hub never takes anybody out of a group, but it does take a role from those not listed.
    roles.append(
        {
            "name": f"course-{course_id.lower()}-staff",
            "users": list(staff),
            "scopes": [
                access_scope(course_id),
                access_scope(lab_name(course_id)),
                "list:services",
                f"read:services!service={course_id}",
            ],
        }
    )
    roles.append(
        {
            "name": f"course-{course_id.lower()}-services",
            "services": [course_id, lab_name(course_id)],
            "scopes": ["read:users:groups", f"read:groups!group={students_group(course_id)}"],
        }
    )
    server = next((role for role in listed(c, "load_roles") if role["name"] == "server"), None)
    if server is None:
        roles.append({"name": "server", "scopes": list(SERVER_SCOPES)})
    else:
        server["scopes"] = sorted({*server.get("scopes", ()), *SERVER_SCOPES})
