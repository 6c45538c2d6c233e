"""Stop a change that would move a published grade, so that a person can first see whose."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from grader.errors import GraderError

Moves = Mapping[str, tuple[float, float | None]]
"""By student, the total now and afterwards. The latter is None if only a run can tell."""
IS_GUARDED = ContextVar("is_guarded", default=False)


class WouldMove(GraderError):
    def __init__(self, name: str, moves: Moves) -> None:
        super().__init__(f"this changes {len(moves)} published grades of {name}.\nConfirm it.")
        self.name, self.moves = name, dict(sorted(moves.items()))


@contextmanager
def guarding(is_on: bool = True) -> Iterator[None]:
    """Within it, an edit that moves a published total raises WouldMove and changes nothing."""
    token = IS_GUARDED.set(is_on)
    try:
        yield
    finally:
        IS_GUARDED.reset(token)


def refuse(name: str, moves: Moves) -> None:
    if moves and IS_GUARDED.get():
        raise WouldMove(name, moves)
