"""Turn a `Value` back into ordinary Python objects, for a `satisfies` rule to work on."""

import datetime
from typing import Any

import numpy as np

from grader.checks.values import views
from grader.checks.values.model import (
    Atom,
    DataTable,
    Formula,
    ItemList,
    Members,
    Numbers,
    Object,
    Pairs,
    Panel,
    Plot,
    Value,
)


def restore(value: Value) -> Any:
    return restore_like(value, value)


def restore_like(value: Value, model: Value) -> Any:
    """Restore `value` in the containers of `model`, so that a rule need expect only those."""
    if isinstance(model, Object) and not model.is_dataclass:
        value, model = value.attributes if isinstance(value, Object) else value, model.attributes
    if isinstance(model, Pairs) and (pairs := views.as_pairs(value)) is not None:
        models = dict(zip(map(views.key, model.keys), model.values, strict=True))
        return {
            _hashable(key): restore_like(item, models.get(views.key(key), item))
            for key, item in zip(pairs.keys, pairs.values, strict=True)
        }
    if views.length(value) is not None:
        return _sequence(value, value if views.length(model) is None else model)
    match value:
        case Pairs():
            return restore(value)
        case Numbers():
            return views.as_number(value)
        case Members():
            return set(map(_hashable, value.items))
        case Atom():
            return _atom(value)
        case Formula():
            raise TypeError("a formula cannot be restored")
        case Plot():
            return [_panel(panel) for panel in value.panels]
    return value


def _sequence(value: Value, model: Value) -> Any:
    if isinstance(model, DataTable):
        return _table(value, model)
    if isinstance(model, ItemList) and model.kind != "array":
        items = views.items(value)
        # Past the end of the model, its last item stands for the rest.
        models = model.items + model.items[-1:] * len(items) if model.items else items
        restored = [restore_like(item, like) for item, like in zip(items, models, strict=False)]
        return tuple(restored) if model.kind == "tuple" else restored
    if (array := views.as_array(value)) is not None:
        # Labels given as True and False must bear arithmetic, as the solution's 1 and 0 do.
        counts = array.dtype == bool and isinstance(model, Numbers) and model.dtype != "?"
        return array.astype(int) if counts else array.copy()
    mixed = np.array([restore(item) for item in views.items(value)], dtype=object)
    return mixed.astype(str) if all(isinstance(item, str) for item in mixed.flat) else mixed


def _table(value: Value, model: DataTable) -> Any:
    import pandas as pd

    if not isinstance(value, DataTable):
        rows = [restore(item) for item in views.items(value)]
        if model.kind == "series":
            return pd.Series(rows)
        frame = pd.DataFrame(rows)
        if frame.shape[1] == len(model.names):
            frame.columns = list(map(_hashable, model.names))
        return frame
    index = pd.Index(list(map(_hashable, views.items(value.index))))
    index.names = list(map(_hashable, value.index_names))
    columns = [pd.Series(list(map(restore, views.items(each))), index) for each in value.columns]
    names = list(map(_hashable, value.names))
    if value.kind == "series":
        return columns[0].rename(names[0])
    return pd.DataFrame(dict(enumerate(columns)), index).set_axis(pd.Index(names), axis=1)


def _hashable(value: Value) -> Any:
    if isinstance(value, Members):
        return frozenset(map(_hashable, value.items))
    if views.length(value) is not None:
        return tuple(map(_hashable, views.items(value)))
    return restore(value)


def _atom(value: Atom) -> Any:
    match value.kind:
        case "bytes":
            return bytes.fromhex(value.text)
        case "integer":
            return int(value.text, 16)
        case "time":
            return (datetime.datetime if "T" in value.text else datetime.time).fromisoformat(
                value.text
            )
        case "duration":
            return datetime.timedelta(microseconds=int(value.text))
    raise TypeError(f"a {value.text} cannot be restored")


def _panel(panel: Panel) -> dict[str, Any]:
    points, colours = views.marks([layer for layer in panel.layers if layer.style != "box"])
    return {
        "points": points,
        "colours": colours,
        "lines": [restore(layer.points) for layer in panel.layers if layer.joined],
        "images": [restore(image) for image in panel.images],
        "xlabel": panel.xlabel,
        "ylabel": panel.ylabel,
        "title": panel.title,
        "legend": panel.legend,
        "xticks": panel.xticks,
        "yticks": panel.yticks,
    }
