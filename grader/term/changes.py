"""Make a change in one transaction, see whose grades it moves, and keep it only if confirmed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from grader.assignment.snapshot import released_names
from grader.course.config import Course
from grader.course.late_policy import LatePolicy
from grader.errors import GraderError
from grader.final.final_grades import read_final_grades
from grader.gradebook import log, releases, schedules
from grader.gradebook.database import Connection
from grader.gradebook.entries import students_with_entries
from grader.gradebook.log import LogLine
from grader.gradebook.outline import read_outline
from grader.record.grades import read_grades
from grader.record.result import Status
from grader.record.transactions import Edit, this_user, transaction

FINAL_GRADE = "final grade"
NOT_FINAL = "not final"
Grades = dict[tuple[str, str], str]


@dataclass(frozen=True)
class Move:
    student: str
    item: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.student}, {self.item}: {self.before} → {self.after}"


@dataclass
class Change:
    course: Course = field(repr=False)
    connection: Connection = field(repr=False)
    author: str
    lines: list[LogLine] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    """Known when the change is complete."""

    def log(self, what: str, old: str, new: str, assignment: str = "", student: str = "") -> None:
        if old != new:
            self.lines.append(LogLine(self.author, assignment, student, "", what, old, new))

    def add_assignment(self, name: str, policy: LatePolicy) -> None:
        """One that is planned before it is released."""
        try:
            releases.assignment_id(self.connection, name)
        except releases.NotReleased:
            releases.add_assignment(self.course, self.connection, name)
            releases.save_late_policy(self.connection, name, policy)

    @property
    def summary(self) -> list[str]:
        def said(line: LogLine) -> str:
            about = " ".join(filter(None, (line.assignment, line.student, line.what)))
            return f"{about}: {line.old or 'none'} → {line.new or 'none'}"

        return list(map(said, self.lines))


class Unconfirmed(GraderError):
    """The change was tried and taken back."""

    def __init__(self, change: Change) -> None:
        super().__init__("nothing was changed.\nTo move these grades, add --yes.")
        self.change = change


@contextmanager
def changing(
    course: Course,
    students: Collection[str] = (),
    *,
    author: str = "",
    confirmed: bool = False,
    trial: bool = False,
) -> Iterator[Change]:
    """A change about `students`, or about all. A `trial` is always taken back."""
    with transaction(course, create=True) as connection:
        change = Change(course, connection, author or this_user())
        before = _grades(course, connection, students)
        yield change
        after = _grades(course, connection, students) if change.lines else before
        change.moves = _moves(before, after)
        if trial:
            connection.rollback()
            return
        if change.moves and not confirmed:
            raise Unconfirmed(change)
        log.add_lines(connection, change.lines)
        for name in releases.assignment_names(connection) if change.lines else ():
            _refresh_penalties(change, name, students)


@contextmanager
def watching(course: Course, students: Collection[str] = ()) -> Iterator[list[Move]]:
    """For a change that asks nobody. After the block, the list has the grades that it moved."""

    def grades() -> Grades:
        # Another assignment that is broken must not stand in the way.
        with suppress(GraderError), transaction(course) as connection:
            return _grades(course, connection, students)
        return {}

    before, moves = grades(), list[Move]()
    yield moves
    moves += _moves(before, grades())


def _moves(before: Grades, after: Grades) -> list[Move]:
    changed = sorted(key for key in before if after.get(key) != before[key])
    return [Move(*key, before[key], after.get(key, NOT_FINAL)) for key in changed]


def _grades(course: Course, connection: Connection, students: Collection[str]) -> Grades:
    """Those that anybody may have been told, by student and item."""
    found: Grades = {}
    for name in released_names(course, connection):
        for grade in read_grades(course, name, students, within=connection):
            if grade.has_score or grade.status is Status.EXCUSED:
                found[grade.student, name] = f"{grade.total:g}" if grade.has_score else grade.status
    if schedules.read_rules(connection).has_final_grades:
        for final in read_final_grades(course, students, within=connection).students:
            if final.outcome.percent is not None:
                found[final.person.id, FINAL_GRADE] = str(final)
    return found


def _refresh_penalties(change: Change, name: str, students: Collection[str]) -> None:
    outline = read_outline(change.connection, name)
    edit = Edit(change.course, change.connection, outline, change.author)
    known = students_with_entries(change.connection, outline)
    for _ in edit.entries([one for one in known if not students or one in students]):
        pass
    log.add_lines(change.connection, edit.lines)
