"""Which submission counts for a group. It lies in the folder of whoever handed it in."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from grader.course.clock import read_timestamp
from grader.course.config import Course
from grader.file_tree import digest
from grader.files import RECORD_FILES, TIMESTAMP_FILE
from grader.gradebook import database
from grader.gradebook.entries import Entry, read_entries
from grader.gradebook.memberships import Group, GroupWork, groups_in
from grader.gradebook.outline import read_outline
from grader.record.evidence.handed_back import allowance
from grader.record.result import HoldKind
from grader.repair.submission import read_submission


@dataclass(frozen=True)
class Version:
    student: str
    time: datetime | None
    content: str
    """A digest of the student's own files."""


def find_work(course: Course, name: str, group: Group, entries: Iterable[Entry]) -> GroupWork:
    """The latest version counts, from when it was first handed in, unless staff chose another."""
    senders = [each for each in group.members if course.folder("submitted", name, each).is_dir()]
    if len(senders) < 2:
        return GroupWork("".join(senders))
    versions = [_version(course, name, student) for student in senders]
    versions.sort(key=lambda version: version.time or datetime.min)
    first: dict[str, Version] = {}
    for version in sorted(versions, key=lambda version: not version.time):
        first.setdefault(version.content, version)
    sender = first[versions[-1].content].student
    if len(first) == 1:
        return GroupWork(sender)
    state = digest([[ascii((sender, [*first.values()])).encode()]])[:12]
    candidates = sorted(version.student for version in first.values())
    for _, *subject, choice in (decision for entry in entries for decision in entry.decisions):
        if subject == [HoldKind.GROUP_WORK, state] and choice in candidates:
            return GroupWork(choice, versions=state)
    return GroupWork(sender, tuple(each for each in candidates if each != sender), state)


def sender_of(course: Course, name: str, student: str) -> str:
    """Whose folder in `submitted/` has the student's work: their own, or a partner's."""
    with suppress(database.NoGradebook), database.connect(course) as connection:
        if database.stored_format(connection) > 1 and (
            group := groups_in(connection, name).get(student)
        ):
            entries = read_entries(connection, read_outline(connection, name), group.members)
            return find_work(course, name, group, entries.values()).sender or student
    return student


def _version(course: Course, name: str, student: str) -> Version:
    folder = course.folder("submitted", name, student)
    try:
        work = read_submission(folder, course.ignore, allowance(course, name))
    except OSError:  # Grading reports it.
        return Version(student, None, student)
    own = (
        [f"{path}\0{len(data)}\0".encode(), data]
        for path, data in sorted(work.files.items())
        if path not in RECORD_FILES
    )
    return Version(student, read_timestamp(work.files.get(TIMESTAMP_FILE, b"")), digest(own))
