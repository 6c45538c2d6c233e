"""The two pools of generated cases, and which of them a run draws."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

MOST_CASES = 1000
EXAMPLES_PER_CASE = 2
"""There are more examples than scoring cases, so that a failure seldom goes without one."""


@dataclass(frozen=True)
class Pools:
    """A check's scoring cases are numbered from 0 upwards, and its examples from -1 downwards."""

    seed: str = ""
    """The secret that scoring cases are drawn from. Without it, none is drawn."""
    dropped: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """The cases on which right answers may differ, by the identity of their check."""
    examples: bool = False
    """Whether examples are drawn. They owe nothing to the seed."""
    noise: int = 0
    """1 or -1 moves each inexact number by a rounding error, in opposite directions."""

    def numbers(self, identity: str, count: int) -> list[int]:
        """The cases to run, for a check that asks for `count` of them."""
        scoring = range(count if self.seed else 0)
        examples = range(-1, -1 - EXAMPLES_PER_CASE * count * self.examples, -1)
        dropped = self.dropped.get(identity, ())
        return [number for number in (*scoring, *examples) if number not in dropped]

    def public(self) -> "Pools":
        """The examples alone, with nothing that tells of a scoring case."""
        dropped = {key: tuple(n for n in each if n < 0) for key, each in self.dropped.items()}
        return replace(EXAMPLES, dropped={key: each for key, each in dropped.items() if each})


EXAMPLES = Pools(examples=True)
