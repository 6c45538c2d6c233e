"""Build a release, vet it, and only then put it in the place of the last one."""

import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grader.assignment.data_files import STORE, DataFiles
from grader.assignment.file_list import file_list
from grader.assignment.python_files import extend
from grader.assignment.snapshot import (
    SNAPSHOT,
    Assignment,
    assemble,
    read_course_notebook,
    snapshot_bytes,
)
from grader.checks.cases.pools import Pools
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.course.config import Course
from grader.course.lock import lock
from grader.course.term_file import read_term
from grader.diagnosis.known_answers import KnownAnswer, read_answers
from grader.errors import GraderError
from grader.files import copy_files, drafting, replace_folder
from grader.gradebook.releases import save_solution_scores
from grader.grading.bench import open_bench
from grader.grading.pipeline import open_pipeline
from grader.notebook.document import Notebook
from grader.record.transactions import editing
from grader.release import accepted
from grader.release.commit import record_release
from grader.release.cover_notebook import write_cover
from grader.release.leaks import leaks
from grader.release.python_regions import add_metadata, handed_out, read_python_files, write_changes
from grader.release.seeds import seed_for
from grader.release.stability import Stability, stable_cases
from grader.release.validate import vet
from grader.term.pending_changes import take_up


def from_source(course: Course, name: str) -> Assignment:
    """The assignment as a release would make it now. The course is left as it is."""
    with tempfile.TemporaryDirectory() as folder:
        assignment = _build(course, name, Path(folder), with_data=False)[0]
        return _with_cases(course, assignment, is_trial=True)[0]


def _build(
    course: Course, name: str, folder: Path, *, with_data: bool
) -> tuple[Assignment, dict[str, Notebook]]:
    from grader.release.generator import Stages, generate, notebooks_in

    source = course.folder("source", name)
    if "+" in name:
        raise GraderError(
            f"nbgrader allows no + in an assignment's name.\nRename the folder {source}."
        )
    given = DataFiles.scan(source, course.ignore)
    python = read_python_files(course, given)
    if [read_course_notebook(path) for path in notebooks_in(source)]:
        stages = generate(course, name, folder, with_data)
    elif python.suites:
        copy_files(folder, given.sources() if with_data else {})
        write_cover(folder / f"{name}.ipynb", python)
        cover = read_course_notebook(folder / f"{name}.ipynb")
        stages = Stages({name: cover}, {name: cover})
    else:
        raise GraderError(
            f"{source} has no notebook, and no pytest file with points.\nPut one of them there."
        )
    notebooks = {path.stem: read_course_notebook(path) for path in notebooks_in(folder)}
    sources = {
        title: {grade_id: cell.source for grade_id, cell in notebook.by_grade_id().items()}
        for title, notebook in stages.tested.items()
    }
    files = DataFiles.scan(folder, course.ignore) if with_data else given
    solved, tested = stages.solved, stages.tested
    if python.answers or python.suites:
        more = extend(notebooks, sources, python)
        notebooks[more.name] = more.release
        add_metadata(folder / f"{more.name}.ipynb", file_list(more.release))
        sources[more.name] |= more.whole
        solved[more.name] = more.added_to(solved[more.name], with_answers=True)
        tested[more.name] = more.added_to(tested[more.name], with_answers=False)
        changes = handed_out(python, files)
        if with_data:
            write_changes(folder, changes)
        sizes = {path: size for path, size in files.sizes.items() if path not in changes}
        written = {path: data for path, data in changes.items() if data is not None}
        files = DataFiles(written, files.folder, sizes)
    return assemble(name, notebooks, sources, solved, files), tested


def _with_cases(
    course: Course, assignment: Assignment, *, is_trial: bool
) -> tuple[Assignment, Stability]:
    """The assignment with its seed, and without the cases on which right answers may differ."""
    if not assignment.has_cases:
        return assignment, Stability(assignment.pools)
    seed = seed_for(course, assignment.name, is_trial=is_trial)
    assignment, known = replace(assignment, pools=Pools(seed)), list[KnownAnswer]()
    with suppress(GraderError):  # Whoever uses the known answers next reports this.
        known = read_answers(course, assignment)
    with open_bench(course, assignment, sandbox="if available") as bench:
        stability = stable_cases(bench, known)
    return replace(assignment, pools=stability.pools), stability


def release(
    course: Course,
    name: str,
    force: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
    accept: Collection[str] = (),
) -> list[str]:
    """Returns warnings, and the faults that `force` overrode. `progress` is told of each stage.

    `accept` has the codes of findings that are not to count, now and in later releases.
    """
    destination = course.folder("release", name)
    read_term(course)  # A bad setting is better found before the work than after it.
    with lock(course, name), drafting(destination) as draft:
        progress("Building the students' version")
        assignment, tested = _build(course, name, draft, with_data=True)
        progress("Running the solution, the blank notebook and the known right answers")
        assignment, stability = _with_cases(course, assignment, is_trial=False)
        try:
            known, faults = read_answers(course, assignment), []
        except GraderError as error:
            known, faults = [], [" ".join(str(error).split())]
        with open_pipeline(course, assignment, sandbox="if available") as pipeline:
            found, references = vet(pipeline, known)
        progress("Searching for solutions in what students receive")
        faults += [*stability.faults, *found, *leaks(assignment)]
        accepted.accept(course, name, faults, accept)
        faults = accepted.unaccepted(course, name, faults)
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
            _refuse(name, faults, force, can_accept=False)
            save_solution_scores(edit.connection, name, pipeline.solution.scores)
        snapshot.replace(snapshot.with_name(SNAPSHOT))
        replace_folder(draft, destination)
        files.remove_other_copies()
    take_up(course, name)
    source = course.folder("source", name)
    nested = (path.relative_to(source) for path in sorted(source.glob("*/**/*.ipynb")))
    return (
        faults
        + stability.notes
        + [
            f"{path.as_posix()} is left out, as nbgrader takes no notebook from a sub-folder"
            for path in nested
            if not any(part.startswith(".") for part in path.parts)
        ]
    )


def _refuse(name: str, faults: list[str], force: bool, *, can_accept: bool = True) -> None:
    if faults and not force:
        codes = (f"[{accepted.code_of(fault)}] " * can_accept for fault in faults)
        listed = "".join(f"- {code}{fault}\n" for code, fault in zip(codes, faults, strict=True))
        accept = " accept a finding with --accept CODE," * can_accept
        raise GraderError(
            f"{name} was not released:\n{listed}"
            f"Mend the source,{accept} or release it anyway with --force."
        )
