"""The list of answer files and pytest files that a released notebook carries in its metadata.

With it, a student's own check knows them without the snapshot.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from grader.assignment.python_files import PythonFiles, Versions, extend
from grader.notebook.document import Notebook
from grader.notebook.file_cells import KEY, part_of
from grader.notebook.python_file import read_source


class _FileList(msgspec.Struct):
    format: int = 1
    answers: dict[str, list[str]] = {}
    """The definitions that each file asks for. There are none if all of it is one answer."""
    tests: list[str] = []


def file_list(release: Notebook) -> dict[str, Any]:
    """The metadata for a notebook that has file cells. It names nothing that is hidden."""
    listed = _FileList()
    for cell in release.cells:
        if (part := part_of(cell)) and part.is_piece:
            listed.answers.setdefault(part.path, []).extend(() if part.is_whole else part.names)
        elif part and part.kind == "suite" and cell.source:
            listed.tests.append(part.path)
    return {KEY: msgspec.to_builtins(listed)}


def listed_tests(notebook: Notebook, folder: Path) -> dict[str, bytes]:
    """The pytest files of the list, as they are in the student's folder."""
    paths = (_read(notebook) or _FileList()).tests
    return {path: (folder / path).read_bytes() for path in paths if (folder / path).is_file()}


def with_listed_files(notebook: Notebook, files: Mapping[str, bytes]) -> Notebook:
    """The notebook, with cells for those of `files` that it lists."""
    if not (listed := _read(notebook)):
        return notebook

    def read(paths: list[str]) -> dict[str, Versions]:
        texts = {path: read_source(files[path]) for path in paths if path in files}
        return {path: Versions(text, text) for path, text in texts.items()}

    python = PythonFiles(read([*listed.answers]), read(listed.tests), listed.answers)
    texts = {grade_id: cell.source for grade_id, cell in notebook.by_grade_id().items()}
    return extend({"": notebook}, {"": texts}, python).release


def _read(notebook: Notebook) -> _FileList | None:
    try:
        return msgspec.convert(notebook.metadata[KEY], _FileList)
    except (KeyError, msgspec.ValidationError):
        return None
