"""What a check records: each call of `expect`, and where each generated case begins."""

from typing import NamedTuple


class Observation(NamedTuple):
    value: bytes
    """Encoded by `values.model.dumps`."""
    rule: bytes
    """Encoded by `rules.dumps`. Empty unless the run is the solution's."""


class Case(NamedTuple):
    number: int
    """As `cases.pools.Pools` numbers it."""
    start: int
    """The position of its first observation."""
    calls: tuple[tuple[int, str], ...] = ()
    """Its calls as code, each with the position of the next observation. Only beside examples."""
