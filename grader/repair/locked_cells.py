"""Give the instructor's cells their text back, and keep what the student added to them."""

import hashlib
import re

from grader.notebook import lexer
from grader.notebook.document import Cell
from grader.repair.draft import Draft, Piece

_TESTING = re.compile(r"assert\b|@check\b|pass\b|from grader import")
_OTHER_EDITION = "It was made from another edition of the assignment; the current tests were used."


def restore_text(draft: Draft) -> None:
    slots = {original.cell.grade_id: slot for slot, original in enumerate(draft.release)}
    for piece in list(draft.pieces):
        if piece.slot is not None:
            if draft.release[piece.slot].cell.is_locked:
                _restore(draft, piece, piece.slot)
        elif piece.cell.is_test:
            _dissolve(draft, piece, slots.get(piece.claim))


def _restore(draft: Draft, piece: Piece, slot: int) -> None:
    original = draft.release[slot]
    repointed = bool(piece.cell.grade_id) and piece.cell.points != original.cell.points
    if not repointed and (piece.cell.source == original.cell.source or piece.text == original.text):
        return
    if is_as_released(piece.cell):
        draft.repairs.append(_OTHER_EDITION)
        return
    if repointed:
        change = f"{piece.cell.points:g} points in place of {original.cell.points:g}"
        draft.note(slot, "had its points changed; they were restored")
        draft.flags.append(f"The metadata of {draft.label(slot)} claimed {change}.")
    if piece.text != original.text:
        before, after = _additions(draft, piece, slot)
        kept = ", and the added lines kept in a cell of their own" if before or after else ""
        draft.note(slot, f"was edited; its text was restored{kept}")
        draft.substitute(piece, [*_own(before, original), piece, *_own(after, original)])


def _dissolve(draft: Draft, piece: Piece, slot: int | None) -> None:
    """Remove an edited copy of a test, or a test that the release no longer has."""
    if is_as_released(piece.cell):
        draft.repairs.append(_OTHER_EDITION)
        draft.substitute(piece, [])
        return
    if slot is None:
        draft.repairs.append("A test cell that the assignment does not have earns no points.")
    given = set(lexer.split(draft.release[slot].text)) if slot is not None else set()
    parts = lexer.split(piece.cell.source)
    added = [p for p in parts if lexer.tidy(p) not in given and not _TESTING.match(p)]
    draft.substitute(piece, _own(added, piece))


def _own(parts: list[str], like: Piece) -> list[Piece]:
    return [Piece(Cell(like.cell.cell_type, "\n".join(parts)))] if parts else []


def _additions(draft: Draft, piece: Piece, slot: int) -> tuple[list[str], list[str]]:
    """What the student typed into a locked cell: the part to run before it, and after it."""
    original = draft.release[slot]
    if not original.is_code:
        lines = set(original.text.split("\n"))
        return [], [line for line in piece.text.split("\n") if line not in lines]
    given = {_code(part) for part in lexer.split(original.text)} - {""}
    parts = lexer.split(piece.cell.source)
    codes = [_code(part) for part in parts]
    holds_answer = _borders_on_blank(draft, slot)
    if holds_answer:
        protected = lexer.bound("\n".join(given.difference(codes)))
    else:
        protected = original.bound.union(*(written.bound for written in draft.written()))

    def is_added(part: str, code: str) -> bool:
        if not code or code in given or _TESTING.match(code):
            return False
        names = lexer.bound(part)
        if imports := lexer.imported(part):
            return not imports & (protected - lexer.imported(original.text))
        return not names & protected and (holds_answer or bool(names))

    # A test needs the student's code to have run; the student's code needs the set-up.
    marks = [number for number, code in enumerate(codes) if code in given]
    if original.cell.is_test:
        boundary = marks[-1] if marks else len(parts)
    else:
        boundary = marks[0] if marks else 0
    added = [number for number, part in enumerate(parts) if is_added(part, codes[number])]
    return [parts[n] for n in added if n < boundary], [parts[n] for n in added if n >= boundary]


def _code(statement: str) -> str:
    """A statement without its lines of comment."""
    lines = lexer.tidy(statement).split("\n")
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


def _borders_on_blank(draft: Draft, slot: int) -> bool:
    """Whether the code answer above or below is blank, and so may be in this cell."""
    answers = [n for n, piece in enumerate(draft.release) if piece.cell.is_answer and piece.is_code]
    nearest = [n for n in answers if n < slot][-1:] + [n for n in answers if n > slot][:1]
    filled = draft.filled()
    return not all(draft.is_answered(filled.get(n)) for n in nearest)


def is_as_released(cell: Cell) -> bool:
    """Whether a cell still has the checksum that nbgrader gave it in some release."""
    graded = bool(cell.nbgrader.get("grade"))
    parts = [cell.source, cell.cell_type, graded, cell.is_answer, cell.is_locked, cell.grade_id]
    text = "".join(map(str, [*parts, cell.points] if graded else parts))
    digest = hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
    return digest == cell.nbgrader.get("checksum")
