"""Where a course's file exchange is, and who may do what in it. The layout is nbgrader's."""

import hashlib
import os
import stat
from pathlib import Path
from typing import TYPE_CHECKING

from grader.course.config import CONFIG_FILE, Course
from grader.errors import GraderError

if TYPE_CHECKING:
    from pwd import struct_passwd

# nbgrader insists on a root that all may write. The sticky bit keeps them from moving a course.
ROOT_MODE = 0o1777
MODES = {
    **dict.fromkeys((".", "outbound", "due"), 0o755),
    # Students may drop into the first two and pick from the others by name, but list none.
    **dict.fromkeys(("inbound", "requests"), 0o3733),
    **dict.fromkeys(("feedback", "mail"), 0o711),
}


def trial_exchange(course: Course) -> Path:
    """The exchange of `grader hub`."""
    return course.root / ".grader" / ".hub" / "exchange"


def is_trial(course: Course) -> bool:
    return locate(course) == trial_exchange(course).resolve()


def locate(course: Course) -> Path | None:
    """The root of the course's file exchange, if it has one."""
    if course.option("root", None, "Exchange") or course.exchange_link.is_dir():
        return course.exchange
    return course.exchange if course.course_id and course.exchange.is_dir() else None


def course_folder(course: Course) -> Path:
    root = locate(course)
    if root is None:
        raise GraderError(
            "this course has no exchange.\n"
            f"Set it up on a hub, try `grader hub`, or set c.Exchange.root in {CONFIG_FILE}."
        )
    if not hasattr(os, "getuid"):
        raise GraderError("a file exchange needs Unix accounts.\nRun this on the hub, or in WSL.")
    if not course.course_id:
        raise GraderError(
            "the exchange needs the course's name.\n"
            f"Set c.CourseDirectory.course_id in {CONFIG_FILE}."
        )
    return root / course.course_id


def modes(course: Course) -> dict[str, int]:
    shared = 0o2070 if course.is_group_shared else 0
    return {part: mode | shared for part, mode in MODES.items()}


def outsiders(course: Course) -> int:
    """The bits of a mode that let in somebody who is not staff."""
    return 0o007 if course.is_group_shared else 0o077


def make_root(root: Path) -> None:
    missing = [folder for folder in root.parents if not folder.exists()]
    root.mkdir(parents=True, exist_ok=True)
    for folder in missing:
        folder.chmod(0o755)
    status = root.stat()
    # A folder with other things in it was perhaps named by mistake, and is not thrown open.
    if status.st_uid == os.getuid() and (status.st_mode & stat.S_IWOTH or not any(root.iterdir())):
        root.chmod(ROOT_MODE)


def link(course: Course, root: Path) -> None:
    course.private()
    course.exchange_link.unlink(missing_ok=True)
    course.exchange_link.symlink_to(root)


def prepare(course: Course) -> Path:
    """The course's folder in the exchange, with every part made and given its mode."""
    folder = course_folder(course)
    make_root(folder.parent)
    folder.mkdir(exist_ok=True)
    owner = folder.lstat().st_uid
    if owner not in (os.getuid(), course.root.stat().st_uid) and not course.is_group_shared:
        raise GraderError(
            f"{folder} belongs to another account than the course does.\n"
            "Have an administrator remove it, or give it to the course's account."
        )
    for part, mode in modes(course).items():
        (folder / part).mkdir(exist_ok=True)
        status = (folder / part).stat()
        if status.st_uid == os.getuid() and stat.S_IMODE(status.st_mode) != mode:
            (folder / part).chmod(mode)
    return folder


def feedback_name(secret: bytes, notebook: str) -> str:
    """nbgrader's own name for a page in `feedback/`. Only the student knows the secret."""
    return hashlib.md5(secret + os.fsencode(notebook), usedforsecurity=False).hexdigest() + ".html"


def is_staff(uid: int, inbound: Path) -> bool:
    """Whether an account may hand in for others: it could change the collected work anyway."""
    return uid in (0, inbound.stat().st_uid)


def own_name(folder: Path) -> str:
    """Who this process is to the course. The try-out hub's users share the course's account."""
    name = account_name(os.getuid())
    is_shared = os.getuid() in (0, folder.stat().st_uid)
    return os.environ.get("JUPYTERHUB_USER", name) if is_shared else name


def account(user: str | int) -> "struct_passwd | None":
    try:
        import pwd  # Not at the top: Windows has none.

        return pwd.getpwuid(user) if isinstance(user, int) else pwd.getpwnam(user)
    except (KeyError, ImportError):
        return None


def account_name(uid: int) -> str:
    return found.pw_name if (found := account(uid)) else f"uid {uid}"
