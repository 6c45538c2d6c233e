"""Find solutions and hidden tests in what students would receive."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from grader.assignment.snapshot import Assignment
from grader.checks.visible_references import FILE as VISIBLE_FILE
from grader.notebook.document import Cell
from grader.notebook.file_cells import part_of, without_file_cells
from grader.notebook.pictures import is_named_in, is_picture
from grader.release.text_search import lines_in, squeeze, texts

# nbgrader removes the regions that are marked rightly, so any marker left is a mistyped one.
MARKER = re.compile(
    r"(#|<!--|===)[\s#=]*(BEGIN|START|END)[\s_-]*(SOLUTION|HIDDEN|MARK\w*[\s_-]*SCHEME)"
    r"|# %% (right|wrong) \S+:",
    re.IGNORECASE,
)
NO_SECRET = ("import ", "from ", "#", "<!--", "===", "def _(", "@check")
SHORTEST_SECRET = 30
ENOUGH = 0.8


def leaks(assignment: Assignment) -> Iterator[str]:
    secrets = dict(_secrets(assignment))
    lines = {line for secret in secrets.values() for line in secret}
    alphabet = set("".join(lines))
    for place, pieces in _places(assignment):
        marker, shown = None, set[str]()
        for text in pieces:
            if not marker and ("#" in text or "<!--" in text or "===" in text):
                marker = MARKER.search(text)
            shown |= lines_in(text, lines, alphabet) if lines else set()
        if marker:
            yield f"{place} has the marker {marker[0]!r}, so students would see what it marks"
        for (_, what), secret in secrets.items() if shown else ():
            if sum(map(len, secret & shown)) >= ENOUGH * sum(map(len, secret)):
                yield f"{place} shows the {what}"
    for _, what, whole, _ in _wholes(assignment):
        for path in _pictures_only_in(whole, assignment) if whole.cell_type == "markdown" else ():
            yield f"{path} is a picture of the {what}: paste it into the cell"
    for name, notebook in assignment.release.items():
        for number, cell in enumerate(notebook.cells, 1):
            if cell.outputs and (cell.is_answer or cell.is_test):
                yield f"cell {number} of {name}.ipynb keeps the outputs of the solution"


def _wholes(assignment: Assignment) -> Iterator[tuple[str, str, Cell, str]]:
    """Each cell with its secret in: the notebook, what the secret is, the cell, its public text."""
    for name, notebook in assignment.release.items():
        solved = assignment.solution[name].by_grade_id()
        for grade_id, cell in notebook.by_grade_id().items():
            if cell.is_test and part_of(cell):
                continue  # It quotes public fixtures. The cell of its file has what is secret.
            whole = solved[grade_id].source if cell.is_answer else assignment.text(name, cell)
            what = "solution" if cell.is_answer else "hidden part"
            yield name, f"{what} of {grade_id}", replace(cell, source=whole), cell.source


def _secrets(assignment: Assignment) -> Iterator[tuple[tuple[str, str], set[str]]]:
    cells = (cell for notebook in assignment.release.values() for cell in notebook.cells)
    visible = "".join(squeeze(cell.source) for cell in cells if cell.is_test)
    for name, what, whole, released in _wholes(assignment):
        # A line that a visible test has too is a way of testing, and gives nothing away.
        public = squeeze(released) + (visible if whole.is_test else "")
        lines = whole.source.splitlines()
        squeezed = (squeeze(line) for line in lines if not line.strip().startswith(NO_SECRET))
        secret = {line for line in squeezed if line not in public}
        if sum(map(len, secret)) >= SHORTEST_SECRET:
            yield (name, what), secret


def _pictures_only_in(cell: Cell, assignment: Assignment) -> Iterator[str]:
    """The picture files that the cell links to, and that no released cell does."""
    released = [each for notebook in assignment.release.values() for each in notebook.cells]
    for path in filter(is_picture, assignment.files):
        is_shown = any(is_named_in(start + path, cell) for start in ("(", "./", '="', "='"))
        name = path.rpartition("/")[2]
        if is_shown and not any(is_named_in(name, each) for each in released):
            yield path


def _places(assignment: Assignment) -> Iterator[tuple[str, Iterable[str]]]:
    for name, notebook in assignment.release.items():
        yield f"the metadata of {name}.ipynb", [json.dumps(notebook.metadata)]
        for number, cell in enumerate(without_file_cells(notebook).cells, 1):
            extras = json.dumps([cell.outputs, cell.metadata], ensure_ascii=False)
            yield f"cell {number} of {name}.ipynb", [f"{cell.source}\n{extras}"]
    yield from texts(assignment.files, (n for n in assignment.files if n != VISIBLE_FILE))
