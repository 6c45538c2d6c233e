"""What one call of `expect` records."""

from typing import NamedTuple


class Observation(NamedTuple):
    value: bytes
    """Encoded by `values.model.dumps`."""
    rule: bytes
    """Encoded by `rules.dumps`. Empty unless the run is the solution's."""
