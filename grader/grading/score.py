"""The parts of a result: each cell's score, the status, and what a person should look at."""

from collections.abc import Iterator, Sequence

from grader.assignment.answers import Answer
from grader.assignment.graded_cells import GradedCell
from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import Verdict, share
from grader.engine.transcript import Cause, Checked, Failure, Raised, Transcript
from grader.grading.disclosure import reason_for
from grader.grading.judge import Judge
from grader.grading.reference import Reference
from grader.record.result import CellScore, Status
from grader.repair.repaired_submission import RepairedSubmission

MOST_FLAGS = 20
FATAL: set[Cause] = {"crash", "memory", "disk", "processes", "output"}
DENIAL = "PermissionError"


def score(
    question: GradedCell,
    work: RepairedSubmission,
    answer: Answer | None,
    verdicts: Sequence[Verdict] | None,
    judge: Judge,
    reference: Reference,
) -> CellScore:
    earned: float | None
    if answer is None:
        is_unreadable = question.notebook in work.unreadable
        why = Why.UNREADABLE_NOTEBOOK if is_unreadable else Why.NOT_HANDED_IN
        absent = Verdict("Tests").failed(Reason(why))
        earned, verdicts = 0, [] if question.manual else [absent]
    elif question.manual:
        earned = 0 if answer.is_untouched else None
    elif question.key in reference.faults:
        earned = None
    elif verdicts is None:
        earned, verdict = judge.plain(question)
        verdicts = [verdict]
    else:
        earned = share(question.points, verdicts)
    return CellScore(
        notebook=question.notebook,
        grade_id=question.grade_id,
        title=question.title,
        points=question.points,
        earned=earned,
        manual=question.manual,
        answer_ids=question.answer_ids,
        answer=answer.text if answer else "",
        blank=answer.is_blank if answer else True,
        verdicts=tuple(verdicts or ()),
        pictures=answer.pictures if answer else "",
    )


def _failures(transcript: Transcript) -> Iterator[tuple[int, Failure]]:
    for number, events in transcript.cells.items():
        for event in events:
            if isinstance(event, Raised | Checked) and event.failure:
                yield number, event.failure


def status(work: RepairedSubmission, transcript: Transcript) -> Status:
    causes = {failure.cause for _, failure in _failures(transcript)} | {transcript.abandoned}
    if not work.notebooks:
        return Status.UNREADABLE if work.unreadable else Status.MISSING
    if work.unreadable:
        return Status.UNREADABLE
    if causes & FATAL:
        return Status.CRASHED
    if "timeout" in causes:
        return Status.TIMED_OUT
    return Status.REPAIRED if work.repairs else Status.GRADED


def denial(transcript: Transcript) -> str:
    """The first error of a kind that the sandbox causes, if any."""
    denied = (failure for _, failure in _failures(transcript) if failure.kind == DENIAL)
    return next((failure.text.partition("\n")[0][:200] for failure in denied), "")


def unreadable(work: RepairedSubmission) -> list[str]:
    return [f"{name}.ipynb could not be read. {why}" for name, why in work.unreadable.items()]


def flags(judge: Judge, reference: Reference) -> list[str]:
    transcript = judge.transcript
    found = [
        f"Not scored: on the solution, {why} ({key[1]})." for key, why in reference.faults.items()
    ]
    if transcript.abandoned:
        found.append("The notebook passed its limits so often that its last cells were not run.")
    for number, failure in _failures(transcript):
        located = judge.plan.cells.get(number)
        if failure.cause in FATAL or failure.cause == "timeout":
            found.append(
                str(reason_for(failure, judge.limits)).partition(". ")[0].rstrip(".") + "."
            )
        elif located and located.cell.is_locked and not failure.cell:
            lacks_file = failure.kind == "FileNotFoundError" and not located.cell.is_test
            if lacks_file or failure.kind == DENIAL:
                found.append(f"The cell {located.cell.grade_id} failed: {failure.text[:200]}")
    found += [text[:300] for text in transcript.flags]
    return list(dict.fromkeys(found))[:MOST_FLAGS]
