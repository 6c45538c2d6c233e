"""Tell the class, and each student in private, what the record says about each assignment."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from msgspec import convert
from msgspec.structs import replace

from grader.course import clock
from grader.course.config import Course
from grader.course.settings import Grader
from grader.course.term_rules import Window
from grader.errors import GraderError
from grader.exchange import folders
from grader.exchange.notices import CellResult, Notice, RegradeNote, TryResult
from grader.files import write_whole
from grader.gradebook import database, releases
from grader.gradebook.database import Connection
from grader.gradebook.memberships import groups_in, read_invitations
from grader.gradebook.outline import read_outline
from grader.gradebook.regrade_queue import read_regrades
from grader.gradebook.schedules import read_windows
from grader.gradebook.tries import Try, read_tries
from grader.record.actions import schedule
from grader.record.group_entries import read_united
from grader.record.transactions import transaction


@dataclass(frozen=True)
class Posting:
    path: Path
    name: str
    notice: Notice


def require_mailboxes(course: Course, what: str) -> None:
    if course.option("collect", None, "ExchangeFactory") or not folders.locate(course):
        raise GraderError(
            f"{what} need a hub with the file exchange, and this course has none.\n"
            "Set it up on a hub, or try `grader hub`."
        )


def class_notice(course: Course, name: str) -> Notice:
    with transaction(course) as connection:
        window = read_windows(connection).get(name, Window())
        return Notice(
            due=releases.due_in(connection, name),
            opens=window.opens,
            closes=window.closes,
            minutes=window.minutes,
            timezone=str(clock.timezone(course)),
            late_rule=str(releases.late_policy(connection, name) or ""),
            keeps_on_time=bool(course.option("before_duedate", False, "ExchangeCollect")),
            settings=_run_settings(course, name),
            group_size=releases.group_size(connection, name),
            tries=releases.tries(connection, name),
            regrades_until=releases.regrades_until(connection, name),
        )


def own_notices(course: Course, name: str, students: list[str]) -> dict[str, Notice]:
    """What each of these students, and nobody else, is told about the assignment."""
    general = class_notice(course, name)
    with transaction(course) as connection:
        tries = read_tries(connection, name, students)
        regrades = read_regrades(connection, name, students)
        grouping = _grouping(course, connection, name, students)
    return {
        student: replace(
            general,
            student=student,
            due=own.timing.deadline,
            closes=own.timing.closes,
            minutes=own.timing.minutes,
            started=own.timing.started,
            is_excused=own.is_excused,
            slip_days_left=own.slip_days_left,
            slip_days_usable=own.slip_days_usable,
            results=tuple(map(_result, tries[student])) if general.tries else (),
            regrades=tuple(
                RegradeNote(one.title, one.text, one.answer, one.change)
                for one in regrades
                if one.student == student
            ),
            **grouping[student],
        )
        for student, own in schedule.standings(course, name, students).items()
    }


def _grouping(
    course: Course, connection: Connection, name: str, students: list[str]
) -> dict[str, dict[str, Any]]:
    """The fields of each student's notice that are about partners."""
    groups, invited = groups_in(connection, name), read_invitations(connection, name)
    grouped = [student for student in students if student in groups]
    entries = read_united(course, connection, read_outline(connection, name), grouped)

    def side(student: str) -> tuple[str, ...]:
        return groups[student].members if student in groups else (student,)

    found = {}
    for student in students:
        ours = side(student)
        asked = {other for one, other in invited if one == student}
        # A partner's request to somebody needs this student's consent too.
        others = {side(b if a in ours else a) for a, b in invited if a in ours or b in ours}
        sender = entries[student].sender if student in entries else student
        found[student] = {
            "partners": tuple(each for each in ours if each != student),
            "asked": tuple(sorted(asked)),
            "asked_by": tuple(sorted(other for other in others if asked.isdisjoint(other))),
            "sender": "" if sender == student else sender,
        }
    return found


def _result(one: Try) -> TryResult:
    return TryResult(one.work, one.submitted, convert(one.shown, tuple[CellResult, ...]))


def _run_settings(course: Course, name: str) -> dict[str, dict[str, Any]]:
    """Not `c.Grader.environment`, which may hold what students must not read."""
    from grader.grading.bench import limits_of

    own = course.settings(Grader)
    limits = ("memory_mb", "disk_mb", "output_mb", "processes", "total_seconds")
    editable = course.option("exclude_overwriting", {}, "Autograde").get(name, ())
    return {
        "Grader": {
            **{limit: getattr(own, limit) for limit in limits},
            "readable": [path for path in own.readable if Path(path).is_absolute()],
        },
        "Execute": {"timeout": limits_of(course).seconds},
        "Autograde": {"exclude_overwriting": {name: list(editable)}},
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
