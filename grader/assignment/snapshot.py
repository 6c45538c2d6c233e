"""An assignment as it was released: by us, with a snapshot, or by stock nbgrader, without."""

import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from grader.assignment import file_format
from grader.assignment.data_files import STORE, DataFiles
from grader.assignment.graded_cells import GradedCell, Key, graded_cells
from grader.assignment.public_tests import has_cases, keeps_all, public_tests
from grader.checks.cases.pools import Pools
from grader.course.config import Course
from grader.errors import GraderError
from grader.file_tree import digest
from grader.gradebook import database, releases
from grader.gradebook.outline import Outline, read_outline
from grader.notebook.document import Cell, Notebook
from grader.notebook.file_cells import part_of
from grader.notebook.names import CodeFacts, code_facts
from grader.notebook.parse import Unreadable, read_notebook
from grader.repair.repaired_submission import RepairedSubmission

SNAPSHOT = "snapshot"
SECRET_REGIONS = (
    ("ClearHiddenTests", "test", "HIDDEN TESTS"),
    ("ClearMarkScheme", "mark_scheme", "MARK SCHEME"),
)


@dataclass(frozen=True)
class Assignment:
    name: str
    release: dict[str, Notebook]
    tests: dict[str, dict[str, str]]
    """The whole text of the locked cells, hidden tests included, by notebook and grade id."""
    solution: dict[str, Notebook]
    """The release with the answers in. Without a snapshot, they come from `source/` if at all."""
    files: DataFiles
    pools: Pools = field(default_factory=Pools)
    """The seed of its generated cases and those that were dropped, if it has any."""

    @cached_property
    def digest(self) -> str:
        """Covers what can change a score. Prose does not, and nor do the ids of cells."""
        cells = [
            (name, cell.grade_id, cell.points, cell.is_answer, cell.source)
            for notebooks in (self.release, self.solution if self.has_checks else {})
            for name, notebook in notebooks.items()
            for cell in notebook.cells
            if cell.grade_id or cell.cell_type == "code"
        ]
        # The files take the place of the empty map, so that they need not be in memory.
        data = msgspec.msgpack.encode((cells, self.tests, {}), order="sorted")
        drawn = [msgspec.msgpack.encode(self.pools, order="sorted")] if self.pools.seed else []
        return digest([[*drawn, data[:-1]], self.files.packed()])

    @cached_property
    def graded_cells(self) -> tuple[GradedCell, ...]:
        return tuple(graded_cells(self.release, self.tests))

    @cached_property
    def points(self) -> dict[Key, float]:
        return {cell.key: cell.points for cell in self.graded_cells}

    @cached_property
    def has_checks(self) -> bool:
        """Whether the instructor's cells import this package, and not a file of the same name."""
        if not self.files.keys().isdisjoint({"grader.py", "grader/__init__.py"}):
            return False
        if any(c.is_test and part_of(c) for each in self.release.values() for c in each.cells):
            return True  # Each test of a pytest file runs as a check.
        sources = [text for name in self.release for text in self.instructors_code(name)]
        imports = (code_facts([text]).imports for text in sources if "grader" in text)
        return any(name.partition(".")[0] == "grader" for names in imports for name in names)

    @cached_property
    def has_cases(self) -> bool:
        sources = (text for texts in self.tests.values() for text in texts.values())
        return self.has_checks and any(map(has_cases, sources))

    @cached_property
    def public(self) -> "Assignment":
        """The same with no scoring input in its tests, and with examples for its cases."""
        tests = {name: public_tests(each, self.tests[name]) for name, each in self.release.items()}
        return replace(self, tests=tests, pools=self.pools.public())

    @cached_property
    def has_secret_tests(self) -> bool:
        return not all(
            keeps_all(text, self.public.tests[name][grade_id])
            for name, texts in self.tests.items()
            for grade_id, text in texts.items()
        )

    @cached_property
    def answers(self) -> CodeFacts:
        notebooks = [*self.release.values(), *self.solution.values()]
        cells = [cell for notebook in notebooks for cell in notebook.cells if cell.is_answer]
        found = code_facts(cell.source for cell in cells if cell.cell_type == "code")
        # What an ordinary cell defines is the student's to change as well.
        ordinary = (c for n in self.release.values() for c in n.cells if not c.grade_id)
        found.defined |= code_facts(c.source for c in ordinary if c.cell_type == "code").defined
        return found if self.solution else replace(found, is_partial=True, may_write=True)

    def text(self, notebook: str, cell: Cell) -> str:
        """What is run for a cell."""
        return self.tests[notebook][cell.grade_id] if cell.is_locked else cell.source

    def instructors_code(self, notebook: str) -> list[str]:
        cells = self.release[notebook].cells
        return [self.text(notebook, c) for c in cells if c.cell_type == "code" and not c.is_answer]

    def answered(self, answers: Mapping[str, str], solved: bool = True) -> RepairedSubmission:
        """The solution, or else the blank release, with other text in some cells."""
        notebooks = self.solution if solved else self.release
        return RepairedSubmission(
            {name: with_sources(each, answers) for name, each in notebooks.items()}
        )


def with_sources(notebook: Notebook, sources: Mapping[str, str]) -> Notebook:
    cells = (
        replace(cell, source=sources.get(cell.grade_id, cell.source)) for cell in notebook.cells
    )
    return replace(notebook, cells=tuple(cells))


def assemble(
    name: str,
    release: dict[str, Notebook],
    sources: Mapping[str, Mapping[str, str]],
    solved: Mapping[str, Notebook],
    files: Mapping[str, bytes],
) -> Assignment:
    tests, solution = {}, {}
    for title, notebook in release.items():
        if notebook.language != "python":
            raise GraderError(
                f"{title}.ipynb is written in {notebook.language}, and grader runs only Python.\n"
                "Use stock nbgrader for this assignment."
            )
        cells = notebook.by_grade_id()
        tests[title] = {key: sources[title][key] for key in cells if cells[key].is_locked}
        models = solved[title].by_grade_id() if title in solved else {}
        answers = {key: cell.source for key, cell in models.items() if cell.is_answer}
        if title in solved and answers.keys() == {key for key in cells if cells[key].is_answer}:
            solution[title] = with_sources(notebook, answers)
    given = files if isinstance(files, DataFiles) else DataFiles(files)
    return Assignment(
        name,
        release,
        tests,
        solution if len(solution) == len(release) else {},
        given,
    )


def released(course: Course, name: str) -> Assignment:
    with database.connect(course) as connection:
        return released_in(course, connection, name)


def last_snapshot(course: Course, name: str) -> Assignment | None:
    return read_snapshot(course.root / ".grader" / name / SNAPSHOT)


@dataclass(frozen=True)
class Snapshot:
    """Format 1 was the assignment alone, with the content of all its files."""

    assignment: Assignment
    digest: str
    """Kept, since working it out would read all the files."""


def snapshot_bytes(assignment: Assignment) -> bytes:
    """Its files must be `stored`."""

    def listing(files: DataFiles) -> object:
        return files.held, files.folder.name, files.sizes

    return file_format.dumps(Snapshot(assignment, assignment.digest), listing)


def read_snapshot(path: Path) -> Assignment | None:
    def files(kind: type, listing: Any) -> DataFiles:
        if isinstance(listing, dict):
            return DataFiles(listing)
        held, folder, sizes = listing
        return DataFiles(held, path.parent / STORE / folder, sizes)

    if snapshot := file_format.load(path, Snapshot, files):
        vars(snapshot.assignment)["digest"] = snapshot.digest
        return snapshot.assignment
    return file_format.load(path, Assignment, files)


def released_names(course: Course, within: database.Connection | None = None) -> list[str]:
    """By due date. One that was given up before anybody handed it in is not among them."""
    try:
        with nullcontext(within) if within else database.connect(course) as connection:
            known = releases.assignment_names(connection)
    except database.NoGradebook:
        known = {}
    # A gradebook that was restored from an old copy may lack an assignment altogether.
    snapshots = sorted(path.parent.name for path in course.root.glob(f".grader/*/{SNAPSHOT}"))
    names = dict.fromkeys([*known, *snapshots])
    return [name for name in names if known.get(name) or course.folder("release", name).is_dir()]


def released_in(course: Course, connection: database.Connection, name: str) -> Assignment:
    outline, snapshot = read_outline(connection, name), last_snapshot(course, name)
    if snapshot and _agrees(snapshot, outline):
        return snapshot
    if releases.snapshot_digest(connection, name) not in (
        None,
        snapshot.digest if snapshot else "",
    ):
        raise GraderError(
            f"the gradebook and .grader/ hold different releases of {name}: a release was "
            f"interrupted, or one of them is lost or an older copy.\nRun `grader release {name}`."
        )
    assignment = _from_gradebook(course, name, outline)
    if assignment.has_checks:
        raise GraderError(
            f"{name} has checks, and the gradebook's version of it has no snapshot in .grader/.\n"
            f"Run `grader release {name}`."
        )
    return assignment


def _agrees(snapshot: Assignment, outline: Outline) -> bool:
    """False once stock nbgrader has released the assignment again with changes."""
    same_texts = all(
        texts.items() <= outline.sources.get(name, {}).items()
        for name, texts in snapshot.tests.items()
    )
    return same_texts and outline.points == snapshot.points


def _from_gradebook(course: Course, name: str, outline: Outline) -> Assignment:
    if not outline.notebooks:
        raise releases.NotReleased(name)
    source, handed_out = course.folder("source", name), course.folder("release", name)
    release, solved, points = {}, {}, outline.points
    for title, sources in outline.sources.items():
        paths = [folder / f"{title}.ipynb" for folder in (handed_out, source)]
        found = {path: read_course_notebook(path) for path in paths if path.is_file()}
        path = next((p for p in found if found[p].by_grade_id().keys() == sources.keys()), None)
        if path is None:
            raise GraderError(
                f"the gradebook's cells of {title}.ipynb are neither those of {handed_out} "
                f"nor those of {source}.\nRun `grader release {name}`."
            )
        notebook = found[path]
        if path.parent == source:
            public = {key: _without_secrets(course, text) for key, text in sources.items()}
            notebook = with_sources(notebook, public)
        for cell in notebook.cells:
            if (title, cell.grade_id) in points:
                cell.nbgrader["points"] = points[title, cell.grade_id]
        release[title] = notebook
        if paths[1] in found:
            solved[title] = found[paths[1]]
    files = DataFiles.scan(source if source.is_dir() else handed_out, course.ignore)
    return assemble(name, release, outline.sources, solved, files)


def _without_secrets(course: Course, text: str) -> str:
    """Remove hidden tests and mark schemes, by the delimiters that the course has set."""
    for step, option, default in SECRET_REGIONS:
        begin, end = (
            re.escape(
                course.option(f"{edge}_{option}_delimeter", f"{edge.upper()} {default}", step)
            )
            for edge in ("begin", "end")
        )
        text = re.sub(rf"(?m)^.*{begin}(?s:.*?){end}.*\n?", "", text)
    return text.rstrip("\n")


def read_course_notebook(path: Path) -> Notebook:
    try:
        return read_notebook(path.read_bytes())
    except Unreadable as error:
        raise GraderError(f"{path} cannot be read.\n{error.reason}") from error
