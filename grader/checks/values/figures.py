"""Describe what matplotlib has drawn, in the same terms whichever call drew it."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any, cast

import numpy as np
from msgspec import structs

from grader.checks.values import boxes, plotly_figures, views
from grader.checks.values.model import Array, Numbers, Panel, Plot, Style
from grader.checks.values.plot_layers import Categories, Marks, layers


def describe(value: object) -> Plot | None:
    """The plot that an Axes, a Figure, or something that belongs to one, stands for."""
    found = _axes(value)
    return (
        plotly_figures.describe(value) if found is None else Plot([_panel(axes) for axes in found])
    )


def describe_all(value: object) -> Plot | None:
    """As `describe`, but also for several at once, such as the result of `plt.subplots`."""
    found = dict.fromkeys(_all_axes(value, depth=3))
    return Plot([_panel(axes) for axes in found]) if found else describe(value)


def without(plot: Plot, style: Style) -> Plot:
    def kept(panel: Panel) -> Panel:
        return structs.replace(panel, layers=[each for each in panel.layers if each.style != style])

    return Plot(list(map(kept, plot.panels)))


def _all_axes(value: object, depth: int) -> Iterator[Any]:
    if isinstance(value, dict):  # As `boxplot` returns.
        value = list(value.values())
    if not isinstance(value, list | tuple | np.ndarray):
        yield from _axes(value) or ()
    elif depth:
        for item in value.flat if isinstance(value, np.ndarray) else value:
            yield from _all_axes(item, depth - 1)


def _axes(value: Any) -> list[Any] | None:
    if "matplotlib.figure" not in sys.modules:
        return None
    from matplotlib.artist import Artist
    from matplotlib.figure import FigureBase

    if isinstance(value, ModuleType) and value.__name__ == "matplotlib.pyplot":
        value = value.gcf()
    if not isinstance(value, Artist):
        # scikit-learn's displays and seaborn's grids
        value = getattr(value, "ax_", None) or getattr(value, "figure", None)
    if isinstance(value, FigureBase):
        return [axes for axes in cast(Any, value).axes if axes.get_label() != "<colorbar>"]
    return [value.axes] if isinstance(value, Artist) and value.axes is not None else None


def _panel(axes: Any) -> Panel:
    categories = [_categories(axes.xaxis), _categories(axes.yaxis)]
    legend = axes.get_legend()
    return Panel(
        layers(_marks(axes, categories), categories, dict(_series(legend)) if legend else {}),
        list(_images(axes)),
        _axis_label(axes, "x"),
        _axis_label(axes, "y"),
        " ".join(filter(None, map(axes.get_title, ("left", "center", "right")))),
        [text.get_text() for text in legend.get_texts()] if legend else [],
        *(axis.labels for axis in categories),
    )


def _axis_label(axes: Any, name: str) -> str:
    """Axes that share an axis, or a label for the whole figure, need say it only once."""
    sharing = getattr(axes, f"get_shared_{name}_axes")().get_siblings(axes)
    labels = [getattr(each, f"get_{name}label")() for each in (axes, *sharing)]
    labels.append(getattr(axes.figure, f"get_sup{name}label")())
    return next(filter(None, map(str.strip, labels)), "")


def _marks(axes: Any, categories: list[Categories]) -> list[Marks]:
    from matplotlib.patches import PathPatch

    bars = list(_bars(axes))
    shapes = [patch for patch in axes.patches if isinstance(patch, PathPatch)]
    fills = [(_centre(patch.get_path().vertices), _rgb(patch.get_facecolor())) for patch in shapes]
    is_nominal = [axis.is_nominal for axis in categories]
    lines = [
        replace(line, style="trim") if boxes.is_error_bar(line, bars, is_nominal) else line
        for line in boxes.with_boxes(list(_lines(axes)), fills)
    ]
    return [*lines, *_collections(axes), *bars]


def _lines(axes: Any) -> Iterator[Marks]:
    for line in axes.lines:
        # axhline and its like are in other coordinates: they are guides, not data.
        if line.get_visible() and line.get_transform() == axes.transData:
            joined = line.get_linestyle() != "None"
            colour = _rgb(line.get_color() if joined else line.get_markerfacecolor())
            course: Style = "line" if line.get_drawstyle() == "default" else "steps"
            style: Style = course if joined else "dots"
            yield Marks(_points(line.get_xydata()), colour, style, joined=joined)


def _collections(axes: Any) -> Iterator[Marks]:
    from matplotlib.collections import LineCollection, PathCollection

    for collection in axes.collections:
        if isinstance(collection, PathCollection) and collection.get_visible():
            collection.update_scalarmappable()
            faces = collection.get_facecolor()
            colours = _rgb(faces if len(faces) else collection.get_edgecolor())
            yield Marks(_points(collection.get_offsets()), colours, "dots")
        elif isinstance(collection, LineCollection) and collection.get_visible():
            for segment in collection.get_segments():
                yield Marks(_points(segment), _rgb(collection.get_edgecolor()), "line", joined=True)


def _bars(axes: Any) -> Iterator[Marks]:
    from matplotlib.container import BarContainer

    for bars in axes.containers:
        if isinstance(bars, BarContainer):
            lies = bars.orientation == "horizontal"
            tips = [
                (bar.get_width(), bar.get_center()[1])
                if lies
                else (bar.get_center()[0], bar.get_height())
                for bar in bars
            ]
            colours = _rgb([bar.get_facecolor() for bar in bars])
            yield Marks(_points(tips), colours, "bars", int(lies))


def _categories(axis: Any) -> Categories:
    from matplotlib.category import StrCategoryLocator
    from matplotlib.ticker import FixedLocator

    if not isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator):
        return Categories()
    ticks = np.asarray(axis.get_majorticklocs(), dtype=float)
    labels, order = axis.get_major_formatter().format_ticks(ticks), np.argsort(ticks)
    is_nominal = bool(getattr(axis.get_units(), "_mapping", None))
    return Categories(ticks[order], [str(labels[position]) for position in order], is_nominal)


def _series(legend: Any) -> Iterator[tuple[int, str]]:
    """Each colour in the legend, with its text."""
    for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
        read = getattr(handle, "get_facecolor", None) or getattr(handle, "get_color", None)
        yield from ((int(colour), text.get_text()) for colour in (_rgb(read())[:1] if read else ()))


def _rgb(colour: Any) -> Array:
    from matplotlib.colors import to_rgba_array

    channels = (to_rgba_array(colour)[:, :3] * 255).round().astype(int)
    return np.asarray(channels @ (65536, 256, 1))


def _centre(corners: Any) -> Array:
    # The last corner only closes the path, and may be anywhere.
    inside = corners[:-1] if len(corners) > 1 else np.zeros((1, 2))
    return np.asarray((inside.min(axis=0) + inside.max(axis=0)) / 2)


def _points(values: Any) -> Array:
    return _floats(values).reshape(-1, 2)


def _images(axes: Any) -> Iterator[Numbers]:
    from matplotlib.collections import QuadMesh

    meshes = [each for each in axes.collections if isinstance(each, QuadMesh)]
    for image in (*axes.images, *meshes):
        if image.get_visible() and image.get_array() is not None:
            yield views.pack(_floats(image.get_array()))


def _floats(values: Any) -> Array:
    filled: Array = np.ma.asarray(values, dtype=float).filled(np.nan)
    return filled
