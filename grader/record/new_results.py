"""Put a new result in a student's entry, and decide which of their marks still stand."""

from datetime import datetime

from grader.assignment.snapshot import Assignment
from grader.gradebook.entries import Entry, ScoreRow
from grader.record.result import CellScore, Result, Status


def file_result(
    entry: Entry, result: Result, submitted: datetime | None, *, is_same_attempt: bool = False
) -> None:
    """`is_same_attempt` says that marks with no known answer were given on this attempt."""
    graded = result.marked_on()
    for score in result.scores:
        row = entry.scores.get(score.key, ScoreRow())
        mark, needs_marking = row.mark, score.earned is None and row.manual is None
        if mark and row.has_mark:
            if is_same_attempt and not mark.answer and not row.is_outdated:
                mark = mark._replace(answer=graded[score.key][0])
            needs_marking = (mark.answer, mark.points) != graded[score.key]
        entry.scores[score.key] = row._replace(
            automatic=score.earned, needs_manual_grade=needs_marking, mark=mark
        )
    entry.unanswered = {(s.notebook, a) for s in result.scores if s.blank for a in s.answer_ids}
    entry.result, entry.submitted, entry.stamp = result.encode(), submitted, ""


def nothing_handed_in(assignment: Assignment, student: str) -> Result:
    """The result that carries the marks of a student without a submission."""
    scores = tuple(
        CellScore(
            notebook=cell.notebook,
            grade_id=cell.grade_id,
            title=cell.title,
            points=cell.points,
            earned=0,
            manual=cell.manual,
            answer_ids=cell.answer_ids,
            answer="",
            blank=True,
        )
        for cell in assignment.graded_cells
    )
    return Result(student, Status.MISSING, scores, release=assignment.digest)
