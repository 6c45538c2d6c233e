"""nbgrader's own release step, run into a folder of our choice and without the gradebook."""

import copy
import json
import logging
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbgrader.converters import BaseConverter, GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import ClearSolutions, SaveCells
from traitlets import TraitError

from grader.assignment.data_files import DataFiles
from grader.course.config import CONFIG_FILE, Course, importable
from grader.errors import GraderError
from grader.files import copy_files
from grader.notebook.document import Cell, Notebook
from grader.notebook.parse import read_notebook
from grader.notebook.pictures import shown_attachments


@dataclass
class Stages:
    """The notebooks, by name, as they were on the way to the release."""

    solved: dict[str, Notebook] = field(default_factory=dict)
    tested: dict[str, Notebook] = field(default_factory=dict)
    """Without solutions but with hidden tests, which is what the gradebook keeps."""


class Errors(logging.Handler):
    """nbgrader logs the exception that stops it, and raises another that says nothing."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.first: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.first = self.first or sys.exception()


class Generator(GenerateAssignment):  # type: ignore[misc]
    source: Path
    destination: Path
    with_data: bool

    # Not inherited: `nbgrader_plugin.patches` makes GenerateAssignment's call our release.
    start = BaseConverter.start

    def init_notebooks(self) -> None:
        # nbgrader's own would read brackets in the course's path as a pattern.
        folder = self._format_source(self.coursedir.assignment_id, ".")
        self.assignments = {folder: [f"{folder}/{path.name}" for path in notebooks_in(self.source)]}

    def init_destination(self, assignment_id: str, student_id: str) -> bool:
        return True

    def init_assignment(self, assignment_id: str, student_id: str) -> None:
        # nbgrader's own lists a folder once for each of its files.
        if self.with_data:
            files = DataFiles.scan(self.source, self.coursedir.ignore)
            copy_files(self.destination, files.sources())

    def _format_dest(self, assignment_id: str, student_id: str, escape: bool = False) -> str:
        return str(self.destination)

    def convert_single_notebook(self, notebook_filename: str) -> None:
        self.current = Path(notebook_filename)
        super().convert_single_notebook(notebook_filename)


def notebooks_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.ipynb") if not path.name.startswith("."))


def generate(course: Course, name: str, destination: Path, with_data: bool) -> Stages:
    stages, errors = Stages(), Errors()
    log = logging.Logger("release")
    log.addHandler(errors)
    config = copy.deepcopy(course.config)
    config.CourseDirectory.update(root=str(course.root), assignment_id=name)
    config.CourseDirectory.update(student_id=".", notebook_id="*")
    config.GenerateAssignment.no_database = True
    config.ClearMarkScheme.check_attachment_leakage = False  # `_clear_remnants` takes them out.
    try:
        generator = Generator(CourseDirectory(config=config), config=config, log=log)
    except TraitError as error:
        raise GraderError(f"{CONFIG_FILE} has a bad setting.\n{error}") from error
    generator.source, generator.destination = course.folder("source", name), destination
    generator.current, generator.with_data = generator.source, with_data
    generator.preprocessors = [*_with_recorders(generator.preprocessors, stages), _clear_remnants]
    try:
        with importable(course.root):
            generator.start()
    except NbGraderException as error:
        if isinstance(errors.first, OSError):
            raise errors.first from None
        cause = " ".join(str(errors.first or error).split())
        raise GraderError(
            f"nbgrader cannot release {generator.current}: {cause}\nMend it and release again."
        ) from error
    if stages.solved.keys() != stages.tested.keys() or not stages.tested:
        raise GraderError(
            "c.GenerateAssignment.preprocessors lacks ClearSolutions or SaveCells.\nPut them back."
        )
    return stages


def _clear_remnants(notebook: Any, resources: Any) -> tuple[Any, Any]:
    """nbgrader leaves in the pictures of the text that it removed, and what widgets showed."""
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        attached = cell.pop("attachments", {})
        if shown := shown_attachments(Cell(cell.cell_type, cell.source, attachments=attached)):
            cell["attachments"] = shown
    return notebook, resources


def _with_recorders(steps: list[Any], stages: Stages) -> list[Any]:
    def recorder(into: dict[str, Notebook]) -> Any:
        def record(notebook: Any, resources: Any) -> tuple[Any, Any]:
            into[resources["nbgrader"]["notebook"]] = read_notebook(json.dumps(notebook).encode())
            return notebook, resources

        return record

    def is_kind(step: Any, kind: type) -> bool:
        if isinstance(step, str):
            return step.endswith(f".{kind.__name__}")
        return isinstance(step, type) and issubclass(step, kind)

    changed = []
    for step in steps:
        if is_kind(step, ClearSolutions):
            changed.append(recorder(stages.solved))
        changed.append(recorder(stages.tested) if is_kind(step, SaveCells) else step)
    return changed
