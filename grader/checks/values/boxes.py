"""Recognise box plots and error bars, which matplotlib keeps only as loose lines."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grader.checks.values.model import Array
from grader.checks.values.plot_layers import Marks


def with_boxes(lines: list[Marks], fills: Sequence[tuple[Array, Array]]) -> list[Marks]:
    """Add each box as its five numbers. Its strokes, whose widths mean nothing, become trim.

    `fills` has the centre and the colour of each filled shape.
    """
    lines, boxes = list(lines), list[Marks]()
    for start in range(len(lines) - 2):
        for along in (0, 1):
            if lines[start].style != "trim" and (found := _box(lines, start, along, fills)):
                parts, strokes = found
                boxes += parts
                lines[strokes] = [replace(line, style="trim") for line in lines[strokes]]
    return lines + boxes


def _box(
    lines: list[Marks], start: int, along: int, fills: Sequence[tuple[Array, Array]]
) -> tuple[list[Marks], slice] | None:
    """matplotlib draws the outline, two whiskers, their caps, the median, and then the markers."""
    low, high, across = lines[start].points, lines[start + 1].points, 1 - along
    if len(low) != 2 or len(high) != 2 or np.ptp([*low[:, along], *high[:, along]]) != 0:
        return None
    place, end = low[0, along], start + 2
    while end < len(lines) and _crosses(lines[end], place, along):
        end += 1
    if end == start + 2:
        return None
    median = lines[start + 4 if end >= start + 5 else start + 2].points[0, across]
    numbers = [*low[::-1, across], median, *high[:, across]]
    if numbers != sorted(numbers):
        return None
    parts = [np.column_stack([np.full(5, place), numbers])[:, [along, across]]]
    for line in lines[end : end + 2]:
        if line.joined or not np.allclose(line.points[:, along], place):
            break
        parts.append(line.points)
        end += 1
    filled = (colour for centre, colour in fills if np.isclose(centre[along], place))
    colour = next(filled, lines[start].colours)
    outline = lines[start - 1].points if start else low
    has_outline = len(outline) > 4 and np.array_equal(outline[0], outline[-1])
    return [Marks(part, colour, "box", along) for part in parts], slice(start - has_outline, end)


def _crosses(line: Marks, place: float, along: int) -> bool:
    if len(line.points) != 2 or not line.joined:
        return False
    ends, levels = line.points[:, along], line.points[:, 1 - along]
    return bool(ends[0] != ends[1] and levels[0] == levels[1] and np.isclose(ends.mean(), place))


def is_error_bar(line: Marks, bars: list[Marks], is_nominal: Sequence[bool]) -> bool:
    """Seaborn's are random, and are drawn as a stem, or as a cap, a stem and a cap."""
    has_caps = len(line.points) == 8 and np.isnan(line.points[[2, 5]]).all()
    stem = line.points[3:5] if has_caps else line.points
    if not line.joined or len(stem) != 2:
        return False
    return any(
        is_nominal[along]
        or any(
            np.isclose(b.points[:, along], stem[0, along]).any() for b in bars if b.along == along
        )
        for along in (0, 1)
        if stem[0, along] == stem[1, along]
    )
