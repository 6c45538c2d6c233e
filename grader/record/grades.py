"""A student's grade. The command line, the pages and the exports all read it here."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from grader.assignment.snapshot import Assignment, released_in
from grader.course.config import Course
from grader.course.late_policy import LatePolicy, seconds_late
from grader.course.roster.identity import Person
from grader.course.timing import Schedule, Timing
from grader.gradebook.database import Connection
from grader.gradebook.entries import Entry, ScoreRow, students_with_entries
from grader.gradebook.memberships import Group, groups_in
from grader.gradebook.outline import Key, read_outline
from grader.gradebook.students import enrolled_in
from grader.record import holds
from grader.record.group_entries import read_united
from grader.record.proof import Proof, own_result, own_summary, prove
from grader.record.result import Hold, HoldKind, Result, Status, Summary
from grader.record.slip_days import undecided_by
from grader.record.transactions import pages, penalties, read_schedule, timing_of, transaction

FINAL = (Status.GRADED, Status.REPAIRED, Status.TIMED_OUT, Status.CRASHED)
UNSCORED = ScoreRow()
TROUBLE = {
    Status.UNREADABLE: "the notebook cannot be read",
    Status.CRASHED: "the notebook crashed",
    Status.TIMED_OUT: "the notebook ran out of time",
}


@dataclass(frozen=True)
class CellGrade:
    """What one graded cell counts for, after any marking by hand."""

    notebook: str
    grade_id: str
    title: str
    points: float
    earned: float | None
    """With extra credit. None while nobody has given a score."""
    manual: bool
    """Whether the cell is one that a person marks."""
    comment: str
    needs_marking: bool
    overridden: bool = False
    """Whether a person's mark counts."""
    old_mark: float | None = None
    """A mark that was given on another answer or at other points, to offer to the marker."""

    @property
    def key(self) -> Key:
        return self.notebook, self.grade_id


@dataclass(frozen=True)
class Grade:
    student: str
    name: str
    email: str
    status: Status
    holds: tuple[Hold, ...]
    """The open ones, with the points that the student would earn by each choice."""
    submitted: datetime | None
    timing: Timing
    late_policy: LatePolicy
    penalty: float
    earned: float
    points: float
    attention: tuple[str, ...]
    """What a person should look at, for staff only."""
    is_copy: bool
    """Whether another student's grade stands for the same submission, which counts once."""
    assignment: Assignment = field(repr=False, compare=False)
    entry: Entry = field(repr=False)

    # A list of the class needs neither of these two, and they cost more than all the rest.
    @cached_property
    def result(self) -> Result | None:
        """None before grading, and for work that stock nbgrader graded."""
        return own_result(self.entry)

    @cached_property
    def cells(self) -> tuple[CellGrade, ...]:
        """Empty before grading."""
        return tuple(_cells(self.assignment, self.entry)) if self.entry.scores else ()

    @property
    def group(self) -> Group | None:
        return self.entry.group

    @property
    def sender(self) -> str:
        """Whose folder in `submitted/` has the work: the student's own, or a partner's."""
        return self.entry.sender

    @property
    def adjustment(self) -> float:
        return self.entry.adjustment

    @property
    def unmarked(self) -> list[Key]:
        """The cells that wait for a person."""
        scores, is_ours = self.entry.scores, own_summary(self.entry) is not None
        keys = self.assignment.points if scores else ()
        return [key for key in keys if _needs_marking(scores.get(key, UNSCORED), is_ours)]

    @property
    def deadline(self) -> datetime | None:
        """The student's own, with the slip days that this work takes."""
        return self.timing.deadline

    @property
    def total(self) -> float:
        """It is a grade only if `final`."""
        return max(0.0, round(self.earned - self.penalty + self.adjustment, 10))

    @property
    def final(self) -> bool:
        return self.status in FINAL

    @property
    def has_score(self) -> bool:
        """Whether the total means something, if only for the time being."""
        return self.final or self.status is Status.AWAITING_MARKING

    @property
    def seconds_late(self) -> float:
        return seconds_late(self.submitted, self.deadline)


def read_grades(
    course: Course, name: str, students: Collection[str] = (), *, within: Connection | None = None
) -> Iterator[Grade]:
    """Of everyone on the roster or with a submission, or else of `students`, in order of id.

    `within` a transaction, they include what it has changed so far.
    """

    def reading() -> AbstractContextManager[Connection]:
        return nullcontext(within) if within else transaction(course)

    with reading() as connection:
        assignment = released_in(course, connection, name)
        schedule = read_schedule(course, connection, name)
        people = {person.id: person for person in enrolled_in(connection)}
        graded = students_with_entries(connection, read_outline(connection, name))
        grouped = groups_in(connection, name)
    handed_in = set(course.students(name))
    everyone = {*people, *graded, *grouped, *handed_in} - course.excluded_students
    for page in pages(sorted(everyone.intersection(students) if students else everyone)):
        with reading() as connection:
            entries = read_united(course, connection, read_outline(connection, name), page)
        for student, entry in entries.items():
            person = people.get(student, Person(student))
            yield grade_of(assignment, schedule, person, entry, student in handed_in)


def read_result(course: Course, name: str, student: str) -> Result:
    """Of a student who is known to have one."""
    with transaction(course) as connection:
        entries = read_united(course, connection, read_outline(connection, name), [student])
    result = Result.decode(entries[student].result)
    assert result
    return result


def grade_of(
    assignment: Assignment, schedule: Schedule, person: Person, entry: Entry, has_folder: bool
) -> Grade:
    result = own_summary(entry)
    proof = prove(schedule.course, assignment, entry, result, has_folder)
    if proof is Proof.FOLDER_GONE and holds.is_kept(assignment, entry, result):
        proof = Proof.CURRENT
    rows = [entry.scores.get(key, UNSCORED) for key in assignment.points]
    # Rounding only removes the noise of adding floats.
    earned = round(sum([row.earned or 0 for row in rows]), 10)
    open_holds = tuple(holds.open_holds(assignment, entry, result, proof, earned))
    if proof is Proof.CURRENT and (other := undecided_by(schedule, entry)):
        open_holds += (Hold(HoldKind.SLIP_DAYS, other, {}),)
    status = Status.HELD if open_holds else _status(proof, result, assignment, rows)
    timing = timing_of(schedule, entry)
    if schedule.is_excused(entry.student, timing, has_work=proof is not Proof.NOTHING):
        status, open_holds = Status.EXCUSED, ()
    attention = [holds.describe(hold) for hold in open_holds]
    if proof is Proof.OUTDATED:
        attention.append("changed since it was graded")
    elif result:
        attention += [TROUBLE[result.status]] if result.status in TROUBLE else []
        attention += result.flags
    author = entry.work.sender or (result.student if result and not has_folder else person.id)
    if result and result.attempt and author not in (entry.sender, *_partners(entry)):
        attention.append(f"these scores are for the work of {author}, who is no longer a partner")
    attention += ["flagged through nbgrader"] * entry.flagged
    return Grade(
        student=person.id,
        name=person.name,
        email=person.email,
        status=status,
        holds=open_holds,
        submitted=entry.submitted,
        timing=timing,
        late_policy=schedule.policy,
        penalty=round(sum(penalties(schedule, entry, timing).values()), 10),
        earned=earned,
        points=sum(assignment.points.values()),
        attention=tuple(attention),
        is_copy=author != person.id,
        assignment=assignment,
        entry=entry,
    )


def _partners(entry: Entry) -> list[str]:
    return entry.group.partners(entry.student) if entry.group else []


def _cells(assignment: Assignment, entry: Entry) -> Iterator[CellGrade]:
    comments, is_ours = dict(entry.comments), own_summary(entry) is not None
    for cell in assignment.graded_cells:
        row = entry.scores.get(cell.key, UNSCORED)
        # nbgrader keeps comments on answer cells, and scores on the tests below them.
        commented = (*cell.answer_ids, cell.grade_id) if comments else ()
        said = (comments.pop((cell.notebook, grade_id), "") for grade_id in commented)
        yield CellGrade(
            notebook=cell.notebook,
            grade_id=cell.grade_id,
            title=cell.title or cell.grade_id,
            points=cell.points,
            earned=row.earned,
            manual=cell.manual,
            comment="\n\n".join(filter(None, said)),
            needs_marking=_needs_marking(row, is_ours),
            overridden=row.is_overridden,
            old_mark=row.manual if row.is_outdated else None,
        )


def _needs_marking(row: ScoreRow, is_ours: bool) -> bool:
    return row.earned is None or (row.needs_manual_grade and (row.is_outdated or not is_ours))


def _status(
    proof: Proof, result: Summary | None, assignment: Assignment, rows: list[ScoreRow]
) -> Status:
    if proof is not Proof.CURRENT:
        return Status.MISSING if proof is Proof.NOTHING else Status.NOT_GRADED
    status = result.status if result else Status.GRADED
    if result and status in (Status.UNREADABLE, Status.MISSING):
        # A score given by hand shows that a person has dealt with what could not be run.
        marked = {
            key[0] for key, row in zip(assignment.points, rows, strict=True) if row.is_overridden
        }
        if not marked or not marked.issuperset(result.unreadable):
            return status
        status = Status.GRADED
    doubtful = [row for row in rows if row.needs_manual_grade or row.automatic is None]
    is_open = any(_needs_marking(row, result is not None) for row in doubtful)
    return Status.AWAITING_MARKING if is_open else status
