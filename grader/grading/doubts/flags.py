"""A result's status, and what a person should look at. Neither changes a score."""

import re
from collections.abc import Iterator

from grader.assignment.snapshot import Assignment
from grader.course.clock import read_timestamp
from grader.engine.transcript import Cause, Failure
from grader.files import NOTES_FILE, TIMESTAMP_FILE
from grader.grading.disclosure import reason_for
from grader.grading.notebook_run import Run
from grader.grading.plan import Located
from grader.grading.solution import DENIAL, Solution
from grader.record.result import Status
from grader.repair.repaired_submission import RepairedSubmission
from grader.repair.submission import Submission

MOST_FLAGS = 20
FATAL: set[Cause] = {"crash", "memory", "disk", "processes", "output"}
DELIMITER = re.compile(r"\W+(BEGIN|END)\b")


def status(run: Run, solution: Solution) -> Status:
    work = run.plan.work
    causes = {failure.cause for _, failure in _own_failures(run, solution)}
    causes |= {run.transcript.abandoned} if run.transcript.abandoned else set()
    if work.unreadable:
        return Status.UNREADABLE
    if not work.notebooks:
        return Status.MISSING
    if causes & FATAL:
        return Status.CRASHED
    if "timeout" in causes:
        return Status.TIMED_OUT
    return Status.REPAIRED if work.repairs else Status.GRADED


def flags(run: Run, solution: Solution) -> tuple[str, ...]:
    work, faults = run.plan.work, solution.reference.faults
    found = [f"Not scored: on the solution, {why} ({key[1]})." for key, why in faults.items()]
    if run.transcript.abandoned:
        found.append("The notebook passed its limits so often that its last cells were not run.")
    for located, failure in _own_failures(run, solution):
        if failure.cause in FATAL or failure.cause == "timeout":
            reason = str(reason_for(failure, run.job.limits))
            found.append(reason.partition(". ")[0].rstrip(".") + ".")
        elif located.cell.is_locked and not failure.cell:
            lacks_file = failure.kind == "FileNotFoundError" and not located.cell.is_test
            if lacks_file or failure.kind == DENIAL:
                found.append(f"The cell {located.cell.grade_id} failed: {failure.text[:200]}")
    usual = solution.scored.run.transcript.flags
    found += [text[:300] for text in run.transcript.flags if text not in usual]
    return (
        *work.flags,
        *_copied_source(work, run.plan.assignment),
        *(f"{name!r} would have replaced a library, and was left out." for name in run.left_out),
        *list(dict.fromkeys(found))[:MOST_FLAGS],
    )


def collection_flags(submission: Submission) -> Iterator[str]:
    """What the collector noted, and a time of handing in that cannot be read."""
    notes = submission.files.get(NOTES_FILE, b"")
    yield from filter(None, notes.decode(errors="replace").splitlines())
    stamp = submission.files.get(TIMESTAMP_FILE)
    if stamp is not None and read_timestamp(stamp) is None:
        yield f"{TIMESTAMP_FILE} is unreadable, so lateness is not known."


def _own_failures(run: Run, solution: Solution) -> Iterator[tuple[Located, Failure]]:
    """Leave out the failures that the same code has in the solution's run."""

    def sign(located: Located, failure: Failure) -> tuple[str, ...]:
        return located.notebook, located.cell.source, failure.cause, failure.kind

    usual = {sign(*each) for each in solution.scored.run.failures()}
    return (each for each in run.failures() if sign(*each) not in usual)


def _copied_source(work: RepairedSubmission, assignment: Assignment) -> Iterator[str]:
    """Find the instructor's secret regions. Honest work may match their code, but not with
    their delimiters as well."""
    for name, notebook in work.handed_in.items():
        written = _lines(*(cell.source for cell in notebook.cells))
        release = assignment.release[name]
        public = _lines(*(cell.source for cell in release.cells))
        if not any(map(DELIMITER.match, written - public)):
            continue
        solved = assignment.solution.get(name, release).by_grade_id()
        copied = []
        for grade_id, cell in solved.items():
            secret = _lines(assignment.text(name, cell)) - public
            delimiters = set(filter(DELIMITER.match, secret))
            inside = secret - delimiters
            if delimiters and delimiters <= written and 2 * len(inside & written) >= len(inside):
                copied.append(grade_id)
        if copied:
            yield (
                f"{name}.ipynb holds solutions or hidden tests from the instructor's notebook, "
                f"with their delimiters: {', '.join(copied)}."
            )


def _lines(*texts: str) -> set[str]:
    return {line.strip() for text in texts for line in text.splitlines()} - {""}
