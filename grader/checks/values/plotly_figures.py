"""Describe a Plotly figure in the same terms as one of matplotlib."""

import datetime
import numbers
import sys
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.checks.values import views
from grader.checks.values.model import Array, Panel, Plot
from grader.checks.values.plot_layers import Categories, Marks, layers

_EPOCH = np.datetime64("1970-01-01", "us")
_WHISKER = 1.5


def describe(value: Any) -> Plot | None:
    classes = sys.modules.get("plotly.basedatatypes")
    if classes is None or not isinstance(value, classes.BaseFigure):
        return None
    subplots: dict[tuple[str, str], list[Any]] = {}
    for trace in value.data:
        if trace.visible in (None, True):
            axes = getattr(trace, "xaxis", None) or "x", getattr(trace, "yaxis", None) or "y"
            subplots.setdefault(axes, []).append(trace)
    return Plot([_panel(value.layout, axes, traces) for axes, traces in subplots.items()])


class _Axis:
    """Gives each name the next place, as Plotly does."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}

    def place(self, values: Any) -> Array:
        array = np.asarray(values)
        if array.dtype.kind == "M" or any(isinstance(each, datetime.date) for each in array[:1]):
            return np.asarray((array.astype("M8[us]") - _EPOCH) / np.timedelta64(1, "D"))
        if array.dtype.kind in "iuf" or all(isinstance(e, numbers.Real | None) for e in array):
            return array.astype(float)
        places = [self._places.setdefault(str(each), len(self._places)) for each in array]
        return np.array(places, dtype=float)

    @property
    def categories(self) -> Categories:
        return Categories(np.arange(len(self._places), dtype=float), list(self._places), True)


def _panel(layout: Any, names: tuple[str, str], traces: list[Any]) -> Panel:
    axes, drawn, images, legend = [_Axis(), _Axis()], list[Marks](), [], {}
    for number, trace in enumerate(traces):
        if trace.type == "heatmap" and trace.z is not None:
            images.append(views.pack(np.array(trace.z, dtype=float)))
            for axis, labels in zip(axes, (trace.x, trace.y), strict=True):
                axis.place([] if labels is None else list(map(str, labels)))
            continue
        colours = _colours(trace, number)
        drawn += _marks(trace, axes, colours)
        if trace.name and len(colours) == 1:
            legend[int(colours[0])] = trace.name
    categories = [axis.categories for axis in axes]
    xlabel, ylabel = (_title(layout, name) for name in names)
    return Panel(
        layers(drawn, categories, legend),
        images,
        xlabel,
        ylabel,
        layout.title.text or "",
        list(legend.values()),
        *(each.labels for each in categories),
    )


def _title(layout: Any, name: str) -> str:
    """Facets share their axes, and only the first has the title."""
    axis = getattr(layout, f"{name[0]}axis{name[1:]}", None)
    if axis is not None and not axis.title.text and axis.matches:
        axis = getattr(layout, f"{axis.matches[0]}axis{axis.matches[1:]}", None)
    return "" if axis is None else (axis.title.text or "").strip()


def _colours(trace: Any, number: int) -> Array:
    given = (getattr(getattr(trace, part, None), "color", None) for part in ("marker", "line"))
    colour = next((each for each in given if each is not None), f"trace {number}")
    each = [colour] if np.ndim(colour) == 0 else colour
    return np.array([zlib.crc32(str(one).encode()) for one in each])


def _marks(trace: Any, axes: list[_Axis], colours: Array) -> Iterator[Marks]:
    if trace.type == "pie":
        names = [] if trace.labels is None else list(map(str, trace.labels))
        yield _bars(axes[0].place(names), trace.values, colours, 0)
    if trace.type not in ("scatter", "scattergl", "bar", "box", "histogram"):
        return
    given = [trace.x, trace.y]
    lies = trace.y is None if trace.type == "box" else trace.x is None and trace.type == "histogram"
    along = int(trace.orientation == "h" or lies) if hasattr(trace, "orientation") else 0
    places, values = given[along], given[1 - along]
    if trace.type == "histogram" and places is not None:
        yield _histogram(trace, axes[along], places, values, colours, along)
    if values is None or trace.type == "histogram":
        return
    if places is None:
        places = [trace.name or ""] * len(values) if trace.type == "box" else range(len(values))
    count = min(len(places), len(values))
    places, values = axes[along].place(places)[:count], axes[1 - along].place(values)[:count]
    if trace.type == "bar":
        yield _bars(places, values, colours, along)
    elif trace.type == "box":
        for place in np.unique(places):
            yield from _box(place, values[(places == place) & np.isfinite(values)], colours, along)
    else:
        joined = "lines" in (trace.mode or "lines")
        points = _points(places, values, along)
        yield Marks(points, colours, "line" if joined else "dots", joined=joined)


def _bars(places: Array, heights: Any, colours: Array, along: int) -> Marks:
    """Plotly piles up the bars of one trace that have the same place."""
    distinct, first, slots = np.unique(places, return_index=True, return_inverse=True)
    weights = None if heights is None else np.nan_to_num(np.asarray(heights, dtype=float))
    points = _points(distinct, np.bincount(slots, weights), along)
    return Marks(points, np.resize(colours, len(places))[first], "bars", along)


def _histogram(
    trace: Any, axis: _Axis, samples: Any, weights: Any, colours: Array, along: int
) -> Marks:
    """The browser chooses the bins, so each distinct sample stands for one."""
    places = axis.place(samples)
    bars = _bars(places, None if trace.histfunc in (None, "count") else weights, colours, along)
    if trace.histfunc == "avg":
        bars.points[:, 1 - along] /= np.unique(places, return_counts=True)[1]
    return bars


def _box(place: float, samples: Array, colours: Array, along: int) -> Iterator[Marks]:
    if not len(samples):
        return
    lower, median, upper = np.percentile(samples, [25, 50, 75])
    reach = _WHISKER * (upper - lower)
    is_within = (samples >= lower - reach) & (samples <= upper + reach)
    ends = samples[is_within].min(initial=lower), samples[is_within].max(initial=upper)
    for values in ([ends[0], lower, median, upper, ends[1]], samples[~is_within]):
        points = _points(np.full(len(values), place), np.asarray(values), along)
        yield Marks(points, colours[:1], "box", along)


def _points(places: Array, values: Array, along: int) -> Array:
    return np.column_stack([values, places] if along else [places, values]).astype(float)
