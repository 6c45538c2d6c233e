"""Make the outputs that grading left out of `autograded/`, for a person who wants to see them."""

import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass

from grader.assignment.snapshot import Assignment, released
from grader.course.config import Course
from grader.course.environment import environment_digest
from grader.course.lock import lock
from grader.engine.host.parallel import in_parallel
from grader.gradebook.outline import read_outline
from grader.grading.autograded_folder.draft_folder import lacks_outputs, write_notebooks
from grader.grading.bench import Bench, Sandboxing, open_bench
from grader.grading.doubts import rival_files
from grader.grading.notebook_run import Options, run_work
from grader.grading.score import Scored
from grader.grading.staff_notebook import staff_notebooks
from grader.record.evidence.submitted_work import load_submission
from grader.record.group_entries import read_united
from grader.record.proof import decisions, own_result
from grader.record.result import Decisions, Result
from grader.record.transactions import pages, transaction
from grader.repair.repaired_submission import repair

_WRITING = threading.Lock()
"""So that our own threads do not tell of waiting for another command."""


@dataclass(frozen=True)
class Wanted:
    result: Result
    decided: Decisions


def make_outputs(
    course: Course,
    name: str,
    students: Collection[str] = (),
    *,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[str]:
    """Run the whole notebooks of `students`, or of all, that lack outputs. Returns whose it ran.

    No score changes. Work that has changed since it was graded is left for the next grading.
    """
    assignment = released(course, name)
    wanted = _wanted(course, assignment, students or course.students(name))
    if not wanted:
        return []
    unconfined = environment_digest(course, name, is_confined=False)
    was_off = all(each.result.environment == unconfined for each in wanted.values())
    sandbox: Sandboxing = "off" if was_off else "required"
    with open_bench(course, assignment, jobs, sandbox) as bench:
        runs = in_parallel(
            lambda each: _make(course, bench, each), wanted.values(), bench.jobs, in_order=False
        )
        made = []
        for done, student in enumerate(runs, 1):
            made += [student] if student else []
            if progress:
                progress(done, len(wanted))
    return sorted(made)


def _wanted(course: Course, assignment: Assignment, students: Collection[str]) -> dict[str, Wanted]:
    wanted = {}
    for page in pages([each for each in students if lacks_outputs(course, assignment, each)]):
        with transaction(course) as connection:
            outline = read_outline(connection, assignment.name)
            entries = read_united(course, connection, outline, page)
        for student, entry in entries.items():
            result = own_result(entry)
            if result and (result.student, result.release) == (student, assignment.digest):
                wanted[student] = Wanted(result, decisions(entry, result.attempt))
    return wanted


def _make(course: Course, bench: Bench, wanted: Wanted) -> str | None:
    assignment, result, student = bench.assignment, wanted.result, wanted.result.student
    if not lacks_outputs(course, assignment, student):  # Another request has been quicker.
        return None
    submission = load_submission(course, assignment.name, student)
    if submission.digest != result.attempt:
        return None
    work = repair(submission, assignment.release, rival_files.chosen_notebooks(wanted.decided))
    keeps_edits = rival_files.keeps_edits(wanted.decided, work, bench)
    run = run_work(work, bench, Options(draws=True, keeps_edits=keeps_edits))
    with _WRITING, lock(course, assignment.name):
        if _wanted(course, assignment, [student]).get(student) != wanted:
            return None  # It was graded again in the meantime.
        folder = course.folder("autograded", assignment.name, student)
        write_notebooks(course, assignment, folder, staff_notebooks(Scored(run, result.scores)))
    return student
