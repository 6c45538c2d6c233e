"""What is in `submitted/` now, and whether it is the attempt that was graded."""

import hashlib
import os
import stat
import time

from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.record.evidence.group_work import sender_of
from grader.record.evidence.handed_back import allowance
from grader.repair.repaired_submission import RepairedSubmission, repair
from grader.repair.submission import Submission, read_submission

MOST_STAMPED = 200
SECOND = 10**9


def load_submission(course: Course, name: str, student: str) -> Submission:
    folder = course.folder("submitted", name, student)
    return read_submission(folder, course.ignore, allowance(course, name))


def load_work(course: Course, assignment: Assignment, student: str) -> RepairedSubmission:
    """The repaired submission, the student's or their group's, with the outputs that were saved."""
    sender = sender_of(course, assignment.name, student)
    return repair(load_submission(course, assignment.name, sender), assignment.release)


def stamp(course: Course, name: str, student: str) -> str:
    """Changes whenever the files do, and takes no reading of them. Empty if it cannot be relied on.

    Take it before reading the files that it is to stand for.
    """
    now, pending = time.time_ns(), [course.place("submitted", name, student)]
    seen: list[object] = [course.ignore]
    most = MOST_STAMPED
    while pending:
        path = pending.pop()
        status = os.lstat(path)
        # A second write within one tick of the file system's clock would leave the same time.
        tick = SECOND // 50 if status.st_ctime_ns % SECOND else 2 * SECOND
        if most == MOST_STAMPED and len(seen) + len(pending) > most:
            most += allowance(course, name).entries
        if now - status.st_ctime_ns < tick or len(seen) + len(pending) > most:
            return ""
        seen.append((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        if stat.S_ISDIR(status.st_mode):
            pending += [f"{path}/{each}" for each in sorted(os.listdir(path))]  # noqa: PTH208
    return hashlib.sha256(ascii(seen).encode()).hexdigest()


def is_attempt(course: Course, name: str, student: str, digest: str, known_stamp: str) -> bool:
    try:
        if known_stamp and known_stamp == stamp(course, name, student):
            return True
        return load_submission(course, name, student).digest == digest
    except OSError:
        return False
