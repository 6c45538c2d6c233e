"""Marks on a plot and the categories on its axes, whichever library drew them."""

from dataclasses import dataclass, field

import numpy as np

from grader.checks.values import views
from grader.checks.values.model import Array, Layer, Style


@dataclass(frozen=True)
class Marks:
    points: Array
    """An (x, y) row for each, in the coordinates of the axes."""
    colours: Array
    """As whole numbers: one for all, or one for each."""
    style: Style
    along: int | None = None
    """The axis on which bars or boxes stand side by side: 0 for x, 1 for y."""
    joined: bool = False


@dataclass(frozen=True)
class Categories:
    """The ticks of an axis that has names, not a scale."""

    positions: Array = field(default_factory=lambda: np.empty(0))
    labels: list[str] = field(default_factory=list)
    is_nominal: bool = False
    """Whether a place between two ticks means nothing, as with the jitter of a strip plot."""

    def slots(self, positions: Array, style: Style, stands_here: bool) -> Array:
        """The category of each mark, or -1 for all if they are not each at one."""
        none = np.full(len(positions), -1)
        if not self.labels:
            return none
        middles = (self.positions[1:] + self.positions[:-1]) / 2
        nearest = np.searchsorted(middles, positions)
        is_loose = stands_here or (self.is_nominal and style == "dots")
        reach = np.diff(self.positions).min() / 2 if len(middles) else 0.5
        is_near = np.abs(positions - self.positions[nearest]) <= (reach if is_loose else 1e-9)
        # Several bars of one call at one tick are a histogram's.
        is_shared = style == "bars" and stands_here and len(set(nearest)) < len(nearest)
        return nearest if is_near.all() and not is_shared else none

    def as_numbers(self, positions: Array) -> Array:
        """pandas puts bars at 0, 1, 2... and writes their real x values on the ticks."""
        counts_up = np.array_equal(self.positions, np.arange(len(self.labels)))
        if self.labels and counts_up and np.isin(positions.round(9), self.positions).all():
            try:
                return np.asarray(np.array(self.labels, dtype=float)[positions.round().astype(int)])
            except ValueError:
                pass
        return positions


def layers(drawn: list[Marks], axes: list[Categories], legend: dict[int, str]) -> list[Layer]:
    """`legend` names the series by their colours."""
    found = []
    for marks in drawn:
        shown = np.isfinite(marks.points).all(axis=1)
        if not shown.any():
            continue
        colours, columns = np.resize(marks.colours, len(marks.points))[shown], marks.points[shown].T
        points, slots = [], []
        for number, (axis, column) in enumerate(zip(axes, columns, strict=True)):
            points.append(axis.as_numbers(column))
            slots.append(axis.slots(column, marks.style, marks.along == number))
        places = np.column_stack(slots)
        found.append(
            Layer(
                views.pack(np.column_stack(points)),
                views.pack(colours),
                marks.joined,
                marks.style,
                views.pack(places) if places.max() >= 0 else None,
                legend.get(colours[0], "") if (colours == colours[0]).all() else "",
            )
        )
    return found
