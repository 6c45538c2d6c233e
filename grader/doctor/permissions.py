"""Who can get at the exchange, the course and the students' homes."""

import stat
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from grader.course.config import Course, Step
from grader.doctor.diagnosis import Diagnosis, command
from grader.exchange import folders, notice_board, operations
from grader.exchange.notices import Notice
from grader.gradebook.database import location
from grader.gradebook.students import enrolled


def mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def exchange_folders(course: Course) -> Iterator[Diagnosis]:
    if operations.is_custom(course):
        yield Diagnosis("ok", "a custom exchange carries the files")
    elif not operations.has_exchange(course):
        yield Diagnosis("ok", "none, so work is collected from LMS downloads")
    elif not (folder := folders.course_folder(course)).is_dir():
        fix = "Start the hub, or run `grader release ASSIGNMENT`."
        yield Diagnosis("FAIL", f"{folder} does not exist", fix)
    else:
        yield from list(exchange_faults(course, folder)) or [Diagnosis("ok", str(folder))]


def exchange_faults(course: Course, folder: Path) -> Iterator[Diagnosis]:
    root = folder.parent
    if mode(root) & stat.S_IWOTH and not mode(root) & stat.S_ISVTX:
        text = f"any student can replace the course's folder in {root}"
        yield Diagnosis("FAIL", text, command("chmod +t", root))
    elif not mode(root) & stat.S_IWOTH and not course.is_group_shared:
        text = f"nbgrader will not let students use {root} unless they can write to it"
        yield Diagnosis("FAIL", text, command(f"chmod {folders.ROOT_MODE:o}", root))
    for above in () if folders.is_trial(course) else root.parents:
        if not mode(above) & stat.S_IXOTH:
            yield Diagnosis("FAIL", f"students cannot pass through {above}", "Move the exchange.")
    owner = course.root.stat().st_uid
    for part, wanted in folders.modes(course).items():
        path = folder / part
        if not path.is_dir():
            yield Diagnosis("FAIL", f"{path} is missing", "Run `grader release ASSIGNMENT`.")
        elif path.stat().st_uid != owner and not course.is_group_shared:
            fix = command(f"chown {folders.account_name(owner)}:", path)
            yield Diagnosis("FAIL", f"{path} does not belong to the course's account", fix)
        elif mode(path) != wanted:
            text = f"{path} has the mode {mode(path):o}"
            yield Diagnosis("FAIL", text, command(f"chmod {wanted:05o}", path))
    postings = notice_board.postings(course)
    stale = {
        one.name for one in postings if Notice.read(one.path.parents[1], one.name) != one.notice
    }
    for name in sorted(stale):
        text = f"students do not see the present due date of {name}"
        yield Diagnosis("FAIL", text, f"Run `grader collect {name}`.")


def privacy(course: Course) -> Iterator[Diagnosis]:
    faults = [*open_parts(course), *foreign_files(course), *open_homes(course)]
    yield from faults or [Diagnosis("ok", "only the staff can read the course")]


def open_parts(course: Course) -> Iterator[Diagnosis]:
    outsiders = folders.outsiders(course)
    steps = [course.root / course.option(f"{one}_directory", one) for one in get_args(Step)]
    address = location(course)
    database = [Path(address.database or "")] if address.get_backend_name() == "sqlite" else []
    root = course.root.resolve()
    parts = [path.resolve() for path in steps + database if path.name != "release"]
    shared_machine = folders.locate(course) and not folders.is_trial(course)
    for path in [root, *(part for part in parts if not part.is_relative_to(root))]:
        within_reach = all(
            mode(above) & outsiders & 0o111 for above in path.parents if above.exists()
        )
        if path.exists() and within_reach and mode(path) & outsiders:
            yield Diagnosis(
                "FAIL" if shared_machine else "note",
                f"other accounts on this machine can read solutions, work or grades in {path}",
                command("chmod go-rwx" if outsiders & 0o070 else "chmod o-rwx", path),
            )


def foreign_files(course: Course) -> Iterator[Diagnosis]:
    """As left behind by a command that was run with sudo."""
    owner = course.root.stat().st_uid
    paths = [*course.root.glob("*"), *course.root.glob("*/*")]
    foreign = next((path for path in paths if path.lstat().st_uid != owner), None)
    if foreign and not course.is_group_shared:
        fix = command(f"chown -R {folders.account_name(owner)}:", course.root)
        yield Diagnosis("FAIL", f"{foreign} does not belong to the course's account", fix)


def open_homes(course: Course) -> Iterator[Diagnosis]:
    accounts = (folders.account(person.id) for person in enrolled(course))
    homes = [Path(account.pw_dir) for account in accounts if account]
    if readable := [home for home in homes if home.is_dir() and mode(home) & 0o077]:
        yield Diagnosis(
            "note",
            f"classmates can enter {len(readable)} of the students' homes, such as {readable[0]}",
            "The hub closes each when its server first starts. `chmod 700` does so now.",
        )
