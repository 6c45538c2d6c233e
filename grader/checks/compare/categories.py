"""Put the bars, boxes and cells of two plots in one order, by the labels of their categories."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from grader.checks.compare.difference import Differs
from grader.checks.failure_messages import Why
from grader.checks.values import views
from grader.checks.values.model import Array, Layer, Panel

_MAX_LOOSE = 200
_STANDING = ("bars", "box")


def aligned(panel: Panel, expected: Panel, needs_labels: bool) -> tuple[Panel, Panel]:
    """Both panels, with each mark at the number of the solution's category that it belongs to."""
    for axis in (0, 1):
        found, wanted = _ticks(panel, axis), _ticks(expected, axis)
        if not wanted:
            continue
        if expected.images and panel.images:
            panel = _with_cells_in_order(panel, expected, axis, needs_labels)
        if not expected.layers or any(_slots(each, axis) is None for each in expected.layers):
            continue
        stands = any(layer.style in _STANDING for layer in expected.layers)
        if not any(_slots(layer, axis) is not None for layer in panel.layers):
            found = []
        if _ticks(panel, 1 - axis) and not found:
            continue  # It is drawn on its side, which the comparison of the points will say.
        if (order := _order(found, wanted, needs_labels and stands)) is not None:
            shifts, own_shifts = _series_shifts(panel.layers, expected.layers, axis)
            panel = _moved(panel, axis, order, shifts)
            expected = _moved(expected, axis, range(len(wanted)), own_shifts)
    return panel, expected


def _order(found: list[str], wanted: list[str], needs_labels: bool) -> Sequence[int] | None:
    """The solution's category for each of the student's, or None to go by coordinates."""
    is_coded = all(map(_is_code, wanted))
    if found and set(range(len(wanted))) <= set(order := _matches(found, wanted)):
        return order
    # Codes such as 0 and 1 may be given names, and a lone category needs none.
    is_renamed = len(wanted) == 1 or (is_coded and not any(map(_is_code, found)))
    is_counted = wanted == [str(number + 1) for number in range(len(wanted))]
    if len(found) == len(wanted) and (is_renamed or not needs_labels):
        return range(len(found))
    if needs_labels and found and not (is_coded and is_counted):
        missing = wanted[min(set(range(len(wanted))) - set(order))]
        raise Differs(Why.MISSING_LABELS, "categories", note=f"missing: {missing!r}")
    if needs_labels and not is_coded and len(wanted) > 1:
        raise Differs(Why.NO_CATEGORY_LABELS)
    return None


def _matches(found: list[str], wanted: list[str]) -> list[int]:
    """For each label found, the position of the one wanted, or a position past them all."""
    order: dict[int, int] = {}
    for normal in (str, _words):
        free: dict[object, list[int]] = {}
        for position in sorted(set(range(len(wanted))) - set(order.values()), reverse=True):
            free.setdefault(normal(wanted[position]), []).append(position)
        for number, label in enumerate(found):
            if number not in order and free.get(normal(label)):
                order[number] = free[normal(label)].pop()
    for number, label in enumerate(found if len(found) + len(wanted) <= _MAX_LOOSE else ()):
        left = set(range(len(wanted))) - set(order.values())
        alike = [each for each in left if _is_alike(_words(label), _words(wanted[each]))]
        if number not in order and len(alike) == 1:
            order[number] = alike[0]
    return [order.get(number, len(wanted) + number) for number in range(len(found))]


def _words(label: str) -> tuple[str, ...]:
    text = label[:200].casefold().replace("\N{MINUS SIGN}", "-").removesuffix(" 00:00:00")
    words = re.findall(r"(?<!\w)-?\d+(?:\.\d+)?|\d+|[^\W\d_]+|[<>+]", text)
    return tuple(f"{float(word):.12g}" if word[-1].isdecimal() else word for word in words)


def _is_alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Such as "Jan" and "January", or "4" and "4 cylinders"."""
    short, long = sorted((one, other), key=lambda words: len("".join(words)))
    return bool(short) and all(
        any(word == each or (word.isalpha() and each.startswith(word)) for each in long)
        for word in short
    )


def _is_code(label: str) -> bool:
    words = _words(label)
    return len(words) == 1 and (words[0][-1].isdecimal() or words[0] in ("true", "false"))


def _series_shifts(
    layers: list[Layer], expected: list[Layer], axis: int
) -> tuple[dict[str, float], dict[str, float]]:
    """Where several series share a category, a place of its own within it for each."""
    wanted = _all_series(expected, axis)
    taken = {
        (slot, _series(layer))
        for layer in expected
        if layer.style in _STANDING and (slots := _slots(layer, axis)) is not None
        for slot in slots.tolist()
    }
    if len(taken) == len({slot for slot, _ in taken}):
        return {}, {}
    found = _all_series(layers, axis)
    order: Sequence[int] = _matches(found, wanted)
    is_named = not any(name.startswith("#") for name in wanted)
    if not (is_named and set(range(len(wanted))) <= set(order)):
        order = range(len(found))
    step = 0.5 / len(wanted)
    return (
        {name: step * min(place, len(wanted)) for name, place in zip(found, order, strict=True)},
        {name: step * place for place, name in enumerate(wanted)},
    )


def _all_series(layers: list[Layer], axis: int) -> list[str]:
    ranked = sorted(layers, key=lambda layer: layer.style not in _STANDING)
    return list(dict.fromkeys(_series(each) for each in ranked if _slots(each, axis) is not None))


def _series(layer: Layer) -> str:
    return layer.series or f"#{layer.colours.data[:8].hex()}"


def _moved(panel: Panel, axis: int, order: Sequence[int], shifts: dict[str, float]) -> Panel:
    def moved(layer: Layer) -> Layer:
        if (slots := _slots(layer, axis)) is None:
            return layer
        points = views.unpack(layer.points).copy()
        points[:, axis] = places.take(slots, mode="clip") + shifts.get(_series(layer), 0)
        return replace(layer, points=views.pack(points))

    places = np.asarray(order)
    return replace(panel, layers=list(map(moved, panel.layers)))


def _with_cells_in_order(panel: Panel, expected: Panel, axis: int, needs_labels: bool) -> Panel:
    found, wanted = _ticks(panel, axis), _ticks(expected, axis)
    image, model = views.unpack(panel.images[0]), expected.images[0]
    across = 1 - axis
    if min(image.ndim, len(model.shape)) < 2 or image.shape[:2] != model.shape[:2]:
        return panel
    # Seaborn leaves labels out where they would not fit.
    if len(wanted) != model.shape[across] or len(found) not in (0, len(wanted)):
        return panel
    if set(found) == set(_ticks(expected, across)) != set(wanted) and found:
        raise Differs(Why.SWAPPED_AXES)
    order = _order(found, wanted, needs_labels and not all(map(_is_code, wanted)))
    if order is None:
        return panel
    in_order = views.pack(image.take(np.argsort(order), across))
    return replace(panel, images=[in_order, *panel.images[1:]])


def _ticks(panel: Panel, axis: int) -> list[str]:
    return panel.yticks if axis else panel.xticks


def _slots(layer: Layer, axis: int) -> "Array | None":
    slots = None if layer.slots is None else views.unpack(layer.slots)[:, axis]
    return slots if slots is not None and len(slots) and slots.min() >= 0 else None
