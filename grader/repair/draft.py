"""A student's notebook while it is being repaired."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from grader.notebook import lexer
from grader.notebook.document import Cell

_MAX_RETYPED = 10_000


@dataclass(eq=False)
class Piece:
    """A student's cell, and the index of the release cell that it stands for, if any."""

    cell: Cell
    slot: int | None = None

    @cached_property
    def text(self) -> str:
        return lexer.tidy(self.cell.source)

    @cached_property
    def bound(self) -> set[str]:
        is_prose = not self.is_code and len(self.cell.source) > _MAX_RETYPED
        return set() if is_prose else lexer.bound(self.cell.source)

    @property
    def is_code(self) -> bool:
        return self.cell.cell_type == "code"

    @property
    def claim(self) -> str:
        """The grade id in the cell's metadata, even if its roles have been cleared."""
        return str(self.cell.nbgrader.get("grade_id") or "")


@dataclass
class Draft:
    release: list[Piece]
    pieces: list[Piece]
    repairs: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    def filled(self) -> dict[int, Piece]:
        return {piece.slot: piece for piece in self.pieces if piece.slot is not None}

    def vacant(self) -> list[int]:
        filled = self.filled()
        return [slot for slot in range(len(self.release)) if slot not in filled]

    def loose(self) -> list[Piece]:
        """The cells that stand for no cell of the release."""
        return [piece for piece in self.pieces if piece.slot is None]

    def is_asked_for(self, names: set[str]) -> bool:
        """Whether one of the names is for an answer to define."""
        return any(names & stub.bound for stub in self.release if stub.cell.is_answer)

    def written(self) -> Iterator[Piece]:
        """The code cells whose text is the student's."""
        for piece in self.pieces:
            if piece.slot is None:
                if piece.is_code:
                    yield piece
            elif self.release[piece.slot].is_code and self.is_answered(piece):
                yield piece

    def is_answered(self, piece: Piece | None) -> bool:
        if piece is None or piece.slot is None:
            return False
        original = self.release[piece.slot]
        return original.cell.is_answer and piece.text not in ("", original.text)

    def label(self, slot: int) -> str:
        """How messages name a release cell."""
        cell = self.release[slot].cell
        if not cell.grade_id:
            return f"cell {slot + 1} of the assignment"
        role = "answer" if cell.is_answer else "test" if cell.is_test else "read-only"
        return f"{role} cell {cell.grade_id}"

    def note(self, slot: int, what: str) -> None:
        label = self.label(slot)
        self.repairs.append(f"{label[0].upper()}{label[1:]} {what}.")

    def in_order(self) -> list[Piece]:
        """The heaviest run of cells in the release's order. All others count as moved."""
        placed = [(piece.slot, piece) for piece in self.pieces if piece.slot is not None]
        slots = [slot for slot, _ in placed]
        if slots == sorted(slots):
            return [piece for _, piece in placed]
        runs: list[tuple[int, list[Piece]]] = []
        for slot, piece in placed:
            earlier = (run for run, other in zip(runs, slots, strict=False) if other < slot)
            weight, run = max(earlier, key=lambda run: run[0], default=(0, []))
            # Answers stay by preference, since the student's own cells belong with them.
            runs.append((weight + (3 if self.release[slot].cell.is_answer else 1), [*run, piece]))
        return max(runs, key=lambda run: run[0])[1]

    def gap(self, first: int, last: int) -> range:
        """The positions between the unmoved cells before slot `first` and after slot `last`."""
        unmoved = set(self.in_order())
        start = 0
        for position, piece in enumerate(self.pieces):
            if piece.slot is not None and piece in unmoved:
                if piece.slot < first:
                    start = position + 1
                elif piece.slot > last:
                    return range(start, position)
        return range(start, len(self.pieces))

    def loose_between(self, first: int, last: int) -> list[Piece]:
        pieces = (self.pieces[position] for position in self.gap(first, last))
        return [piece for piece in pieces if piece.slot is None]

    def remove(self, pieces: Iterable[Piece]) -> None:
        unwanted = set(pieces)
        self.pieces = [piece for piece in self.pieces if piece not in unwanted]

    def substitute(self, piece: Piece, parts: list[Piece]) -> None:
        position = self.pieces.index(piece)
        self.pieces[position : position + 1] = parts
