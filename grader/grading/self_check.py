"""A student's own run of the visible tests, by the same engine and judge as grading."""

from dataclasses import replace
from pathlib import Path

import msgspec

from grader.assignment.answers import Answer
from grader.assignment.graded_cells import GradedCell, Key
from grader.assignment.snapshot import Assignment, assemble, read_course_notebook
from grader.checks import visible_references
from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import Verdict
from grader.course.config import Course
from grader.engine.host.engine import Engine
from grader.engine.job import Job
from grader.engine.transcript import Checked
from grader.errors import GraderError
from grader.grading import plan as planning
from grader.grading import score
from grader.grading.judge import Comparer, Judge
from grader.grading.pipeline import landlock_for
from grader.grading.reference import Reference
from grader.notebook.document import Cell, Notebook
from grader.record.result import CellScore
from grader.repair.locked_cells import is_as_released

EDITED = Verdict("The test cell is as it was released").failed(Reason(Why.EDITED_TEST))


def check_notebook(path: Path) -> list[CellScore]:
    """The notebook runs in its own folder, as it would in a kernel."""
    notebook = _without_copies(read_course_notebook(path))
    cells = notebook.by_grade_id()
    sources = {grade_id: cell.source for grade_id, cell in cells.items()}
    assignment = assemble(path.stem, {path.stem: notebook}, {path.stem: sources}, {}, {})
    if not assignment.questions:
        raise GraderError(f"{path} has no tests.\nIs it a notebook that was handed out to you?")
    is_released = any("checksum" in cell.nbgrader for cell in cells.values())
    judge, verdicts = _run(assignment, path, is_released)
    scores = []
    for question in assignment.questions:
        written = [cells[grade_id] for grade_id in question.answer_ids]
        is_blank = bool(written) and all(map(is_as_released, written))
        answer = Answer("\n\n".join(cell.source for cell in written), "", is_blank, is_blank)
        cell = cells[question.grade_id]
        is_edited = cell.is_test and "checksum" in cell.nbgrader and not is_as_released(cell)
        found = [EDITED] if is_edited else verdicts.get(question.key)
        work = assignment.answered({}, solved=False)
        scores.append(score.score(question, work, answer, found, judge, Reference()))
    return scores


def _without_copies(notebook: Notebook) -> Notebook:
    """A pasted answer cell still runs, and a pasted test does not."""
    cells: list[Cell] = []
    seen = set()
    for cell in notebook.cells:
        if not cell.grade_id or cell.grade_id not in seen:
            cells.append(cell)
        elif cell.is_answer:
            cells.append(replace(cell, metadata={}))
        seen.add(cell.grade_id)
    return replace(notebook, cells=tuple(cells))


def _run(
    assignment: Assignment, path: Path, is_released: bool
) -> tuple[Judge, dict[Key, list[Verdict]]]:
    course = Course.load(must_exist=False)
    plan = planning.Plan(assignment, assignment.answered({}, solved=False))
    limits = planning.limits(course)
    setup = planning.setup(course, assignment, landlock_for("if available"))
    job = Job(plan.notebooks(), {}, limits, visible_references.SEED, draws=False)
    # In the instructor's own notebook, the values are the reference.
    job = replace(job, folder=str(path.resolve().parent), is_reference=not is_released)
    engine = Engine(replace(setup, private=()), forks=1)
    try:
        judge = Judge(plan, engine.run(job), limits)
        expected: dict[GradedCell, list[Checked]] = {}
        for question in assignment.questions:
            events = judge.transcript.cells[plan.numbers.get(question.key, 0)]
            if checks := [event for event in events if isinstance(event, Checked)]:
                expected[question] = checks
        if expected and is_released:
            expected = _with_references(expected, path.with_name(visible_references.FILE))
        return judge, judge.checks(expected, Comparer(engine, limits))
    finally:
        engine.close()


def _with_references(
    arrived: dict[GradedCell, list[Checked]], path: Path
) -> dict[GradedCell, list[Checked]]:
    try:
        references = visible_references.load(path.read_bytes())
    except FileNotFoundError as error:
        raise GraderError(
            f"{path} is missing.\nKeep the notebook in the folder that it came in."
        ) from error
    except visible_references.Unusable as error:
        raise GraderError(str(error)) from error

    def reference(check: Checked) -> Checked:
        observed = references.get(check.identity, ())
        return msgspec.structs.replace(check, observations=observed)

    return {question: list(map(reference, checks)) for question, checks in arrived.items()}
