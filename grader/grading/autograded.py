"""A student's folder under `autograded/`, in the form that the Formgrader reads."""

import mimetypes
from collections.abc import Mapping
from pathlib import Path

import msgspec

from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.files import drafting, write_files
from grader.notebook.document import Notebook
from grader.notebook.sanitize import make_safe

LONGEST_NAME = 60
"""Characters, of up to four bytes, that leave room for a suffix."""
RUNS_IN_A_BROWSER = ("html", "xml", "javascript", "xsl", "multipart", "message")


def draft_autograded(
    course: Course,
    assignment: Assignment,
    student: str,
    notebooks: Mapping[str, Notebook],
    own: Mapping[str, bytes],
) -> Path:
    """Write the folder beside its place. Files that the run made are left out: nbgrader hands
    side files to the student, and those could hold hidden inputs."""
    files = {**assignment.files, **{_inert(name): data for name, data in own.items()}}
    for name, notebook in notebooks.items():
        cells = assignment.release[name].cells
        trusted = {assignment.text(name, cell) for cell in cells if cell.cell_type != "code"}
        data = msgspec.json.encode(make_safe(notebook, trusted).as_json())
        files[f"{name}.ipynb"] = msgspec.json.format(data, indent=1) + b"\n"
    default = 664 if course.is_group_shared else 444
    mode = course.option("permissions", default, "Autograde", "BaseConverter")
    with drafting(course.folder("autograded", assignment.name, student)) as draft:
        for name in write_files(draft, files):
            (draft / name).chmod(int(str(mode), 8))
    return draft


def _inert(name: str) -> str:
    """The Formgrader serves side files from its own origin, and takes any .ipynb for graded."""
    kind = mimetypes.guess_type(f"/{name}")[0] or ""
    is_office = "officedocument" in kind
    is_active = not is_office and any(word in kind for word in RUNS_IN_A_BROWSER)
    if not is_active and not name.lower().endswith(".ipynb"):
        return name
    folder, slash, file = name.rpartition("/")
    return f"{folder}{slash}{file[-LONGEST_NAME:]}.txt"
