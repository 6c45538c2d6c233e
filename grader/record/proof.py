"""Whether the scores in an entry are those of the present attempt under the present release."""

from enum import Enum, auto

from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.gradebook.entries import Entry
from grader.record.evidence.stock_proof import graded_by_nbgrader
from grader.record.evidence.submitted_work import is_attempt
from grader.record.result import Decisions, HoldKind, Result, Summary


class Proof(Enum):
    CURRENT = auto()
    NOTHING = auto()
    """No work and no scores."""
    NEW = auto()
    """Work without scores."""
    OUTDATED = auto()
    FOLDER_GONE = auto()
    """Scores without the work that earned them."""


def own_result(entry: Entry) -> Result | None:
    """The stored result, unless nbgrader has since put other automatic scores in its place."""
    return Result.decode(entry.result) if own_summary(entry) else None


def own_summary(entry: Entry) -> Summary | None:
    """As much of `own_result` as the proof needs."""
    summary = Summary.decode(entry.result)
    for score in summary.scores if summary else ():
        row = entry.scores.get((score.notebook, score.grade_id))
        if row and not abs((row.automatic or 0) - (score.earned or 0)) <= 1e-6:
            return None
    return summary


def decisions(entry: Entry, attempt: str) -> Decisions:
    """A decision holds only for the attempt that it was made on."""
    made = (each[1:] for each in entry.decisions if each[0] == attempt)
    return {(HoldKind(kind), subject): choice for kind, subject, choice in made}


def prove(
    course: Course,
    assignment: Assignment,
    entry: Entry,
    result: Result | Summary | None,
    has_folder: bool,
) -> Proof:
    has_folder = has_folder or bool(entry.work.sender)
    if not entry.scores:
        return Proof.NEW if has_folder else Proof.NOTHING
    if not has_folder and (result is None or result.attempt):
        return Proof.FOLDER_GONE
    if result is None:
        is_current = graded_by_nbgrader(course, assignment, entry.sender)
    else:
        decided = decisions(entry, result.attempt)
        versions = [hold.subject for hold in result.holds if hold.kind is HoldKind.GROUP_WORK]
        is_current = (
            result.release == assignment.digest
            and "".join(versions) == entry.work.versions
            and all(
                decided.get((hold.kind, hold.subject)) not in list(hold.choices)[1:]
                for hold in result.holds
            )
            and (
                not has_folder
                or is_attempt(course, assignment.name, entry.sender, result.attempt, entry.stamp)
            )
        )
    return Proof.CURRENT if is_current and has_every_cell(assignment, entry) else Proof.OUTDATED


def has_every_cell(assignment: Assignment, entry: Entry) -> bool:
    return entry.scores.keys() >= assignment.points.keys()
