"""Describe what matplotlib has drawn, in the same terms whichever call drew it."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any, cast

import numpy as np

from grader.checks.values import views
from grader.checks.values.model import Array, Layer, Numbers, Panel, Plot, Style


def describe(value: object) -> Plot | None:
    """The plot that an Axes, a Figure, or something that belongs to one, stands for."""
    found = _axes(value)
    return None if found is None else Plot([_panel(axes) for axes in found])


def describe_all(value: object) -> Plot | None:
    """As `describe`, but also for several at once, such as the result of `plt.subplots`."""
    found = dict.fromkeys(_all_axes(value, depth=3))
    return Plot([_panel(axes) for axes in found]) if found else describe(value)


def _all_axes(value: object, depth: int) -> Iterator[Any]:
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
    layers = [layer for marks in _marks(axes) if (layer := _layer(axes, *marks)).colours.data]
    legend = axes.get_legend()
    return Panel(
        layers,
        list(_images(axes)),
        _axis_label(axes, "x"),
        _axis_label(axes, "y"),
        " ".join(filter(None, map(axes.get_title, ("left", "center", "right")))),
        [text.get_text() for text in legend.get_texts()] if legend else [],
    )


def _axis_label(axes: Any, name: str) -> str:
    """Axes that share an axis, or a label for the whole figure, need say it only once."""
    sharing = getattr(axes, f"get_shared_{name}_axes")().get_siblings(axes)
    labels = [getattr(each, f"get_{name}label")() for each in (axes, *sharing)]
    labels.append(getattr(axes.figure, f"get_sup{name}label")())
    return next(filter(None, map(str.strip, labels)), "")


def _marks(axes: Any) -> Iterator[tuple[Any, Any, Style]]:
    """The points of each artist, their colours, and how they are drawn."""
    from matplotlib.collections import LineCollection, PathCollection
    from matplotlib.container import BarContainer

    for line in axes.lines:
        # axhline and its like are in other coordinates: they are guides, not data.
        if line.get_visible() and line.get_transform() == axes.transData:
            joined = line.get_linestyle() != "None"
            colour = line.get_color() if joined else line.get_markerfacecolor()
            yield line.get_xydata(), colour, "line" if joined else "dots"
    for collection in axes.collections:
        if isinstance(collection, PathCollection) and collection.get_visible():
            collection.update_scalarmappable()
            faces = collection.get_facecolor()
            yield (
                collection.get_offsets(),
                faces if len(faces) else collection.get_edgecolor(),
                "dots",
            )
        elif isinstance(collection, LineCollection) and collection.get_visible():
            for segment in collection.get_segments():
                yield segment, collection.get_edgecolor(), "line"
    for bars in axes.containers:
        if isinstance(bars, BarContainer):
            tips = [
                (bar.get_width(), bar.get_center()[1])
                if bars.orientation == "horizontal"
                else (bar.get_center()[0], bar.get_height())
                for bar in bars
            ]
            yield tips, [bar.get_facecolor() for bar in bars], "bars"


def _layer(axes: Any, marks: Any, colour: Any, style: Style) -> Layer:
    from matplotlib.colors import to_rgba_array

    points = _floats(marks).reshape(-1, 2)
    rgb = (to_rgba_array(colour)[:, :3] * 255).round().astype(int)
    colours = np.resize(rgb @ (65536, 256, 1), len(points))
    drawn = np.isfinite(points).all(axis=1)
    x, y = points[drawn].T
    points = np.column_stack([_as_labelled(axes.xaxis, x), _as_labelled(axes.yaxis, y)])
    return Layer(views.pack(points), views.pack(colours[drawn]), style == "line", style)


def _as_labelled(axis: Any, positions: Array) -> Array:
    """pandas puts bars at 0, 1, 2... and writes their real x values on the ticks."""
    from matplotlib.category import StrCategoryLocator
    from matplotlib.ticker import FixedLocator

    if isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator):
        ticks = np.asarray(axis.get_majorticklocs())
        if (
            np.array_equal(ticks, np.arange(len(ticks)))
            and np.isin(positions.round(9), ticks).all()
        ):
            with suppress(ValueError):
                labels = np.array(axis.get_major_formatter().format_ticks(ticks), dtype=float)
                return np.asarray(labels[positions.round().astype(int)])
    return positions


def _images(axes: Any) -> Iterator[Numbers]:
    from matplotlib.collections import QuadMesh

    meshes = [each for each in axes.collections if isinstance(each, QuadMesh)]
    for image in (*axes.images, *meshes):
        if image.get_visible() and image.get_array() is not None:
            yield views.pack(_floats(image.get_array()))


def _floats(values: Any) -> Array:
    filled: Array = np.ma.asarray(values, dtype=float).filled(np.nan)
    return filled
