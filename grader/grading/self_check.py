"""A student's own run of the visible tests, by the same engine and judge as grading."""

from dataclasses import replace
from pathlib import Path

import msgspec

from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import assemble, read_course_notebook, with_sources
from grader.checks import visible_references
from grader.checks.cases.pools import EXAMPLES
from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import Verdict
from grader.course.config import Course
from grader.engine.transcript import Checked
from grader.errors import GraderError
from grader.grading.bench import open_bench
from grader.grading.notebook_run import Options, run_work
from grader.grading.reference import Reference
from grader.grading.score import score_run
from grader.notebook.document import Cell, Notebook
from grader.record.result import CellScore
from grader.repair.locked_cells import is_as_released
from grader.repair.repaired_submission import RepairedSubmission

EDITED = Verdict("The test cell is as it was released").failed(Reason(Why.EDITED_TEST))


def check_notebook(path: Path) -> list[CellScore]:
    """The notebook runs in its own folder, as it would in a kernel."""
    name, notebook = path.stem, _without_copies(read_course_notebook(path))
    cells = notebook.by_grade_id()
    sources = {grade_id: cell.source for grade_id, cell in cells.items()}
    assignment = assemble(name, {name: notebook}, {name: sources}, {}, {})
    if not assignment.graded_cells:
        raise GraderError(f"{path} has no tests.\nIs it a notebook that was handed out to you?")
    is_released = any("checksum" in cell.nbgrader for cell in cells.values())
    changed = {grade_id for grade_id, cell in cells.items() if not is_as_released(cell)}
    # The release is not at hand, but the checksums tell which answers are not its stubs.
    release = with_sources(notebook, {each: "" for each in changed if cells[each].is_answer})
    # In the instructor's own notebook, the values are the reference.
    folder = str(path.resolve().parent)
    file = path.with_name(visible_references.FILE)
    pools = (
        visible_references.pools(file.read_bytes()) if is_released and file.is_file() else EXAMPLES
    )
    options = Options(
        seed=visible_references.SEED, pools=pools, is_reference=not is_released, folder=folder
    )
    course = Course.load(must_exist=False)
    with open_bench(course, assignment, 1, "if available", hides_course=False) as bench:
        bench = replace(bench, assignment=replace(assignment, release={name: release}))
        run = replace(
            run_work(RepairedSubmission({name: notebook}), bench, options), is_public=True
        )
        checks = {
            cell.key: found
            for cell in run.graded_cells
            if (found := [event for event in run.events(cell.key) if isinstance(event, Checked)])
        }
        if checks and is_released:
            checks = _with_references(checks, file)
        scores = score_run(run, Reference(checks), bench).scores
    edited = {
        each for each in changed if cells[each].is_test and "checksum" in cells[each].nbgrader
    }
    return [
        replace(score, earned=0, verdicts=(EDITED,)) if score.grade_id in edited else score
        for score in scores
    ]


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


def _with_references(arrived: dict[Key, list[Checked]], path: Path) -> dict[Key, list[Checked]]:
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

    return {key: list(map(reference, checks)) for key, checks in arrived.items()}
