"""Tell the class, and each student in private, what the record says about each assignment."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from msgspec.structs import replace

from grader.course import clock
from grader.course.config import Course
from grader.exchange import folders
from grader.exchange.notices import Notice
from grader.files import write_whole
from grader.gradebook import database, releases
from grader.record import schedule


@dataclass(frozen=True)
class Posting:
    path: Path
    name: str
    notice: Notice


def class_notice(course: Course, name: str) -> Notice:
    return Notice(releases.due(course, name), str(clock.timezone(course)))


def own_notices(course: Course, name: str, students: list[str]) -> dict[str, Notice]:
    """What each of these students, and nobody else, is told about the assignment."""
    general = class_notice(course, name)
    return {
        student: replace(general, student=student, due=deadline)
        for student, deadline in schedule.deadlines(course, name, students).items()
    }


def posted_names(folder: Path) -> list[str]:
    """The assignments that students are told of."""
    return sorted(path.name for path in folder.glob("outbound/[!.]*"))


def mailboxes(folder: Path) -> dict[str, list[Path]]:
    """By student. One who has lost their key has several."""
    found: dict[str, list[Path]] = {}
    for box in sorted(folder.glob("mail/*+*")):
        found.setdefault(box.name.rpartition("+")[0], []).append(box)
    return found


def postings(course: Course, name: str = "", students: Collection[str] = ()) -> Iterator[Posting]:
    """What the exchange should say: by default of every assignment in it, and to everybody."""
    folder = folders.course_folder(course)
    if not database.exists(course):
        return
    boxes = mailboxes(folder)
    readers = [student for student in boxes if not students or student in students]
    for each in [name] if name else posted_names(folder):
        yield Posting(Notice.path(folder, each), each, class_notice(course, each))
        for student, notice in own_notices(course, each, readers).items() if readers else ():
            yield from (Posting(Notice.path(box, each), each, notice) for box in boxes[student])


def post_notices(course: Course, name: str = "", students: Collection[str] = ()) -> None:
    folders.prepare(course)
    # Otherwise a slow writer could put an older notice over a newer one.
    with FileLock(course.private() / "notices.lock", mode=0o660):
        for posting in postings(course, name, students):
            post(posting.path, posting.notice.dumps())


def post(path: Path, data: bytes) -> None:
    """Put a file in place whole, readable by whoever can reach it, whatever the umask."""
    if not path.exists() or path.read_bytes() != data:
        write_whole(path, data)
        path.chmod(0o644)
