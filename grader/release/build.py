"""Build a release, vet it, and only then put it in the place of the last one."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from grader.assignment.data_files import STORE, DataFiles
from grader.assignment.snapshot import (
    SNAPSHOT,
    Assignment,
    assemble,
    read_course_notebook,
    snapshot_bytes,
)
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.course.config import Course
from grader.course.lock import lock
from grader.diagnosis.known_answers import read_answers
from grader.errors import GraderError
from grader.files import drafting, replace_folder
from grader.gradebook.releases import save_solution_scores
from grader.grading.pipeline import open_pipeline
from grader.notebook.document import Notebook
from grader.record.transactions import editing
from grader.release.commit import record_release
from grader.release.leaks import leaks
from grader.release.validate import vet


def from_source(course: Course, name: str) -> Assignment:
    """The assignment as a release would make it now. The course is left as it is."""
    with tempfile.TemporaryDirectory() as folder:
        return _build(course, name, Path(folder), with_data=False)[0]


def _build(
    course: Course, name: str, folder: Path, *, with_data: bool
) -> tuple[Assignment, dict[str, Notebook]]:
    from grader.release.generator import generate, notebooks_in

    source = course.folder("source", name)
    if not [read_course_notebook(path) for path in notebooks_in(source)]:
        raise GraderError(f"{source} has no notebook.\nPut the assignment's notebooks there.")
    stages = generate(course, name, folder, with_data)
    notebooks = {path.stem: read_course_notebook(path) for path in notebooks_in(folder)}
    sources = {
        title: {grade_id: cell.source for grade_id, cell in notebook.by_grade_id().items()}
        for title, notebook in stages.tested.items()
    }
    files = DataFiles.scan(folder if with_data else source, course.ignore)
    return assemble(name, notebooks, sources, stages.solved, files), stages.tested


def release(
    course: Course,
    name: str,
    force: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
) -> list[str]:
    """Returns the faults that `force` overrode. `progress` is told of each stage."""
    destination = course.folder("release", name)
    with lock(course, name), drafting(destination) as draft:
        progress("Building the students' version")
        assignment, tested = _build(course, name, draft, with_data=True)
        progress("Running the solution, the blank notebook and the known right answers")
        try:
            known, faults = read_answers(course, assignment), []
        except GraderError as error:
            known, faults = [], [" ".join(str(error).split())]
        with open_pipeline(course, assignment, sandbox="if available") as pipeline:
            found, references = vet(pipeline, known)
        progress("Searching for solutions in what students receive")
        faults += [*found, *leaks(assignment)]
        _refuse(name, faults, force)
        progress("Keeping a snapshot")
        files = assignment.files
        if references:
            (draft / VISIBLE_FILE).write_bytes(references)
            files = files.with_files({VISIBLE_FILE: references})
        files = files.stored(course.private(name) / STORE, held=[VISIBLE_FILE])
        assignment = replace(assignment, files=files)
        snapshot = course.private(name) / f".{SNAPSHOT}"
        snapshot.write_bytes(snapshot_bytes(assignment))
        with editing(course, name, create=True) as edit:
            faults += [
                f"{grade_id} is gone, and its marks and comments would stay only in the log"
                for grade_id in record_release(edit, assignment, tested)
            ]
            _refuse(name, faults, force)
            save_solution_scores(edit.connection, name, pipeline.solution.scores)
        snapshot.replace(snapshot.with_name(SNAPSHOT))
        replace_folder(draft, destination)
        files.remove_other_copies()
    return faults


def _refuse(name: str, faults: list[str], force: bool) -> None:
    if faults and not force:
        listed = "".join(f"- {fault}\n" for fault in faults)
        raise GraderError(
            f"{name} was not released:\n{listed}Mend the source, or release it anyway with --force."
        )
