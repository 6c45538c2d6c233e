"""Find the answers that are not in their answer cells."""

import re

from grader.submission import statements
from grader.submission.draft import Draft, Piece
from grader.submission.notebook import Cell
from grader.submission.regrouping import join

_FENCED = re.compile(r"\s*```\w*\n(.*)\n```\s*", re.DOTALL)
_PLACEHOLDER = "raise NotImplementedError"


def locate(draft: Draft) -> None:
    slots = [slot for slot, original in enumerate(draft.release) if original.cell.is_answer]
    # Names are better evidence than position, so they get the first pick of the cells.
    for slot in slots if draft.loose() or _has_blanks(draft, slots) else ():
        if draft.release[slot].is_code:
            _by_name(draft, slot, slots)
    for slot in slots if draft.loose() else ():
        if not draft.is_answered(draft.filled().get(slot)):
            _by_position(draft, slot)


def as_code(cell: Cell) -> str:
    """The code in a cell that was turned into markdown, where it may have got a fence."""
    fenced = cell.cell_type != "code" and _FENCED.fullmatch(cell.source)
    return fenced[1] if fenced else cell.source


def _has_blanks(draft: Draft, slots: list[int]) -> bool:
    filled = draft.filled()
    return not all(draft.is_answered(filled.get(slot)) for slot in slots)


def _by_name(draft: Draft, slot: int, slots: list[int]) -> None:
    holder = draft.filled().get(slot)
    stub = draft.release[slot]
    functions = statements.defined(stub.text)
    if holder and holder.is_code and draft.is_answered(holder):
        if not statements.is_comment(holder.text) and (not functions or functions & holder.bound):
            return
        if holder.bound:
            return
    wanted = functions or statements.assigned(stub.text) or _tested_names(draft, slot)
    # Only a function that no other cell of the release defines can be told from afar.
    unique = functions.difference(*(other.bound for other in draft.release if other is not stub))
    previous = max((other for other in slots if other < slot), default=-1)
    following = min((other for other in slots if other > slot), default=len(draft.release))
    for pieces, names in (
        (draft.loose_between(slot, slot), wanted),
        (draft.loose_between(slot, following - 1), wanted),
        (draft.loose_between(previous + 1, slot), unique),
        (draft.loose(), unique),
    ):
        found = [piece for piece in pieces if _gives(piece, names, stub, holder)]
        if found:
            _adopt(draft, slot, max(reversed(found), key=lambda piece: piece.is_code))
            return
    if not draft.is_answered(holder):
        _borrow(draft, slot, unique)


def _gives(piece: Piece, names: set[str], stub: Piece, holder: Piece | None) -> bool:
    # Code in a markdown cell may be a note, unless it is all that is left of the answer cell.
    eligible = piece.is_code or holder is None
    return eligible and piece.text != stub.text and bool(piece.bound & names)


def _tested_names(draft: Draft, slot: int) -> set[str]:
    """The names that the tests below an answer use and that the release does not provide."""
    names: set[str] = set()
    for original in draft.release[slot + 1 :]:
        if original.cell.is_answer:
            break
        if original.cell.is_test:
            names |= statements.used(original.text)
    return names.difference(*(piece.bound for piece in draft.release if piece.is_code))


def _borrow(draft: Draft, slot: int, functions: set[str]) -> None:
    """Repeat the definitions of another answer cell that holds this answer too."""
    for piece in draft.written():
        if piece.slot is not None and piece.bound & functions:
            lender = draft.label(piece.slot)
            copy = Piece(Cell("code", f"# Answered in {lender}."))
            if piece.slot > slot:
                parts = statements.split(as_code(piece.cell))
                definitions = "\n\n".join(part for part in parts if statements.bound(part))
                copy = Piece(Cell("code", definitions))
            draft.pieces.insert(draft.gap(slot, slot).stop, copy)
            _adopt(draft, slot, copy, piece.bound, lender)
            return


def _by_position(draft: Draft, slot: int) -> None:
    stub = draft.release[slot]
    holder = draft.filled().get(slot)
    near = [piece for piece in draft.loose_between(slot, slot) if piece.text and not piece.claim]
    alike = [piece for piece in near if piece.is_code == stub.is_code]
    if holder and stub.is_code and stub.bound:
        return
    candidates = alike if alike or holder else near[-1:]
    if not candidates:
        return
    filled = draft.filled()
    rivals = draft.release[slot + 1 : slot + 2]
    shared = slot + 1 not in filled and any(rival.cell.is_answer for rival in rivals)
    if shared:
        _adopt(draft, slot, candidates[0])
    elif stub.is_code:
        _adopt(draft, slot, candidates[-1])
    else:
        essay = join(candidates)
        draft.substitute(candidates[0], [essay])
        joined = set(candidates)
        draft.pieces = [piece for piece in draft.pieces if piece not in joined]
        _adopt(draft, slot, essay)


def _adopt(
    draft: Draft, slot: int, answer: Piece, names: set[str] | None = None, where: str = ""
) -> None:
    """Let `answer` stand for the answer cell, and keep what else that cell provided."""
    holder = draft.filled().get(slot)
    if holder:
        answered = draft.is_answered(holder)
        holder.slot = None
        if not answered:
            _reduce_to_scaffold(draft, holder, answer, names or answer.bound)
    if holder or where:
        draft.note(slot, f"did not hold the answer; it was found in {where or 'another cell'}")
    answer.slot = slot


def _reduce_to_scaffold(draft: Draft, stub: Piece, answer: Piece, names: set[str]) -> None:
    """Keep the code that came with a blank answer, ahead of the real one."""
    given = [
        part
        for part in (statements.split(stub.cell.source) if stub.is_code else ())
        if not (statements.is_comment(part) or part.startswith(_PLACEHOLDER))
        and (statements.imported(part) or not statements.bound(part) & names)
    ]
    position = min(draft.pieces.index(stub), draft.pieces.index(answer))
    draft.pieces.remove(stub)
    if given:
        draft.pieces.insert(position, Piece(Cell("code", "\n".join(given))))
