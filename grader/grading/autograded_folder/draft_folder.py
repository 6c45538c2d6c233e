"""A student's folder under `autograded/`, in the form that the Formgrader reads."""

import mimetypes
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from grader.assignment.data_files import STORE, DataFiles
from grader.assignment.snapshot import Assignment
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.course.config import Course
from grader.files import drafting, write_files, write_whole
from grader.grading.staff_notebook import LACKS_OUTPUTS, verdicts_output
from grader.notebook.document import Notebook
from grader.notebook.sanitize import make_safe
from grader.record.result import Result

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
    files = {**(given.held if _is_linked(given) else given), **files}
    with drafting(course.folder("autograded", assignment.name, student)) as draft:
        for name in write_files(draft, files):
            (draft / name).chmod(_mode(course))
        write_notebooks(course, assignment, draft, notebooks)
        if _is_linked(given):
            _link(draft, given.folder)
    return draft


def write_notebooks(
    course: Course, assignment: Assignment, folder: Path, notebooks: Mapping[str, Notebook]
) -> None:
    for name, notebook in notebooks.items():
        cells = assignment.release[name].cells
        trusted = {assignment.text(name, cell) for cell in cells if cell.cell_type != "code"}
        data = make_safe(notebook, trusted).as_json()
        if notebook.metadata.get(LACKS_OUTPUTS):
            data["metadata"] = {**data["metadata"], LACKS_OUTPUTS: True}
        _write(course, folder / f"{name}.ipynb", data)


def lacks_outputs(course: Course, assignment: Assignment, student: str) -> bool:
    folder = course.folder("autograded", assignment.name, student)
    for name in assignment.release:
        with suppress(OSError, msgspec.DecodeError):
            data = (folder / f"{name}.ipynb").read_bytes()
            if msgspec.json.decode(data, type=_Metadata).metadata.get(LACKS_OUTPUTS):
                return True
    return False


class _Metadata(msgspec.Struct):
    metadata: dict[str, Any]


def reword_autograded(course: Course, assignment: Assignment, result: Result) -> None:
    """Bring the words and the points in a student's notebooks up to date, and keep the outputs."""
    folder = course.folder("autograded", assignment.name, result.student)
    verdicts = {score.key: score.verdicts for score in result.scores if score.grounds}
    for name, release in assignment.release.items():
        if not (path := folder / f"{name}.ipynb").exists():
            continue
        data, given = msgspec.json.decode(path.read_bytes()), release.by_grade_id()
        for cell in data["cells"]:
            original = given.get(cell["metadata"].get("nbgrader", {}).get("grade_id"))
            if original is None:
                continue
            cell["metadata"]["nbgrader"] |= {
                key: value for key, value in original.nbgrader.items() if key == "points"
            }
            if original.is_locked and not original.attachments:
                cell["source"] = assignment.text(name, original)
            shown = "".join(cell["outputs"][-1].get("text", "")) if cell.get("outputs") else ""
            if (name, original.grade_id) in verdicts and shown.startswith(("✓", "✗")):
                cell["outputs"][-1] = verdicts_output(verdicts[name, original.grade_id])
        _write(course, path, data)
    if VISIBLE_FILE in assignment.files:
        write_whole(folder / VISIBLE_FILE, assignment.files[VISIBLE_FILE])
        (folder / VISIBLE_FILE).chmod(_mode(course))


def _write(course: Course, path: Path, notebook: object) -> None:
    if path.is_dir():  # A student's folder of this name.
        shutil.rmtree(path)
    write_whole(path, msgspec.json.format(msgspec.json.encode(notebook), indent=1) + b"\n")
    path.chmod(_mode(course))


def _mode(course: Course) -> int:
    default = 664 if course.is_group_shared else 444
    return int(str(course.option("permissions", default, "Autograde", "BaseConverter")), 8)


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
