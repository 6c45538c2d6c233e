"""Keep an assignment's files out of the exchange until a student may have them.

Until it opens, and for good if it has a time limit, its folder in `outbound/` is empty and shut.
No program of a student's can then read it. A request to fetch it is what opens the folder, or
starts the student's clock and puts a copy in their mailbox.
"""

import shutil
from datetime import timedelta
from pathlib import Path

from filelock import FileLock

from grader.course import clock
from grader.course.config import Course
from grader.course.term_rules import Window
from grader.errors import GraderError
from grader.exchange import folders, mailbox, notice_board
from grader.exchange.attempts import set_modes
from grader.exchange.requests import FETCH_SECONDS, Received
from grader.files import replacing
from grader.record.actions import schedule


def is_shut(window: Window) -> bool:
    return bool(window.minutes or (window.opens and clock.now() < window.opens))


def put_out(course: Course, name: str) -> Path:
    """Put the release in `outbound/`, or the shut folder that stands for it."""
    target = folders.prepare(course) / "outbound" / name
    with _lock(course):
        _fill(course, name, target, is_shut(schedule.windows(course).get(name, Window())))
        # A mended exam reaches those who are sitting it.
        for box in (
            box for own in notice_board.mailboxes(target.parents[1]).values() for box in own
        ):
            if mailbox.copy_path(box, name).is_dir():
                _fill(course, name, mailbox.copy_path(box, name), shut=False)
    return target


def tend(course: Course) -> None:
    """Open what is due to open, and shut what has been given a later time or a limit."""
    folder = folders.prepare(course)
    with _lock(course):
        windows = schedule.windows(course)
        for name in notice_board.posted_names(folder):
            target, shut = folder / "outbound" / name, is_shut(windows.get(name, Window()))
            if shut == any(target.iterdir()) and (shut or course.folder("release", name).is_dir()):
                _fill(course, name, target, shut)


def fetch(course: Course, received: Received) -> str:
    name, student = received.request.assignment, received.student
    window = schedule.schedule_of(course, name).window
    if window.opens and clock.now() < window.opens:
        raise GraderError(f"{name} opens {clock.show_time(course, window.opens)}.")
    if not window.minutes:
        tend(course)
        return ""
    # A student who has given up waiting must not lose time to a clock that they cannot see.
    if clock.now() - received.time > timedelta(seconds=FETCH_SECONDS):
        raise GraderError("The course answered too late. Fetch it again.")
    if not course.folder("release", name).is_dir():
        raise GraderError(f"The course has no files of {name}. Tell its staff.")
    schedule.start_clock(course, name, student)
    box = mailbox.address(folders.course_folder(course), student, received.request.key)
    _fill(course, name, mailbox.copy_path(box, name), shut=False)
    mailbox.copy_path(box, name).parent.chmod(folders.modes(course)["outbound"])
    return ""


def _fill(course: Course, name: str, target: Path, shut: bool) -> None:
    mode = folders.modes(course)["outbound"]
    with replacing(target) as draft:
        if not shut:
            ignore = shutil.ignore_patterns(*course.ignore)
            shutil.copytree(
                course.folder("release", name), draft, ignore=ignore, dirs_exist_ok=True
            )
        set_modes(draft, files=0o644, folders=mode & ~folders.outsiders(course) if shut else mode)


def _lock(course: Course) -> FileLock:
    return FileLock(course.private() / "gate.lock", mode=0o660)
