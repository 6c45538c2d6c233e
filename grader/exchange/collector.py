"""From the exchange to `submitted/`, believing the file system and not the student's process.

Every attempt is first kept as `.grader/<assignment>/attempts/<student>/<time>+<receipt>/`, out
of its student's reach. One attempt of each student is then copied to `submitted/`.
"""

import errno
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path

from grader.course import clock
from grader.course.config import Course
from grader.course.dates import days_after
from grader.course.submitted_folder import (
    TIME_IN_NAME,
    holds_later_work,
    replacing_submission,
    submitted_time,
)
from grader.course.term_rules import Window
from grader.exchange import folders
from grader.exchange.attempts import Attempt, read_attempt
from grader.exchange.same_work import counting_attempt, work_digest
from grader.file_tree import Refused
from grader.files import NOTES_FILE, TIMESTAMP_FILE, replacing, write_files
from grader.record.actions import schedule
from grader.record.actions.schedule import Standing
from grader.repair.submission import read_submission

# Between writing the timestamp and putting the folder in its place, on a busy server.
SLACK = timedelta(seconds=10)


@dataclass
class Collected:
    collected: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def collect(course: Course, name: str, students: str = "*", *, update: bool = True) -> Collected:
    """Collect for the students who match a pattern. Without `update`, replace nobody's work."""
    warnings = []
    inbound = folders.prepare(course) / "inbound"
    for entry in sorted(inbound.iterdir()):
        student, found, _ = entry.name.partition(f"+{name}+")
        if found and student and not student.startswith(".") and fnmatchcase(student, students):
            warnings += take_in(course, name, student, entry)
    return hand_over_all(course, name, students, warnings, update=update)


def hand_over_all(
    course: Course, name: str, students: str, warnings: list[str], *, update: bool
) -> Collected:
    outcome = Collected(warnings=warnings)
    kept = sorted((course.private(name) / "attempts").glob(students))
    standings = schedule.standings(course, name, [folder.name for folder in kept])
    for folder in kept:
        replaced = hand_over(course, name, folder, standings[folder.name], update=update)
        (outcome.collected if replaced else outcome.unchanged).append(folder.name)
    return outcome


def take_in(course: Course, name: str, student: str, entry: Path) -> list[str]:
    """Keep an entry of the exchange, unless it is kept already. Returns what staff should know."""
    try:
        attempt = read_attempt(entry, 1000 * course.option("max_dir_size", 100_000))
    except Refused as refusal:
        return [f"{entry.name!r} was not collected: it {refusal}."]
    if not attempt.files.get(TIMESTAMP_FILE):
        return [f"{entry.name!r} was not collected: it is only partly copied."]
    owner = folders.account_name(attempt.owner)
    genuine = (
        owner == student
        or folders.is_staff(attempt.owner, entry.parent)
        or not course.option("check_owner", True, "ExchangeCollect")
    )
    private = course.private(name)
    shelf = private / "attempts" / student if genuine else private / "set-aside" / owner
    receipt = attempt.receipt
    if any(shelf.glob(f"*+{receipt}")):
        return []
    time, notes = counted_time(course, attempt)
    if schedule.windows(course).get(name, Window()).minutes:
        started = schedule.standings(course, name, [student])[student].timing.started
        if not started or started > time + SLACK:
            notes.append("Handed in without having fetched it, so no time limit was running.")
    if attempt.left_out:
        notes.append(f"Left out, as not the student's own ordinary files: {attempt.left_out[:5]}.")
    if not genuine:
        notes = [f"Handed in by {owner} under the name {student!r}, and set aside in {shelf}."]
    if not keep(shelf, attempt.files, time, receipt, notes):
        return [f"{entry.name!r} was not collected: a file's path in it is too long."]
    return [f"{student if genuine else owner}: {note}" for note in notes]


def keep(
    shelf: Path, sent: dict[str, bytes], time: datetime, receipt: str, notes: Sequence[str] = ()
) -> bool:
    """False if a path in the attempt is too long to be stored."""
    files = {path: data for path, data in sent.items() if path.split("/")[0] != NOTES_FILE}
    files[TIMESTAMP_FILE] = clock.as_timestamp(time)
    if notes:
        files[NOTES_FILE] = "".join(f"{note}\n" for note in notes).encode()
    try:
        with replacing(shelf / f"{time:{TIME_IN_NAME}}+{receipt}") as draft:
            write_files(draft, files)
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        return False
    return True


def counted_time(course: Course, attempt: Attempt) -> tuple[datetime, list[str]]:
    claimed = clock.read_timestamp(attempt.files[TIMESTAMP_FILE])
    if claimed and abs(attempt.changed - claimed) <= SLACK:
        return claimed, []
    actual = clock.show_time(course, attempt.changed)
    claim = f"claims {clock.show_time(course, claimed)}" if claimed else "has no readable time"
    note = f"The submission {claim}, but was last changed {actual}, and counts from then."
    return attempt.changed, [note]


def hand_over(
    course: Course, name: str, attempts: Path, standing: Standing, *, update: bool
) -> bool:
    """Copy the attempt that counts to `submitted/`. Returns whether anything changed there."""
    student = attempts.name
    kept = {
        datetime.strptime(folder.name.partition("+")[0], TIME_IN_NAME): folder
        for folder in attempts.glob("[!.]*")
    }
    if not kept:
        return False
    deadline, closes = standing.timing.deadline, standing.timing.closes
    keeps_on_time = course.option("before_duedate", False, "ExchangeCollect")
    if deadline and keeps_on_time:
        deadline = days_after(deadline, standing.slip_days_usable, clock.timezone(course))
    time = counting_attempt(
        # An attempt that would earn nothing must not take the place of one that counts.
        [time for time in kept if not closes or time <= closes + standing.grace] or kept,
        lambda time: work_digest(read_submission(kept[time], course.ignore).files),
        deadline,
        keeps_on_time=keeps_on_time,
    )
    target = course.folder("submitted", name, student)
    if target.exists():
        present = submitted_time(target)
        # One of the student's own later attempts gives way, since it has missed the deadline.
        newer_from_elsewhere = holds_later_work(target, time) and present not in kept
        if not update or present == time or newer_from_elsewhere:
            return False
    with replacing_submission(course, name, student) as draft:
        shutil.copytree(kept[time], draft, dirs_exist_ok=True)
    return True
