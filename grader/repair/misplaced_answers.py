"""Find the answers that are not in their answer cells."""

import re

from grader.notebook import lexer
from grader.notebook.document import Cell
from grader.repair.draft import Draft, Piece
from grader.repair.split_merge import join

_FENCED = re.compile(r"\s*```\w*\n(.*)\n```\s*", re.DOTALL)
_PLACEHOLDER = "raise NotImplementedError"


def locate(draft: Draft) -> None:
    """The better the evidence, the earlier its pick of the student's cells."""
    _free_edited_cells(draft)
    for search in (_by_name, _by_position, _anywhere):
        filled = draft.filled()
        for slot, original in enumerate(draft.release):
            if original.cell.is_answer and not _holds_answer(draft, filled.get(slot), original):
                search(draft, slot)


def as_code(cell: Cell) -> str:
    """The code in a cell that was turned into markdown, where it may have got a fence."""
    fenced = cell.cell_type != "code" and _FENCED.fullmatch(cell.source)
    return fenced[1] if fenced else cell.source


def _free_edited_cells(draft: Draft) -> None:
    """An unlocked cell of the release is the student's own once it defines what was asked for."""
    for slot, piece in draft.filled().items():
        original = draft.release[slot]
        is_edited = original.is_code and not original.cell.grade_id and piece.text != original.text
        if is_edited and draft.is_asked_for(piece.bound - original.bound):
            piece.slot = None


def _holds_answer(draft: Draft, holder: Piece | None, stub: Piece) -> bool:
    if holder is None or not draft.is_answered(holder):
        return False
    # Students also turn a cell into markdown, or into comments, to switch an attempt off.
    return not stub.is_code or (holder.is_code and not lexer.is_comment(holder.text))


def _by_name(draft: Draft, slot: int) -> None:
    stub = draft.release[slot]
    if not stub.is_code:
        return
    wanted = _wanted_names(draft, slot)
    # Only a function that no other cell of the release defines can be told from afar.
    unique = lexer.defined(stub.text).difference(
        *(other.bound for other in draft.release if other.is_code and other is not stub)
    )
    if answer := _binder(draft, slot, _own_share(draft, slot, wanted), wanted):
        _adopt(draft, slot, answer)
    elif answer := _binder(draft, slot, _below_tests(draft, slot), wanted):
        _lift(draft, slot, answer)
    elif answer := _binder(draft, slot, draft.loose(), unique):
        _adopt(draft, slot, answer)
    elif not draft.is_answered(draft.filled().get(slot)):
        _borrow(draft, slot, unique)


def _own_share(draft: Draft, slot: int, names: set[str]) -> list[Piece]:
    """The cells in the slot's gap, but for one per later answer there with the same names."""
    pieces = [piece for piece in draft.loose_between(slot, slot) if piece.bound & names]
    rivals = (
        other
        for other in draft.vacant()
        if other > slot
        and draft.release[other].cell.is_answer
        and names & _wanted_names(draft, other)
        and draft.gap(other, other) == draft.gap(slot, slot)
    )
    return pieces[: max(len(pieces) - len(list(rivals)), 1)] if len(pieces) > 1 else pieces


def _by_position(draft: Draft, slot: int) -> None:
    stub = draft.release[slot]
    filled = draft.filled()
    holder = filled.get(slot)
    if stub.is_code and holder and (_wanted_names(draft, slot) or draft.is_answered(holder)):
        return
    near = _unclaimed(draft, draft.loose_between(slot, slot))
    found = [piece for piece in near if piece.is_code == stub.is_code]
    if not found and not holder:
        found = [piece for piece in near if stub.is_code or not piece.bound][-1:]
    if not found:
        below = _unclaimed(draft, _below_tests(draft, slot)) if stub.is_code else []
        if code := [piece for piece in below if piece.is_code and piece.bound]:
            _lift(draft, slot, code[-1])
    elif slot + 1 not in filled and any(p.cell.is_answer for p in draft.release[slot + 1 :][:1]):
        _adopt(draft, slot, found[0])
    elif stub.is_code:
        _adopt(draft, slot, found[-1])
    else:
        essay = join(found)
        draft.substitute(found[0], [essay])
        draft.remove(found)
        _adopt(draft, slot, essay)


def _anywhere(draft: Draft, slot: int) -> None:
    """An answer cell that is gone without a trace may have been moved."""
    is_gone = draft.release[slot].is_code and slot not in draft.filled()
    if is_gone and (answer := _binder(draft, slot, draft.loose(), _wanted_names(draft, slot))):
        _adopt(draft, slot, answer)


def _unclaimed(draft: Draft, pieces: list[Piece]) -> list[Piece]:
    given = {"", *(original.text for original in draft.release)}
    return [piece for piece in pieces if piece.text not in given and not piece.cell.is_locked]


def _binder(draft: Draft, slot: int, pieces: list[Piece], names: set[str]) -> Piece | None:
    """The last of `pieces` that binds one of `names`."""
    found = [p for p in pieces if p.bound & names and p.text != draft.release[slot].text]
    # Code in a markdown cell is a note, unless it is all that is left of the answer cell.
    eligible = [piece for piece in found if piece.is_code]
    if not eligible and slot not in draft.filled():
        eligible = found
    return eligible[-1] if eligible else None


def _tests(draft: Draft, slot: int) -> range:
    """The slots from an answer to its last test."""
    last = slot
    for other in range(slot + 1, len(draft.release)):
        if draft.release[other].cell.is_answer:
            break
        if draft.release[other].cell.is_test:
            last = other
    return range(slot + 1, last + 1)


def _below_tests(draft: Draft, slot: int) -> list[Piece]:
    """The student's cells among and right below the tests of an answer."""
    tests = _tests(draft, slot)
    return draft.loose_between(tests.start, tests[-1]) if tests else []


def _wanted_names(draft: Draft, slot: int) -> set[str]:
    """The names of the blank answer, or else those that its tests use and nothing provides."""
    stub = draft.release[slot].text
    if names := lexer.defined(stub) or lexer.assigned(stub):
        return names
    tests = (draft.release[other] for other in _tests(draft, slot))
    used = {name for test in tests if test.is_code for name in lexer.used(test.text)}
    return used.difference(*(piece.bound for piece in draft.release if piece.cell.is_locked))


def _lift(draft: Draft, slot: int, answer: Piece) -> None:
    """Move an answer above its tests, with the student's cells that lead up to it."""
    above = set(draft.loose_between(slot, slot))
    below = _below_tests(draft, slot)
    cells = [piece for piece in below[: below.index(answer) + 1] if piece not in above]
    draft.remove(cells)
    position = draft.gap(slot, slot).stop
    draft.pieces[position:position] = cells
    _adopt(draft, slot, answer)


def _borrow(draft: Draft, slot: int, functions: set[str]) -> None:
    """Repeat the definitions of a later answer cell that holds this answer too."""
    for piece in draft.written():
        if piece.slot is not None and piece.bound & functions:
            parts = lexer.split(as_code(piece.cell)) if piece.slot > slot else []
            note = f"# Answered in {draft.label(piece.slot)}."
            copy = Piece(Cell("code", "\n\n".join([note, *filter(lexer.bound, parts)])))
            draft.pieces.insert(draft.gap(slot, slot).stop, copy)
            _adopt(draft, slot, copy, piece.bound)
            return


def _adopt(draft: Draft, slot: int, answer: Piece, names: set[str] | None = None) -> None:
    """Let `answer`, which provides `names`, stand for the answer cell."""
    if holder := draft.filled().get(slot):
        is_blank = not draft.is_answered(holder)
        holder.slot = None
        if is_blank:
            _reduce_to_scaffold(draft, holder, answer, names or answer.bound)
        draft.note(slot, "did not hold the answer; it was found in another cell")
    answer.slot = slot


def _reduce_to_scaffold(draft: Draft, stub: Piece, answer: Piece, names: set[str]) -> None:
    """Keep the code that came with a blank answer, ahead of the real one."""
    given = [
        part
        for part in (lexer.split(stub.cell.source) if stub.is_code else ())
        if not (lexer.is_comment(part) or part.startswith(_PLACEHOLDER))
        and (lexer.imported(part) or not lexer.bound(part) & names)
    ]
    position = min(draft.pieces.index(stub), draft.pieces.index(answer))
    draft.remove([stub])
    if given:
        draft.pieces.insert(position, Piece(Cell("code", "\n".join(given))))
