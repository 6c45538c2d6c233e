"""Work out which of the student's cells stands for which cell of the release."""

from collections import Counter, defaultdict

from rapidfuzz import fuzz

from grader.notebook import lexer
from grader.repair.draft import Draft, Piece

_SIMILAR = 70
_COMPARED = 1_000


def by_grade_id(draft: Draft) -> None:
    claims: dict[str, list[Piece]] = defaultdict(list)
    for piece in draft.pieces:
        claims[piece.claim].append(piece)
    for slot, original in enumerate(draft.release):
        if original.cell.grade_id and (rivals := claims[original.cell.grade_id]):
            best = rivals[0] if len(rivals) == 1 else _best_copy(rivals, original)
            best.slot = slot
            if len(rivals) > 1:
                draft.note(slot, f"was there {len(rivals)} times; it counts once")
            versions = (rival for rival in rivals if rival.text not in (best.text, original.text))
            if original.cell.is_answer and any(rival.bound & best.bound for rival in versions):
                draft.flags.append(f"The copies of {draft.label(slot)} differ. All were run.")


def _best_copy(rivals: list[Piece], original: Piece) -> Piece:
    def rank(piece: Piece) -> tuple[bool, bool, bool]:
        if original.cell.is_answer:
            fits = piece.text not in ("", original.text)
        else:
            fits = piece.text == original.text
        return fits, bool(piece.bound & original.bound), piece.cell.id == original.cell.id

    return max(rivals, key=rank)


def by_cell_id(draft: Draft) -> None:
    slots = {cell.id: slot for slot, piece in enumerate(draft.release) if (cell := piece.cell).id}
    sources = {original.cell.source for original in draft.release} - {""}
    named = [(piece, slots[piece.cell.id]) for piece in draft.pieces if piece.cell.id in slots]
    # Some editors number the cells, so that the ids shift when a cell is added.
    if _count_up([piece.cell.id for piece in draft.pieces]) or any(
        piece.slot not in (None, slot)
        or (piece.cell.source != draft.release[slot].cell.source and piece.cell.source in sources)
        for piece, slot in named
    ):
        return
    vacant = set(draft.vacant())
    for piece, slot in named:
        if piece.slot is None and slot in vacant and _may_be(piece, draft.release[slot]):
            piece.slot = slot
            vacant.remove(slot)


def _count_up(ids: list[str]) -> bool:
    return any(
        all(name.endswith(str(number)) for number, name in enumerate(ids, start))
        for start in (0, 1)
    )


def by_text(draft: Draft) -> None:
    """Match unchanged cells: first those whose text is unique, then the others by position."""
    vacant = draft.vacant()
    counts = Counter(original.text for original in draft.release)
    for slot in sorted(vacant, key=lambda slot: counts[draft.release[slot].text] > 1):
        text = draft.release[slot].text
        pieces = draft.loose_between(slot, slot)
        if text and counts[text] == 1:
            pieces += draft.loose()
        if same := [piece for piece in pieces if piece.text == text]:
            same[0].slot = slot


def by_likeness(draft: Draft) -> None:
    """Match instructor's cells that the student, a formatter or another edition has changed."""
    pairs = []
    loose = draft.loose()
    for slot in draft.vacant():
        original = draft.release[slot]
        for piece in () if original.cell.is_answer else loose:
            if piece.cell.cell_type != original.cell.cell_type or not _may_be(piece, original):
                continue
            likeness = fuzz.ratio(
                piece.text[:_COMPARED], original.text[:_COMPARED], score_cutoff=_SIMILAR
            )
            if likeness and _binds_alike(draft, piece, original):
                pairs.append((likeness, slot, piece))
    vacant = set(draft.vacant())
    for _, slot, piece in sorted(pairs, key=lambda pair: -pair[0]):
        if piece.slot is None and slot in vacant:
            piece.slot = slot
            vacant.remove(slot)


def by_role(draft: Draft) -> None:
    """Match cells that another edition had in the same place under another grade id."""
    known = {original.cell.grade_id for original in draft.release}
    for slot in draft.vacant():
        original = draft.release[slot]
        for piece in draft.loose_between(slot, slot) if original.cell.grade_id else ():
            renamed = piece.cell.grade_id and piece.claim not in known
            if renamed and piece.is_code == original.is_code and _may_be(piece, original):
                piece.slot = slot
                break


def _may_be(piece: Piece, original: Piece) -> bool:
    """Whether the roles agree, as far as the student's cell still has one."""
    ours, theirs = piece.cell, original.cell
    return not ours.grade_id or (
        ours.is_answer == theirs.is_answer and ours.is_graded == theirs.is_graded
    )


def _binds_alike(draft: Draft, piece: Piece, original: Piece) -> bool:
    """Short pieces of code all look alike, so the names must agree too."""
    if not piece.is_code:
        return True
    if draft.is_asked_for(piece.bound - original.bound):
        return False
    return not lexer.assigned(piece.text) or bool(piece.bound & original.bound)
