"""A fingerprint of a wrong value. Answers that make the same mistake share it."""

import hashlib
from itertools import chain

import numpy as np

from grader.checks.compare import partitions, rows
from grader.checks.rules import Rule, SameFrame, SamePartition, SamePlot, SameRows
from grader.checks.values import views
from grader.checks.values.model import Array, DataTable, Panel, Plot, Value

_BITS = 20
# Short decimals and halves are common values. Scaled by this, none sits on a rounding boundary.
_OFF_GRID = 0.7390851332151607


def fingerprint(value: Value, rule: Rule) -> str:
    """It leaves out what the rule leaves out, such as the order of rows."""
    if isinstance(value, Plot):
        styles = {layer.style for panel in value.panels for layer in panel.layers}
        counted = sorted(styles) if isinstance(rule, SamePlot) and rule.style else []
        return _digest(*map(_panel, value.panels), *counted)
    if isinstance(rule, SamePartition) and views.is_flat(value):
        return of_bytes(partitions.group_numbers(value).tobytes())
    if isinstance(rule, SameFrame) and isinstance(value, DataTable):
        columns = zip(value.names, value.columns, strict=True)
        named = ((views.key(name) * (value.kind == "frame"), column) for name, column in columns)
        return _digest(*sorted(name + _value(column, rule.row_order) for name, column in named))
    return _value(value, not isinstance(rule, SameRows))


def of_bytes(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def _digest(*texts: str) -> str:
    return of_bytes("\0".join(texts).encode())


def _value(value: Value, ordered: bool) -> str:
    numbers: list[complex] = []
    if ordered or views.length(value) is None:
        forms = [views.separate(value, numbers)]
    else:
        forms = []
        for form, group in sorted(rows.by_form(views.items(value)).items()):
            forms += [form] * len(group)
            numbers += chain.from_iterable(sorted(group, key=_roughly))
    return _digest(*forms, of_bytes(_coarse(np.array(numbers)).tobytes()))


def _roughly(row: list[complex]) -> list[str]:
    return [f"{round(number.real, 9) + 0.0:.6g}" for number in row]


def _panel(panel: Panel) -> str:
    layers = [layer for layer in panel.layers if layer.style != "trim"]
    drawn = np.unique(_coarse(views.marks(layers)[0]), axis=0)
    pixels = [_coarse(views.unpack(image).ravel()) for image in panel.images]
    content = of_bytes(np.concatenate([drawn.ravel(), *pixels]).tobytes())
    return f"{content} {bool(panel.xlabel)} {bool(panel.ylabel)} {_named(panel)}"


def _named(panel: Panel) -> list[str]:
    """The same bars under other labels are another answer."""
    has_categories = panel.images or any(layer.style in ("bars", "box") for layer in panel.layers)
    return [*panel.xticks, *panel.yticks] if has_categories else []


def _coarse(array: Array) -> Array:
    """Whole numbers stay exact, and others keep about six digits."""
    if np.iscomplexobj(array):
        array = np.concatenate([array.real, array.imag]) if array.imag.any() else array.real
    array = array + 0.0
    whole = array.round()
    mantissa, exponent = np.frexp(array * _OFF_GRID)
    rough = np.ldexp((mantissa * 2**_BITS).round(), exponent - _BITS) / _OFF_GRID
    coarse = np.where(np.abs(array - whole) <= 1e-9 + 1e-12 * np.abs(array), whole + 0.0, rough)
    return np.where(np.isnan(coarse), np.nan, coarse)
