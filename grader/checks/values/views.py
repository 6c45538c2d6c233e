"""Look at a value as numbers, a sequence or a mapping, whatever container it came in."""

from typing import Any

import numpy as np

from grader.checks.values.model import (
    Array,
    Atom,
    DataTable,
    Formula,
    ItemList,
    Layer,
    Members,
    Numbers,
    Object,
    Outcome,
    Pairs,
    Typed,
    Value,
)

_DTYPES = {"b": "?", "i": "<i8", "u": "<i8", "f": "<f8", "c": "<c16"}
_SCALARS = {bool, int, float}
LARGEST_EXACT_FLOAT = 2**53
FEWEST_POINTS = 4


def pack(array: Array) -> Numbers:
    dtype = _DTYPES[array.dtype.kind]
    return Numbers(dtype, array.shape, array.astype(dtype, copy=False).tobytes())


def unpack(value: Numbers) -> Array:
    return np.frombuffer(value.data, value.dtype).reshape(value.shape)


def as_number(value: Value) -> Any:
    """The single number that the value is, or None."""
    if isinstance(value, Numbers):
        return None if value.shape else unpack(value).item()
    return value if isinstance(value, int | float) else None


def as_array(value: Value) -> "Array | None":
    """The value as a rectangular array of numbers, if it is one."""
    match value:
        case Numbers():
            return unpack(value)
        case int() | float():
            return np.array(value) if _fits(value) else None
        case ItemList(items=items) if set(map(type, items)) <= _SCALARS:
            return np.array(items) if all(map(_fits, items)) else None
        case ItemList(items=items):
            return _stack(items)
        case DataTable(kind="series"):
            return as_array(value.columns[0])
        case DataTable():
            columns = _stack(value.columns)
            return None if columns is None else columns.swapaxes(0, 1)
    return None


def _fits(number: Any) -> bool:
    return isinstance(number, float) or -LARGEST_EXACT_FLOAT <= number <= LARGEST_EXACT_FLOAT


def _stack(values: "list[Value] | list[Numbers | ItemList]") -> "Array | None":
    rows: list[Array] = []
    for value in values:
        row = as_array(value)
        if row is None or (rows and row.shape != rows[0].shape):
            return None
        rows.append(row)
    return np.array(rows) if rows else None


def length(value: Value) -> int | None:
    """How many items a sequence has, or None for anything else."""
    match value:
        case ItemList():
            return len(value.items)
        case Numbers() if value.shape:
            return value.shape[0]
        case DataTable():
            return length(value.index)
    return None


def items(value: Value) -> list[Value]:
    """The items of a sequence or a set. Those of a frame are its rows."""
    match value:
        case ItemList() | Members():
            return value.items
        case Numbers(shape=(_,)) if value.dtype != "<c16":
            return list(unpack(value).tolist())
        case Numbers() if value.shape:
            return [pack(row) for row in unpack(value)]
        case DataTable(kind="series"):
            return items(value.columns[0])
        case DataTable():
            rows = zip(items(value.index), *map(items, value.columns), strict=True)
            return [ItemList("list", cells) for _, *cells in rows]
    return []


def as_pairs(value: Value) -> Pairs | None:
    if isinstance(value, DataTable) and value.kind == "series":
        return Pairs(items(value.index), items(value))
    return value if isinstance(value, Pairs) else None


def key(value: Value) -> str:
    """Equal for values that are the same label, such as 1, 1.0 and True."""
    if isinstance(value, str) or value is None:
        return repr(value)
    if (number := as_number(value)) is not None:
        whole = isinstance(number, int) or (isinstance(number, float) and number.is_integer())
        return str(int(number)) if whole else f"{number:.12g}"
    match value:
        case Atom():
            return f"{value.kind}({value.text!r})"
        case Formula():
            numbers = unpack(value.samples)[:10].tolist()
            return value.relation + f"formula({', '.join(f'{n + 0j:.7g}' for n in numbers)})"
        case Outcome():
            return f"raises({value.kinds[:1]})"
        case Members():
            return "{" + ", ".join(sorted(map(key, value.items))) + "}"
        case Pairs():
            pairs = zip(map(key, value.keys), map(key, value.values), strict=True)
            return "{" + ", ".join(sorted(map(": ".join, pairs))) + "}"
    return "(" + ", ".join(map(key, items(value))) + ")"


def separate(value: Value, numbers: list[complex]) -> str:
    """Move the value's numbers to `numbers`, and return a text that stands for all the rest."""
    if isinstance(value, int | float) and _fits(value):
        numbers.append(value)
        return "#"
    if isinstance(value, Numbers):
        numbers += unpack(value).ravel().tolist()
        form = "#"
        for size in reversed(value.shape):
            form = f"{size}*{form}" if size else "[]"
        return form
    if isinstance(value, Typed):
        return f"{value.types}({separate(value.value, numbers)})"
    if isinstance(value, Object) and not value.is_dataclass:
        return value.name + separate(value.attributes, numbers)
    if isinstance(value, Pairs):
        pairs = sorted(zip(map(key, value.keys), value.values, strict=True), key=lambda p: p[0])
        return "{" + ",".join(f"{name}:{separate(part, numbers)}" for name, part in pairs) + "}"
    if length(value) is None:
        return key(value)
    forms = [separate(item, numbers) for item in items(value)]
    return f"{len(forms)}*{forms[0]}" if len(set(forms)) == 1 else f"[{','.join(forms)}]"


def marks(layers: list[Layer]) -> tuple[Array, Array]:
    """Every point of the layers, and its colour."""
    points = [np.empty((0, 2)), *(unpack(layer.points) for layer in layers)]
    colours = [np.empty(0, int), *(unpack(layer.colours) for layer in layers)]
    return np.concatenate(points), np.concatenate(colours)


def telling_points(formula: Formula) -> Array:
    """Where it is defined and real. A formula that is hardly ever real counts everywhere."""
    samples = unpack(formula.samples)
    defined = unpack(formula.domain) & np.isfinite(samples)
    real = defined & (samples.imag == 0)
    return np.asarray(real if real.sum() >= FEWEST_POINTS else defined)


def is_flat(value: Value) -> bool:
    """Whether the value is a sequence that holds no further sequences."""
    if isinstance(value, Numbers):
        return len(value.shape) == 1
    return length(value) is not None and all(length(item) is None for item in items(value))
