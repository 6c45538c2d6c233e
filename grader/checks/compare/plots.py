"""Compare two plots by what a reader would see in them."""

import numpy as np

from grader.checks.compare import categories, containers, partitions
from grader.checks.compare.difference import Differs, wrong_type
from grader.checks.failure_messages import Why
from grader.checks.rules import Close, SamePlot
from grader.checks.values import figures, views
from grader.checks.values.model import Array, Layer, Panel, Plot, Style, Value

POINT_TOLERANCE = 1e-3
CURVE_TOLERANCE = 1e-2
"""Both are fractions of the range that the solution's data covers on each axis."""
COLOUR_AGREEMENT = 0.9
_MAX_PANELS = 100
_MAX_LAYERS = 10_000
_MAX_DISTANCES = 5_000_000
_ROW = 2**20
_STYLES = {
    "dots": "dots, with no line between them",
    "line": "a line from point to point",
    "steps": "a line of steps",
    "bars": "bars",
    "box": "boxes",
}


def compare(got: Value, reference: Plot, rule: SamePlot) -> None:
    if not isinstance(got, Plot):
        raise wrong_type(got, reference)
    # Version 0.1 released a box as its strokes, and did not note styles.
    is_old = any(not layer.style for panel in reference.panels for layer in panel.layers)
    ignored: Style = "box" if is_old else "trim"
    unused, wanted = _drawn(got, ignored), _drawn(reference, ignored)
    if not unused:
        raise Differs(Why.NOTHING_DRAWN)
    if len(unused) < len(wanted):
        raise Differs(Why.TOO_FEW_PLOTS, note=f"{len(unused)}, expected {len(wanted)}")
    if len(unused) > len(wanted) + _MAX_PANELS or sum(len(p.layers) for p in unused) > _MAX_LAYERS:
        raise Differs(Why.TOO_MUCH_DRAWN)
    for expected in wanted:
        del unused[_matching_panel(unused, expected, rule)]


def _drawn(plot: Plot, ignored: Style) -> list[Panel]:
    panels = figures.without(plot, ignored).panels
    return [panel for panel in panels if panel.layers or panel.images]


def _matching_panel(panels: list[Panel], model: Panel, rule: SamePlot) -> int:
    differences: list[Differs] = []
    for position, panel in enumerate(panels):
        rank, expected = len(differences), model
        try:
            if rule.data:
                panel, expected = categories.aligned(panel, model, rule.labels)
                _images(panel, expected)
            shown = _data(panel, expected) if rule.data else panel.layers
            # The panel that has the right data is the one to complain about.
            rank = 0
            if rule.style:
                _style(shown, expected.layers, rule.data)
            if rule.colours:
                _colours(shown, expected.layers, rule.data)
            if rule.labels:
                _labels(panel, expected)
            return position
        except Differs as difference:
            differences.insert(rank, difference)
    raise differences[0]


def _labels(panel: Panel, expected: Panel) -> None:
    found = [panel.xlabel.casefold(), panel.ylabel.casefold()]
    wanted = [expected.xlabel.casefold(), expected.ylabel.casefold()]
    missing = [
        axis for axis, has, needs in zip("xy", found, wanted, strict=True) if needs and not has
    ]
    if missing:
        raise Differs(Why.NO_AXIS_LABELS) if missing[1:] else Differs(Why.NO_AXIS_LABEL, *missing)
    if found != wanted and found == wanted[::-1]:
        raise Differs(Why.SWAPPED_AXIS_LABELS)


def _images(panel: Panel, expected: Panel) -> None:
    if len(panel.images) < len(expected.images):
        raise Differs(Why.NO_IMAGE)
    for image, wanted in zip(panel.images, expected.images, strict=False):
        containers.compare(image, wanted, Close(POINT_TOLERANCE, 1e-9))


def _data(panel: Panel, expected: Panel) -> list[Layer]:
    """The layers that show the solution's data. Others are markers and guides, and are free."""
    if not expected.layers:
        return []
    points, wanted = views.marks(panel.layers)[0], views.marks(expected.layers)[0]
    scale = _Scale(wanted)
    faithful = _covered(panel.layers, expected.layers, scale)
    if len(_covered(expected.layers, faithful, scale)) == len(expected.layers):
        return faithful
    drawn = scale.find(wanted, points) >= 0
    if drawn.all():
        raise Differs(Why.EXTRA_DATA)
    if (scale.find(wanted, points[:, ::-1]) >= 0).all():
        raise Differs(Why.SWAPPED_AXES)
    x, y = wanted[drawn.argmin()]
    note = f"{(~drawn).sum()} of {len(drawn)} points are not drawn, such as ({x:.6g}, {y:.6g})"
    raise Differs(Why.WRONG_DATA, note=note)


def _covered(layers: list[Layer], by: list[Layer], scale: "_Scale") -> list[Layer]:
    """Those of `layers` that show nothing but what the others show."""
    points = views.marks(layers)[0]
    ends = np.cumsum([layer.points.shape[0] for layer in layers], dtype=int)
    found = np.split(scale.find(points, views.marks(by)[0]) >= 0, ends)
    lines = [layer for layer in by if layer.joined]
    cost = len(points) * sum(line.points.shape[0] for line in lines)
    if cost > _MAX_DISTANCES or len(layers) * len(lines) > _MAX_LAYERS:
        lines = []
    return [
        layer
        for layer, own in zip(layers, found, strict=False)
        if own.all() or (layer.joined and any(_same_curve(layer, each, scale) for each in lines))
    ]


def _same_curve(first: Layer, second: Layer, scale: "_Scale") -> bool:
    """Whether two lines take the same course, even if through other points."""
    one, other = (scale.unit(views.unpack(line.points)) for line in (first, second))
    return bool(_are_on(one, other).all() and _are_on(other, one).all())


def _are_on(points: Array, line: Array) -> Array:
    if len(line) < 2:
        return np.zeros(len(points), dtype=bool)
    spots, corners = points @ (1, 1j), line @ (1, 1j)
    offsets, steps = spots[:, None] - corners[:-1], np.diff(corners)
    along = np.nan_to_num((offsets / steps).real, posinf=0).clip(0, 1)
    return np.asarray(np.abs(offsets - along * steps).min(axis=1) <= CURVE_TOLERANCE)


def _style(layers: list[Layer], expected: list[Layer], same_data: bool) -> None:
    for style, noun in _STYLES.items():
        wanted = [layer for layer in expected if layer.style == style]
        found = [layer for layer in layers if layer.style == style]
        # A line through one point shows nothing but its marker.
        if style == "dots":
            found += [layer for layer in layers if layer.joined and layer.points.shape[0] == 1]
        if wanted and not found:
            raise Differs(Why.WRONG_STYLE, noun)
        if wanted and same_data:
            scale = _Scale(views.marks(expected)[0])
            if len(_covered(wanted, found, scale)) < len(wanted):
                raise Differs(Why.WRONG_STYLE, noun)
            if style == "line" and not _joins_alike(wanted, found, scale):
                raise Differs(Why.WRONG_COURSE)


def _joins_alike(expected: list[Layer], lines: list[Layer], scale: "_Scale") -> bool:
    """Whether the lines also pass between the points, where the solution's do."""
    courses = [scale.unit(views.unpack(line.points)) for line in expected]
    left = np.concatenate([(course[1:] + course[:-1]) / 2 for course in courses])
    left = left[:: 1 + len(left) * len(views.marks(lines)[0]) // _MAX_DISTANCES]
    for line in lines:
        left = left[~_are_on(left, scale.unit(views.unpack(line.points)))]
    return not len(left)


def _colours(layers: list[Layer], expected: list[Layer], same_data: bool) -> None:
    (points, colours), (wanted, groups) = views.marks(layers), views.marks(expected)
    if not len(wanted):
        return
    if not same_data:
        if len(np.unique(colours)) < len(np.unique(groups)):
            raise Differs(Why.TOO_FEW_COLOURS)
        return
    scale = _Scale(wanted)
    found, own = scale.find(wanted, points), scale.find(wanted, wanted)
    # Where points of different groups hide each other, any of their colours may be on top.
    clear = (found >= 0) & ~np.isin(own, own[groups != groups[own]])
    score = partitions.agreement(colours[found[clear]], groups[clear])
    if score < COLOUR_AGREEMENT:
        raise Differs(Why.WRONG_COLOURS, note=f"agreement {score:.2f}")


class _Scale:
    """Measures distances as fractions of the range of the solution's data."""

    def __init__(self, points: Array) -> None:
        self._origin = points.min(axis=0)
        span = np.ptp(points, axis=0)
        self._span = np.where(span > 0, span, np.maximum(np.abs(self._origin), 1e-6))

    def unit(self, points: Array) -> Array:
        scaled: Array = np.nan_to_num((points - self._origin) / self._span, nan=9).clip(-9, 9)
        return scaled

    def find(self, points: Array, among: Array) -> Array:
        """For each point, the position of one of `among` in the same place, or -1."""
        found = np.full(len(points), -1)
        cells, first = np.unique(self._cells(among), return_index=True)
        if len(cells):
            wanted = self._cells(points)
            for step in (0, 1, -1, _ROW, -_ROW, _ROW + 1, _ROW - 1, 1 - _ROW, -1 - _ROW):
                left = np.flatnonzero(found < 0)
                nearest = np.searchsorted(cells, wanted[left] + step).clip(max=len(cells) - 1)
                found[left] = np.where(cells[nearest] == wanted[left] + step, first[nearest], -1)
        return found

    def _cells(self, points: Array) -> Array:
        cells: Array = (self.unit(points) / POINT_TOLERANCE).round().astype(np.int64) @ (_ROW, 1)
        return cells
