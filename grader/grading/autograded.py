"""A student's folder under `autograded/`, in the form that the Formgrader reads."""

import mimetypes
import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from grader.assignment.data_files import STORE, DataFiles
from grader.assignment.snapshot import Assignment
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.course.config import Course
from grader.files import drafting, write_files
from grader.notebook.document import Notebook
from grader.notebook.sanitize import make_safe

MOST_COPIED_BYTES, MOST_COPIED_FILES = 1_000_000, 20
"""Course files beyond this are not copied for each student, but linked to."""
LONGEST_NAME = 60
"""Characters, of up to four bytes, that leave room for a suffix."""
RUNS_IN_A_BROWSER = ("html", "xml", "javascript", "xsl", "multipart", "message")


def draft_autograded(
    course: Course,
    assignment: Assignment,
    student: str,
    notebooks: Mapping[str, Notebook],
    own: Mapping[str, bytes],
    given: DataFiles,
) -> Path:
    """Write the folder beside its place. Files that the run made are left out: nbgrader hands
    side files to the student, and those could hold hidden inputs."""
    files = {_inert(name): data for name, data in own.items()}
    for name, notebook in notebooks.items():
        cells = assignment.release[name].cells
        trusted = {assignment.text(name, cell) for cell in cells if cell.cell_type != "code"}
        data = msgspec.json.encode(make_safe(notebook, trusted).as_json())
        files[f"{name}.ipynb"] = msgspec.json.format(data, indent=1) + b"\n"
    files = {**(given.held if _is_linked(given) else given), **files}
    default = 664 if course.is_group_shared else 444
    mode = course.option("permissions", default, "Autograde", "BaseConverter")
    with drafting(course.folder("autograded", assignment.name, student)) as draft:
        for name in write_files(draft, files):
            (draft / name).chmod(int(str(mode), 8))
        if _is_linked(given):
            _link(draft, given.folder)
    return draft


def shared_files(course: Course, assignment: Assignment) -> DataFiles:
    """The course's files for `draft_autograded`. Those to be linked to are given a safe place."""
    files = assignment.files
    if _is_linked(files):
        files = files.stored(course.private(assignment.name) / STORE, held=[VISIBLE_FILE])
        files.remove_other_copies()
    return files


def _is_linked(files: DataFiles) -> bool:
    return files.size > MOST_COPIED_BYTES or len(files) > MOST_COPIED_FILES


def _link(folder: Path, store: Path) -> None:
    """Link to all in `store` that `folder` lacks, with one link for a whole folder."""
    for original in store.iterdir():
        path = folder / original.name
        if not path.exists():
            path.symlink_to(os.path.relpath(original.resolve(), folder.resolve()))
        elif path.is_dir() and original.is_dir():
            _link(path, original)


def _inert(name: str) -> str:
    """The Formgrader serves side files from its own origin, and takes any .ipynb for graded."""
    kind = mimetypes.guess_type(f"/{name}")[0] or ""
    is_office = "officedocument" in kind
    is_active = not is_office and any(word in kind for word in RUNS_IN_A_BROWSER)
    if not is_active and not name.lower().endswith(".ipynb"):
        return name
    folder, slash, file = name.rpartition("/")
    return f"{folder}{slash}{file[-LONGEST_NAME:]}.txt"
