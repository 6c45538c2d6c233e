"""Put moved and deleted cells where the release has them."""

from dataclasses import replace

from grader.notebook import lexer
from grader.repair.draft import Draft, Piece


def restore_order(draft: Draft) -> None:
    """The student's own cells stay where they are, unless a moved cell needs them."""
    handed_in = list(draft.written())
    unmoved = set(draft.in_order())
    moved = {slot: piece for slot, piece in draft.filled().items() if piece not in unmoved}
    arrivals = moved | _replacements(draft)
    draft.remove(moved.values())
    for slot, piece in sorted(arrivals.items()):
        cell = draft.release[slot].cell
        gap = draft.gap(slot, slot)
        # The student's cells in the gap may build on a set-up cell, or complete an answer.
        draft.pieces.insert(gap.stop if cell.is_test or cell.is_answer else gap.start, piece)
        if slot in moved and cell.grade_id:
            draft.note(slot, "was moved; it was put back")
    if moved:
        _keep_dependencies(draft, handed_in)


def _replacements(draft: Draft) -> dict[int, Piece]:
    pieces = {}
    for slot in draft.vacant():
        original = draft.release[slot]
        cell = original.cell
        if cell.is_answer:
            draft.note(slot, "was not found; an empty one was added")
            if cell.is_graded:
                draft.flags.append(f"Look for the answer to {cell.grade_id}: its cell is gone.")
            # The release's placeholder could overwrite an answer that is given elsewhere.
            pieces[slot] = Piece(replace(cell, source="") if original.is_code else cell, slot)
        elif cell.grade_id or (original.is_code and _provides_more(draft, original)):
            draft.note(slot, "was missing; it was put back")
            pieces[slot] = Piece(cell, slot)
    return pieces


def _provides_more(draft: Draft, original: Piece) -> bool:
    return bool(original.bound.difference(*(p.bound for p in draft.pieces if p.is_code)))


def _keep_dependencies(draft: Draft, handed_in: list[Piece]) -> None:
    """Where a cell now comes before one that it follows and needs, bring that one along."""
    providers: dict[Piece, dict[str, Piece]] = {}
    latest: dict[str, Piece] = {}
    for piece in handed_in:
        names = lexer.used(piece.cell.source) & latest.keys()
        providers[piece] = {name: latest[name] for name in sorted(names)}
        latest |= dict.fromkeys(piece.bound, piece)

    rank = {piece: number for number, piece in enumerate(handed_in)}
    ordered: dict[Piece, None] = {}
    known: set[str] = set()
    for piece in draft.pieces:
        needed, pending = {piece}, [piece]
        while pending:
            user = pending.pop()
            for name, provider in providers.get(user, {}).items():
                if name not in known and name not in user.bound and provider not in needed:
                    needed.add(provider)
                    pending.append(provider)
        for cell in sorted(needed, key=lambda cell: rank.get(cell, 0)):
            ordered[cell] = None
            known |= cell.bound if cell.is_code else set()
    draft.pieces = list(ordered)
