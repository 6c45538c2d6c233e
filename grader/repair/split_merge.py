"""Undo the merging, splitting and copying of cells."""

import re
from dataclasses import replace

from grader.notebook import lexer
from grader.notebook.document import Cell
from grader.repair.draft import Draft, Piece

_BODY = re.compile(r"\n*+(?:[ \t]+\S|[)\]}]|(?:else|elif|except|finally)\b)")
_LEAVES_FUNCTION = re.compile(r"^[ \t]++(?:return|yield)\b", re.MULTILINE)


def part_merged(draft: Draft) -> None:
    """Cut the instructor's text out of the cells that it was merged with."""
    given = {
        slot for slot, piece in enumerate(draft.release) if piece.text and not piece.cell.is_answer
    }
    for slot in sorted(given.intersection(draft.vacant())):
        if any(_cut(draft, carrier, slot) for carrier in _carriers(draft, slot)):
            draft.note(slot, "was merged with another cell; they were parted")
    for slot, piece in draft.filled().items():
        original = draft.release[slot]
        if slot in given and not original.is_code and piece.cell.source != original.cell.source:
            _cut(draft, piece, slot)


def _carriers(draft: Draft, slot: int) -> list[Piece]:
    """The changed cells, beginning with those around the slot's place."""
    start = max(draft.gap(slot, slot).start - 1, 0)
    return [
        piece
        for piece in draft.pieces[start:] + draft.pieces[:start]
        if piece.slot is None or piece.text != draft.release[piece.slot].text
    ]


def _cut(draft: Draft, carrier: Piece, slot: int) -> bool:
    original = draft.release[slot].cell
    text = original.source.strip("\n")
    before, found, after = f"\n{carrier.cell.source}\n".partition(f"\n{text}\n")
    if not found or (original.cell_type == "code" and _BODY.match(after)):
        return False
    own = Cell(carrier.cell.cell_type, "", attachments=carrier.cell.attachments)
    parts = [Piece(replace(own, source=part.strip("\n"))) for part in (before, after)]
    if carrier.slot is not None and carrier.slot != slot:
        heir = parts[carrier.slot > slot]
        heir.cell, heir.slot = replace(carrier.cell, source=heir.cell.source), carrier.slot
    parts.insert(1, Piece(original, slot))
    draft.substitute(carrier, [part for part in parts if part.slot is not None or part.text])
    return True


def join_split(draft: Draft) -> None:
    """Join code that was split inside a block, and the parts of a written answer."""
    essays = {piece.cell.grade_id for piece in draft.release if not piece.is_code} - {""}
    groups: list[list[Piece]] = []
    for piece in draft.pieces:
        if groups and _continues(groups[-1][-1], piece, essays):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    draft.pieces = []
    for group in groups:
        slots = [piece.slot for piece in group if piece.slot is not None]
        if len(group) == 1 or len(slots) > 1:
            draft.pieces += group
            continue
        stub = draft.release[slots[0]].text if slots else ""
        draft.pieces.append(join([piece for piece in group if piece.text != stub] or group))
        draft.pieces[-1].slot = slots[0] if slots else None
        if slots:
            draft.note(slots[0], "was split; its parts were joined")


def _continues(first: Piece, second: Piece, essays: set[str]) -> bool:
    if first.slot is not None and second.slot is not None:
        return False
    twins = bool(first.claim) and first.claim == second.claim
    if not (first.is_code and second.is_code):
        return twins and first.claim in essays and first.cell.is_answer
    if not _BODY.match(second.cell.source):
        is_copy = first.bound & second.bound
        return twins and not is_copy and lexer.is_unfinished(first.cell.source)
    # IPython runs a cell that is indented as a whole, so indentation alone proves nothing.
    if twins or not second.text.startswith((" ", "\t")):
        return True
    last_line = first.text.rpartition("\n")[2]
    if last_line.endswith(":") or lexer.is_unfinished(first.cell.source):
        return True
    goes_on = _LEAVES_FUNCTION.search(second.text) or not _LEAVES_FUNCTION.match(last_line)
    indentation = second.text[: len(second.text) - len(second.text.lstrip())]
    is_in_block = last_line.startswith((" ", "\t")) and len(indentation.expandtabs(4)) > 1
    return is_in_block and bool(goes_on) and not lexer.defined(second.text.lstrip())


def join(parts: list[Piece]) -> Piece:
    """One cell with the text, outputs and attachments of all."""
    first = parts[0]
    sources = [part.cell.source for part in parts]
    return Piece(
        replace(
            first.cell,
            source="\n".join(sources) if first.is_code else "\n\n".join(dict.fromkeys(sources)),
            outputs=tuple(output for part in parts for output in part.cell.outputs),
            attachments={k: v for part in parts for k, v in part.cell.attachments.items()},
        )
    )


def drop_leftovers(draft: Draft) -> None:
    """A second run of a test or of a blank answer can only undo the student's work."""
    filled = draft.filled()
    originals = {
        piece.text: slot
        for slot, piece in enumerate(draft.release)
        if piece.text and slot in filled and (piece.cell.is_test or piece.cell.is_answer)
    }
    leftovers = [piece for piece in draft.loose() if piece.text in originals]
    for piece in leftovers:
        if not piece.claim:
            draft.note(originals[piece.text], "had an unchanged copy, which was left out")
    draft.remove(leftovers)
