"""Whether two collections of rows can be paired off within a tolerance."""

from collections import deque

import numpy as np

from grader.checks.compare.tolerance import accepts
from grader.checks.rules import Tolerance
from grader.checks.values import views
from grader.checks.values.model import Array, Value


def items_match(got: list[Value], expected: list[Value], tolerance: Tolerance) -> bool:
    found, wanted = by_form(got), by_form(expected)
    return found.keys() == wanted.keys() and all(
        arrays_match(np.array(found[form]), np.array(wanted[form]), tolerance) for form in wanted
    )


def by_form(items: list[Value]) -> dict[str, list[list[complex]]]:
    """The numbers of each item, grouped by everything else about it."""
    groups: dict[str, list[list[complex]]] = {}
    for item in items:
        numbers: list[complex] = []
        groups.setdefault(views.separate(item, numbers), []).append(numbers)
    return groups


def arrays_match(got: Array, expected: Array, tolerance: Tolerance) -> bool:
    if got.size == 0 or got.shape != expected.shape:
        return len(got) == len(expected) and got.size == expected.size == 0
    got, expected = _sorted(got), _sorted(expected)
    paired = accepts(tolerance, got, expected).all(axis=1)
    if paired.all():
        return True
    real = not np.iscomplexobj(got)
    if real and not accepts(tolerance, np.sort(got, axis=0), np.sort(expected, axis=0)).all():
        return False
    # Noise in one column can reorder the rows, so sorting alone does not settle it.
    partners = np.where(paired, np.arange(len(got)), -1)
    return all(
        _find_partner(row, partners, got, expected, tolerance) for row in np.where(~paired)[0]
    )


def _sorted(array: Array) -> Array:
    rows = array.reshape(len(array), -1)
    # lexsort wants memory for each key, which a very wide array would make it run out of.
    ordered: Array = rows[np.lexsort(rows.T[:1000][::-1])]
    return ordered


def _find_partner(
    start: int, partners: Array, got: Array, expected: Array, tolerance: Tolerance
) -> bool:
    """Give one more expected row a row of `got`, moving earlier pairs aside where that helps.

    `partners` holds, for each row of `got`, the expected row that it is paired with, or -1.
    """
    unvisited = np.ones(len(got), dtype=bool)
    queue: deque[tuple[int, list[tuple[int, int]]]] = deque([(start, [])])
    while queue and unvisited.any():
        row, moves = queue.popleft()
        candidates = np.flatnonzero(unvisited & accepts(tolerance, got, expected[row]).all(axis=1))
        if len(free := candidates[partners[candidates] < 0]):
            for position, partner in [*moves, (int(free[0]), row)]:
                partners[position] = partner
            return True
        unvisited[candidates] = False
        queue.extend((partners[each], [*moves, (each, row)]) for each in candidates.tolist())
    return False
