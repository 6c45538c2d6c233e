"""Show a value in a few short lines."""

from collections.abc import Iterable

from grader.checks.values import views
from grader.checks.values.model import (
    Atom,
    DataTable,
    Formula,
    Members,
    Numbers,
    Object,
    Outcome,
    Pairs,
    Panel,
    Plot,
    Typed,
    Value,
)
from grader.terminal import printable

_ITEMS = 8
_LENGTH = 300


def excerpt(value: Value) -> str:
    text = _show(value, depth=3)
    if isinstance(value, Numbers) and max(value.shape, default=0) > _ITEMS:
        return f"{shorten(text)} of shape {value.shape}"
    return shorten(text)


def shorten(text: str) -> str:
    return printable(text if len(text) <= _LENGTH else text[: _LENGTH - 1] + "…")


def _show(value: Value, depth: int) -> str:
    if (number := views.as_number(value)) is not None:
        return str(number) if isinstance(number, int) else f"{number + 0.0:.10g}"
    if value is None or isinstance(value, str):
        return repr(value and value[:_LENGTH])
    if isinstance(value, Atom):
        return f"<{value.kind} {value.text[:_LENGTH]}".rstrip() + ">"
    if isinstance(value, Formula):
        return value.text[:_LENGTH]
    if isinstance(value, Typed):
        return f"{_show(value.value, depth)} of type {value.types[:_LENGTH]}"
    if isinstance(value, Outcome):
        name = value.kinds[0].rpartition(".")[2] if value.kinds else "no error"
        return f"{name}: {value.message}" if value.message else name
    if not depth:
        return "…"
    if isinstance(value, Plot):
        return _join(map(_panel, value.panels[:_ITEMS]), len(value.panels)) or "an empty figure"
    if isinstance(value, Object):
        return value.name[:_LENGTH] + _show(value.attributes, depth)
    if isinstance(value, Pairs):
        pairs = zip(value.keys[:_ITEMS], value.values, strict=False)
        shown = (f"{_show(key, depth - 1)}: {_show(item, depth - 1)}" for key, item in pairs)
        return f"{{{_join(shown, len(value.keys))}}}"
    if isinstance(value, DataTable) and value.kind == "frame":
        columns = _show(Pairs(value.names, list(value.columns)), depth)
        return f"DataFrame of {views.length(value)} rows {columns}"
    items = views.items(_head(value))
    text = _join((_show(item, depth - 1) for item in items[:_ITEMS]), len(items))
    return f"{{{text}}}" if isinstance(value, Members) else f"[{text}]"


def _head(value: Value) -> Value:
    return views.pack(views.unpack(value)[: _ITEMS + 1]) if isinstance(value, Numbers) else value


def _join(shown: Iterable[str], count: int) -> str:
    return ", ".join([*shown, "…"] if count > _ITEMS else shown)


def _panel(panel: Panel) -> str:
    count = sum(layer.points.shape[0] for layer in panel.layers)
    content = "an image" if panel.images else f"{count} points"
    return f"a plot of {content} (x: {panel.xlabel[:40]!r}, y: {panel.ylabel[:40]!r})"
