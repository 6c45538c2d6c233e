"""Results on submit: the verdicts of the hidden checks too, for a limited number of tries."""

from collections.abc import Collection

import msgspec

from grader.course.config import Course
from grader.errors import GraderError
from grader.exchange import notice_board
from grader.exchange.notices import CellResult
from grader.exchange.same_work import work_digest
from grader.gradebook import releases
from grader.gradebook.tries import Try, read_tries, save_try
from grader.record.actions.group_changes import read_groups, with_partners
from grader.record.evidence.submitted_work import load_submission
from grader.record.grades import Grade, read_grades
from grader.record.result import CellScore, Status
from grader.record.transactions import editing, transaction

MOST_TRIES = 100


def allowed_tries(course: Course, name: str) -> int:
    with transaction(course) as connection:
        return releases.tries(connection, name)


def set_tries(course: Course, name: str, tries: int, author: str = "") -> None:
    """0 turns results off."""
    if not 0 <= tries <= MOST_TRIES:
        raise GraderError(f"{tries} tries are not possible.\nGive from 0 to {MOST_TRIES}.")
    notice_board.require_mailboxes(course, "results on submit")
    with editing(course, name, author) as edit:
        edit.log("tries with results", releases.tries(edit.connection, name), tries)
        releases.save_tries(edit.connection, name, tries)
    notice_board.post_notices(course, name)


def give_results(course: Course, name: str, students: Collection[str] = ()) -> None:
    """Show each student the result of their graded work, if they have a try left for it."""
    groups = read_groups(course, name)
    # Partners learn at once who has handed in for them.
    told = [each for each in students or groups if each in groups]
    if allowed_tries(course, name):
        grades = read_grades(course, name, students)
        told += [one.student for one in grades if _spend(course, name, one)]
    if told:
        notice_board.post_notices(course, name, with_partners(course, name, told))


def _spend(course: Course, name: str, grade: Grade) -> bool:
    result, student = grade.result, grade.sender
    if not result or not grade.submitted or grade.status in (Status.NOT_GRADED, Status.MISSING):
        return False
    if not course.folder("submitted", name, student).is_dir():
        return False
    submission = load_submission(course, name, student)
    if submission.digest != result.attempt:  # A newer attempt has been collected meanwhile.
        return False
    work = work_digest(submission.files)
    with transaction(course, write=True) as connection:
        used = {one.work: one for one in read_tries(connection, name, [student])[student]}
        # The same work costs no try, and so must not yield a second result either.
        if work in used and used[work].release == result.release:
            return False
        if work not in used and len(used) >= releases.tries(connection, name):
            return False
        shown = msgspec.to_builtins([_shown(one) for one in result.scores if not one.manual])
        save_try(connection, Try(name, student, work, grade.submitted, result.release, shown))
    return True


def _shown(score: CellScore) -> CellResult:
    lines = [verdict.text(detail=False) for verdict in score.verdicts]
    is_open = score.blank and not score.earned
    title = score.title or score.grade_id
    return CellResult(
        title, score.earned, score.points, ("Not answered.",) if is_open else (*lines,)
    )
