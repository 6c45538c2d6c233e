"""Find solutions and hidden tests in what students would receive."""

import html
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from grader.assignment.snapshot import Assignment
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.notebook.document import Cell
from grader.notebook.pictures import is_named_in, is_picture

# nbgrader removes the regions that are marked rightly, so any marker left is a mistyped one.
MARKER = re.compile(
    r"(#|<!--|===)[\s#=]*(BEGIN|START|END)[\s_-]*(SOLUTION|HIDDEN|MARK\w*[\s_-]*SCHEME)"
    r"|# %% (right|wrong) \S+:",
    re.IGNORECASE,
)
TAG = re.compile(r"</?(span|div|pre|code)\b[^>]*>")
LAYOUT = re.compile(r"\\[nrt]|[\s\\\"']")
NO_SECRET = ("import ", "from ", "#", "<!--", "===", "def _(", "@check")
SHORTEST_SECRET = 30
ENOUGH = 0.8


def leaks(assignment: Assignment) -> Iterator[str]:
    places = dict(_places(assignment))
    squeezed = {place: _squeeze(text) for place, text in places.items()}
    for place, text in places.items():
        if found := MARKER.search(text):
            yield f"{place} has the marker {found[0]!r}, so students would see what it marks"
    for name, notebook in assignment.release.items():
        solved = assignment.solution[name].by_grade_id()
        for grade_id, cell in notebook.by_grade_id().items():
            whole = solved[grade_id].source if cell.is_answer else assignment.text(name, cell)
            what = "solution" if cell.is_answer else "hidden part"
            if cell.cell_type == "markdown":
                for path in _pictures_only_in(replace(cell, source=whole), assignment):
                    yield f"{path} is a picture of the {what} of {grade_id}: paste it into the cell"
            public = _squeeze(cell.source)
            lines = [line for line in whole.splitlines() if not line.strip().startswith(NO_SECRET)]
            secret = {line for line in map(_squeeze, lines) if line not in public}
            if (size := sum(map(len, secret))) < SHORTEST_SECRET:
                continue
            for place, text in squeezed.items():
                if sum(len(line) for line in secret if line in text) >= ENOUGH * size:
                    yield f"{place} shows the {what} of {grade_id}"
        for number, cell in enumerate(notebook.cells, 1):
            if cell.outputs and (cell.is_answer or cell.is_test):
                yield f"cell {number} of {name}.ipynb keeps the outputs of the solution"


def _pictures_only_in(cell: Cell, assignment: Assignment) -> Iterator[str]:
    """The picture files that the cell links to, and that no released cell does."""
    released = [each for notebook in assignment.release.values() for each in notebook.cells]
    for path in filter(is_picture, assignment.files):
        is_shown = any(is_named_in(start + path, cell) for start in ("(", "./", '="', "='"))
        name = path.rpartition("/")[2]
        if is_shown and not any(is_named_in(name, each) for each in released):
            yield path


def _squeeze(text: str) -> str:
    """The same for code that has been indented, quoted in JSON or exported to HTML."""
    return LAYOUT.sub("", html.unescape(TAG.sub("", text)))


def _places(assignment: Assignment) -> Iterator[tuple[str, str]]:
    for name, notebook in assignment.release.items():
        yield f"the metadata of {name}.ipynb", json.dumps(notebook.metadata)
        for number, cell in enumerate(notebook.cells, 1):
            extras = json.dumps([cell.outputs, cell.metadata], ensure_ascii=False)
            yield f"cell {number} of {name}.ipynb", f"{cell.source}\n{extras}"
    yield from _texts({k: data for k, data in assignment.files.items() if k != VISIBLE_FILE})


def _texts(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    for name, data in files.items():
        yield name, data.decode(errors="ignore")
        if name.lower().endswith(".zip"):
            with suppress(zipfile.BadZipFile, RuntimeError), zipfile.ZipFile(io.BytesIO(data)) as z:
                for member in z.namelist():
                    if member.endswith((".py", ".ipynb", ".html", ".md", ".txt")):
                        yield f"{member} in {name}", z.read(member).decode(errors="ignore")
