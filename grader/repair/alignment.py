"""Align one notebook with its release."""

from dataclasses import dataclass, replace

from grader.notebook.document import Cell, Notebook
from grader.repair import cell_order, locked_cells, match_cells, misplaced_answers, split_merge
from grader.repair.draft import Draft, Piece

_STEPS = (
    match_cells.by_grade_id,
    match_cells.by_cell_id,
    match_cells.by_text,
    split_merge.part_merged,
    split_merge.join_split,
    match_cells.by_likeness,
    match_cells.by_role,
    split_merge.drop_leftovers,
    locked_cells.restore_text,
    misplaced_answers.locate,
)


@dataclass(frozen=True)
class Alignment:
    notebook: Notebook
    repairs: tuple[str, ...]
    flags: tuple[str, ...]
    answered: int
    """How many answer cells hold something other than what was released."""


def align(notebook: Notebook, release: Notebook) -> Alignment:
    originals = [Piece(cell, slot) for slot, cell in enumerate(release.cells)]
    draft = Draft(originals, [Piece(cell) for cell in notebook.cells])
    if notebook.language != release.language:
        draft.repairs.append(f"It was saved as {notebook.language[:20]!r}, and was run as Python.")
    for step in _STEPS:
        step(draft)
    _note_lost_metadata(draft)
    cell_order.restore_order(draft)
    answered = sum(map(draft.is_answered, draft.pieces))
    cells = tuple(_finish(draft, piece) for piece in draft.pieces)
    repairs = tuple(dict.fromkeys(draft.repairs))
    return Alignment(Notebook(cells, release.metadata), repairs, tuple(draft.flags), answered)


def _note_lost_metadata(draft: Draft) -> None:
    names = [
        name
        for slot, piece in sorted(draft.filled().items())
        if (name := draft.release[slot].cell.grade_id) and piece.claim != name
    ]
    if names:
        draft.repairs.append(
            "These cells had lost their grading metadata, and were recognised by their id, "
            f"text or position: {', '.join(names)}."
        )


def _finish(draft: Draft, piece: Piece) -> Cell:
    cell = piece.cell
    if piece.slot is None:
        return _untagged(cell)
    original = draft.release[piece.slot].cell
    if cell == original:
        return original
    if not original.grade_id and piece.text != draft.release[piece.slot].text:
        return _untagged(cell)
    if cell.cell_type != original.cell_type:
        draft.note(piece.slot, f"was a {cell.cell_type} cell; it is {original.cell_type} again")
    outputs = cell.outputs if original.cell_type == "code" else ()
    if not original.is_answer:
        return replace(original, outputs=outputs)
    if original.cell_type == "code":
        return replace(original, source=misplaced_answers.as_code(cell), outputs=outputs)
    return replace(
        original, source=cell.source, attachments=original.attachments | cell.attachments
    )


def _untagged(cell: Cell) -> Cell:
    return replace(cell, metadata={k: v for k, v in cell.metadata.items() if k != "nbgrader"})
