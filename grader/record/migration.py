"""Bring a course that was stored in format 1, or by stock nbgrader, to the present format.

Format 1 kept each result in a file. All of it moves in one transaction, and the files are left
as they are, so a migration that is interrupted has changed nothing.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from grader.assignment.answers import answers_given
from grader.assignment.snapshot import Assignment, released_in
from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import VerdictKind
from grader.course.config import Course
from grader.course.environment import environment_digest
from grader.course.late_policy import LatePolicy
from grader.errors import GraderError
from grader.gradebook import database, releases
from grader.gradebook.database import Connection
from grader.gradebook.entries import Entry, Mark, read_entries, save_entries, students_with_entries
from grader.gradebook.outline import Outline, read_outline
from grader.record.evidence.submitted_work import load_submission
from grader.record.result import Result
from grader.repair.repaired_submission import repair

FORMAT = 2
PAGE = 200


def is_current(connection: Connection) -> bool:
    found = database.stored_format(connection)
    if found > FORMAT:
        raise GraderError("the gradebook was written by a newer grader.\nUpgrade this one.")
    return found == FORMAT


def migrate(course: Course) -> None:
    with database.connect(course, create=True) as connection:
        if is_current(connection):
            return
        database.create_our_tables(connection, FORMAT)
        for name in releases.assignment_names(connection):
            releases.save_late_policy(connection, name, LatePolicy.configured(course))
            _move_results(course, connection, name)


def _move_results(course: Course, connection: Connection, name: str) -> None:
    outline, assignment = read_outline(connection, name), None
    with suppress(GraderError):  # One broken assignment must not keep the others shut.
        assignment = released_in(course, connection, name)
    environment = environment_digest(course, name)
    students = students_with_entries(connection, outline)
    for start in range(0, len(students), PAGE):
        entries = list(read_entries(connection, outline, students[start : start + PAGE]).values())
        for entry in entries:
            if result := _read_result(course.root / ".grader" / name / "results" / entry.student):
                if assignment and any(row.has_mark for row in entry.scores.values()):
                    result = _with_whole_answers(course, assignment, result)
                result = replace(result, environment=environment)
                entry.result = result.encode()
            _tie_marks(entry, outline, result)
        save_entries(connection, outline, entries)


def _read_result(path: Path) -> Result | None:
    try:
        _, old = msgspec.msgpack.decode(path.read_bytes(), type=tuple[int, dict[str, Any]])
        old["release"], _, old["attempt"] = old["inputs"].partition(":")
        for score in old["scores"]:
            score["verdicts"] = [_verdict(each) for each in score["verdicts"]]
        notes = (note.partition(".ipynb could not be read.") for note in old["repairs"])
        old["unreadable"] = [notebook for notebook, found, _ in notes if found]
        return msgspec.convert(old, Result)
    except (FileNotFoundError, msgspec.DecodeError, KeyError):
        return None  # The submission is then "not graded".


def _verdict(old: dict[str, Any]) -> dict[str, Any]:
    tag, has_tag, rest = old["behaviour"].partition(":")
    kinds = {"error": VerdictKind.ERROR, "forbidden": VerdictKind.FORBIDDEN}
    if old["passed"]:
        return {**old, "reason": None}
    return {
        **old,
        "kind": kinds[tag] if has_tag else VerdictKind.WRONG_VALUE,
        "reason": msgspec.to_builtins(Reason(Why.TEXT, (old["reason"],))),
        "fingerprint": rest or tag,
    }


def _with_whole_answers(course: Course, assignment: Assignment, result: Result) -> Result:
    """Format 1 left an answer's pictures out, and the cells that were added for a task."""
    try:
        submission = load_submission(course, assignment.name, result.student)
    except OSError:
        return result
    if (submission.digest, assignment.digest) != (result.attempt, result.release):
        return result
    answers = answers_given(repair(submission, assignment.release), assignment)
    scores = (
        replace(score, answer=answers[score.key].text, pictures=answers[score.key].pictures)
        if score.key in answers
        else score
        for score in result.scores
    )
    return replace(result, scores=tuple(scores))


def _tie_marks(entry: Entry, outline: Outline, result: Result | None) -> None:
    """In format 1, a mark with nbgrader's flag on it was one whose answer had changed."""
    graded = result.marked_on() if result else {}
    for key, row in entry.scores.items():
        if row.has_mark:
            answer, points = graded.get(key, ("", outline.points[key]))
            answer = "" if row.needs_manual_grade else answer
            mark = Mark(row.manual, row.extra_credit, answer, points, row.automatic, "unknown")
            entry.scores[key] = row._replace(mark=mark)
