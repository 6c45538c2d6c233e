"""A student's own run of the visible tests, by the same engine and judge as grading."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from grader.assignment.data_files import DataFiles
from grader.assignment.file_list import listed_tests, with_listed_files
from grader.assignment.graded_cells import Key
from grader.assignment.snapshot import Assignment, assemble, read_course_notebook
from grader.checks import visible_references
from grader.checks.cases.pools import EXAMPLES
from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import Verdict
from grader.course.config import Course
from grader.engine.transcript import Checked
from grader.errors import GraderError
from grader.files import copy_files, write_files
from grader.grading.bench import Bench, open_bench
from grader.grading.notebook_run import Options, run_work
from grader.grading.plan import job_files, own_files
from grader.grading.reference import Reference
from grader.grading.score import score_run
from grader.notebook.document import Cell, Notebook
from grader.notebook.file_cells import answer_files, with_file_cells, without_notes
from grader.record.result import CellScore
from grader.repair.alignment import align
from grader.repair.locked_cells import is_as_released
from grader.repair.repaired_submission import RepairedSubmission

EDITED = Verdict("The test cell is as it was released").failed(Reason(Why.EDITED_TEST))


def handed_out(folder: Path, ignore: Sequence[str]) -> Assignment:
    """The assignment as far as a release's folder tells: without solution and hidden tests."""
    notebooks = {path.stem: read_course_notebook(path) for path in sorted(folder.glob("*.ipynb"))}
    files = DataFiles.scan(folder, ignore)
    extended = {name: with_listed_files(notebook, files) for name, notebook in notebooks.items()}
    return _assignment(folder.name, extended, files)


def check_work(
    course: Course, work: RepairedSubmission, release: Assignment, folder: Path
) -> list[CellScore]:
    """Run repaired work in the new `folder`, among the files that grading would give it."""
    with open_bench(course, release, 1, "if available", hides_course=False) as bench:
        own = own_files(release, work, bench.editable) | answer_files(work.notebooks.values())
        folder.mkdir()
        copy_files(folder, release.files.sources())
        write_files(folder, job_files(release, work, own, bench.libraries)[0])
        return _scores(work, bench, folder, release.files.folder / visible_references.FILE)


def check_alone(course: Course, path: Path) -> list[CellScore]:
    """Without its release at hand, a notebook runs in its own folder, as it would in a kernel."""
    name, notebook = path.stem, read_course_notebook(path)
    given, edited = _presumed_release(without_notes(notebook))
    release = with_listed_files(given, listed_tests(given, path.parent))
    assignment = _assignment(name, {name: release}, DataFiles())
    if not assignment.graded_cells:
        raise GraderError(f"{path} has no tests.\nIs it a notebook that was handed out to you?")
    work = RepairedSubmission(
        {name: with_file_cells(without_notes(align(notebook, given).notebook), release)}
    )
    # In the instructor's own notebook, the values are the reference.
    references = None if is_source(notebook) else path.with_name(visible_references.FILE)
    with open_bench(course, assignment, 1, "if available", hides_course=False) as bench:
        scores = _scores(work, bench, path.parent, references)
    return [
        replace(score, earned=0, verdicts=(EDITED,)) if score.grade_id in edited else score
        for score in scores
    ]


def is_source(notebook: Notebook) -> bool:
    """Whether it has grading cells that no release has given a checksum."""
    cells = notebook.by_grade_id().values()
    return bool(cells) and not any("checksum" in cell.nbgrader for cell in cells)


def _assignment(name: str, notebooks: dict[str, Notebook], files: DataFiles) -> Assignment:
    sources = {
        title: {grade_id: cell.source for grade_id, cell in notebook.by_grade_id().items()}
        for title, notebook in notebooks.items()
    }
    return assemble(name, notebooks, sources, {}, files)


def _scores(
    work: RepairedSubmission, bench: Bench, folder: Path, references: Path | None
) -> list[CellScore]:
    pools = EXAMPLES
    if references and references.is_file():
        pools = visible_references.pools(references.read_bytes())
    options = Options(
        seed=visible_references.SEED, pools=pools, is_reference=not references, folder=str(folder)
    )
    run = replace(run_work(work, bench, options), is_public=True)
    checks = {
        cell.key: found
        for cell in run.graded_cells
        if (found := [event for event in run.events(cell.key) if isinstance(event, Checked)])
    }
    if checks and references:
        checks = _with_references(checks, references)
    return list(score_run(run, Reference(checks), bench).scores)


def _presumed_release(notebook: Notebook) -> tuple[Notebook, set[str]]:
    """What the cells' metadata tell of the release, and the tests whose text is lost."""
    cells, edited = [], set()
    for cell in _without_copies(notebook).cells:
        kind = cell.nbgrader.get("cell_type")
        cell = replace(cell, cell_type=kind) if kind in ("code", "markdown") else cell
        if cell.is_answer and not is_as_released(cell):
            cell = replace(cell, source="")
        if cell.is_test and "checksum" in cell.nbgrader and not is_as_released(cell):
            edited.add(cell.grade_id)
        # Other code may be the student's own, and then repair must not take it for given.
        if cell.grade_id or cell.cell_type != "code":
            cells.append(cell)
    return replace(notebook, cells=tuple(cells)), edited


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
