"""Cells that stand for parts of Python files, so that a file is graded as a notebook is.

They exist only in the assignment as grading sees it. The notebook that is handed out has none.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from grader.notebook.document import Cell, Notebook

KEY = "grader"
"""Where a cell's metadata says what it stands for. It is removed from work that is handed in."""
Kind = Literal["module", "script", "suite", "test", "heading", "program"]
WHOLE = -1
_PROGRAM = re.compile(r"^#[ \t]*program:[ \t]*([\w-]+)[ \t]*$", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class FilePart:
    kind: Kind
    """A piece of a module or of a script, a whole pytest file, one test, or a heading for them.

    A program is a notebook's own answer cell that is run as a script would be.
    """
    path: str = ""
    names: tuple[str, ...] = ()
    """What an answer must define. For a test, its classes and its name."""
    order: tuple[int, int] = (0, 0)
    """The file's turn to be imported, and the piece's place in the file."""

    @property
    def is_piece(self) -> bool:
        """Whether the student's file is made of it."""
        return self.kind in ("module", "script")

    @property
    def is_whole(self) -> bool:
        """Whether the whole file is one answer."""
        return self.order[1] == WHOLE


def program_name(source: str) -> str:
    """From the last line that reads `# program: name`."""
    return str(["", *_PROGRAM.findall(source)][-1])


def part_of(cell: Cell) -> FilePart | None:
    if not (found := notes_of(cell).get("part")):
        return None
    return FilePart(found["kind"], found["path"], tuple(found["names"]), (*found["order"],))


def notes_of(cell: Cell) -> dict[str, Any]:
    notes = cell.metadata.get(KEY)
    return notes if isinstance(notes, dict) else {}


def noted(cell: Cell, **notes: object) -> Cell:
    return replace(cell, metadata={**cell.metadata, KEY: {**notes_of(cell), **notes}})


def standing_for(part: FilePart, cell: Cell) -> Cell:
    return noted(cell, part=asdict(part))


def without_notes(notebook: Notebook) -> Notebook:
    def plain(cell: Cell) -> Cell:
        return replace(cell, metadata={k: v for k, v in cell.metadata.items() if k != KEY})

    cells = (plain(cell) if KEY in cell.metadata else cell for cell in notebook.cells)
    return replace(notebook, cells=tuple(cells))


def has_file_cells(notebook: Notebook) -> bool:
    return any("part" in notes_of(cell) for cell in notebook.cells)


def without_file_cells(notebook: Notebook) -> Notebook:
    """The notebook as students have it."""
    cells = tuple(cell for cell in notebook.cells if not part_of(cell))
    return without_notes(replace(notebook, cells=cells))


def with_file_cells(
    notebook: Notebook, layout: Notebook, pieces: Mapping[str, Sequence[Cell]] = {}
) -> Notebook:
    """Put the file cells of `layout` into a notebook that has the same grade ids.

    `pieces` has, by path, the cells to use for a file in place of those of `layout`.
    """
    answers = {cell.grade_id: cell for cells in pieces.values() for cell in cells if cell.grade_id}
    rest = {path: [cell for cell in cells if not cell.grade_id] for path, cells in pieces.items()}
    before: dict[str, list[Cell]] = {}
    waiting: list[Cell] = []
    for cell in layout.cells:
        if not (part := part_of(cell)):
            if cell.grade_id:
                before[cell.grade_id], waiting = waiting, []
        elif part.is_piece and part.path in pieces:
            waiting += rest.pop(part.path, ())
            waiting += [answers[cell.grade_id]] if cell.is_answer else []
        else:
            waiting.append(cell)
    cells = [each for cell in notebook.cells for each in (*before.get(cell.grade_id, ()), cell)]
    return replace(notebook, cells=(*cells, *waiting))


def answer_files(notebooks: Iterable[Notebook]) -> dict[str, bytes]:
    """The modules and scripts that the notebooks' cells make up."""
    files: dict[str, dict[tuple[int, int], str]] = {}
    for cell in (cell for notebook in notebooks for cell in notebook.cells):
        if (part := part_of(cell)) and part.is_piece:
            files.setdefault(part.path, {})[part.order] = cell.source
    return {
        path: "".join(f"{pieces[order]}\n" for order in sorted(pieces)).encode()
        for path, pieces in files.items()
    }
