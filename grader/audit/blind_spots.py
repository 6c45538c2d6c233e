"""For an audit, the inputs that tell work with full marks from the solution."""

import time
from collections.abc import Sequence
from dataclasses import replace

from grader.audit.findings import Audit
from grader.audit.variations.class_search import SECONDS
from grader.audit.variations.lab import functions_to_vary, open_lab
from grader.audit.variations.search import Answers, Evidence, full_marks, gather, weak_spots
from grader.course.config import Course
from grader.diagnosis.exercises import Exercise, solved_but
from grader.diagnosis.known_answers import KnownAnswer
from grader.grading.pipeline import Pipeline
from grader.record.evidence.submitted_work import load_submission
from grader.repair.repaired_submission import RepairedSubmission, repair


def find_blind_spots(
    course: Course, pipeline: Pipeline, known: Sequence[KnownAnswer], audit: Audit
) -> None:
    """Try the audit's own survivors, then what students have handed in, each for a limited time."""
    assignment, name = pipeline.bench.assignment, audit.assignment
    varied = functions_to_vary(assignment)
    trials = {
        str(n): f.work for n, f in enumerate(audit.findings) if f.work and f.work[0] in varied
    }
    students = course.students(name) if pipeline.bench.is_confined else []
    if not varied or not (trials or students):
        return
    handed_in: dict[str, Answers] = {}

    def of_trial(key: str) -> tuple[RepairedSubmission, dict[Exercise, str]]:
        exercise, code = trials[key]
        work = solved_but(assignment, exercise.notebook, {exercise.grade_id: code})
        return work, {exercise: key}

    def of_student(student: str) -> tuple[RepairedSubmission, Answers]:
        # They are scored afresh, so that a test that has just been added to the source counts.
        work = repair(load_submission(course, name, student), assignment.release)
        handed_in[student] = full_marks(pipeline.score(work).scores, work, varied)
        return work, handed_in[student]

    evidence = Evidence()
    with open_lab(course, assignment, known, pipeline.bench.jobs, "if available") as lab:
        gather(lab, evidence, trials, of_trial, time.monotonic() + SECONDS)
        gather(lab, evidence, students, of_student, time.monotonic() + SECONDS)
    for key in trials:
        for spot in weak_spots(assignment, evidence, {key: of_trial(key)[1]}):
            audit.findings[int(key)] = replace(audit.findings[int(key)], spot=spot)
    if students:
        audit.weak_spots = weak_spots(assignment, evidence, dict(sorted(handed_in.items())))
        audit.notes.append(
            f"The tests' inputs were varied on the work of {len(handed_in)} of {len(students)} "
            f"students. `grader report {name}` goes through the whole class."
        )
