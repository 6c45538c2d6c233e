"""`Value`: the only form in which an object leaves the process that computed it.

Sets and dictionaries stay lists here, because keys chosen to collide would stall a real one.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import msgspec

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
Style: TypeAlias = Literal["", "dots", "line", "steps", "bars", "box", "trim"]
"""A "box" is its five numbers, or its outliers. "trim" is its strokes, or a random error bar."""

MAX_BYTES = 12_000_000
MAX_NUMBERS = 1_000_000
MAX_ITEMS = 250_000
MAX_DEPTH = 50
MAX_DIMENSIONS = 8
MAX_INTEGER_BITS = 1000
SAMPLES, FRACTIONAL = 55, 30
"""At how many points a formula is recorded. The first ones have no whole number in them."""

_WIDTHS = {"?": 1, "<i8": 8, "<f8": 8, "<c16": 16}


class Malformed(ValueError):
    """The bytes do not encode a value."""


class TooLarge(Malformed):
    """The value is past a limit of size or nesting."""


class Node(msgspec.Struct, array_like=True, frozen=True, forbid_unknown_fields=True):
    """A value that JSON has no word for."""


class Numbers(Node, frozen=True, tag="numbers"):
    """An array. With no dimensions, it carries NaN, an infinity or a complex number."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes

    def __post_init__(self) -> None:
        if len(self.shape) > MAX_DIMENSIONS or prod(filter(None, self.shape)) > MAX_NUMBERS:
            raise TooLarge
        if min(self.shape, default=0) < 0:
            raise Malformed
        if self.dtype not in _WIDTHS or len(self.data) != prod(self.shape) * _WIDTHS[self.dtype]:
            raise Malformed


class ItemList(Node, frozen=True, tag="items"):
    kind: Literal["list", "tuple", "array"]
    items: list[Value]


class Members(Node, frozen=True, tag="set"):
    items: list[Value]


class Pairs(Node, frozen=True, tag="dict"):
    keys: list[Value]
    values: list[Value]

    def __post_init__(self) -> None:
        if len(self.keys) != len(self.values):
            raise Malformed


class Object(Pairs, frozen=True, tag="object"):
    """An object of the student's class, or of any dataclass. Its keys are its fields."""

    name: str
    is_dataclass: bool
    properties: Pairs

    @property
    def attributes(self) -> Pairs:
        return Pairs(self.keys + self.properties.keys, self.values + self.properties.values)


class Outcome(Node, frozen=True, tag="outcome"):
    """How a call ended: the class of its error and all its bases, or none if it returned."""

    kinds: list[str]
    message: str

    def says(self, words: str) -> bool:
        return words.casefold() in self.message.casefold()


class Typed(Node, frozen=True, tag="typed"):
    value: Value
    types: str


class DataTable(Node, frozen=True, tag="table"):
    """A DataFrame, or a Series as its only column."""

    kind: Literal["frame", "series"]
    names: list[Value]
    columns: list[Numbers | ItemList]
    index_names: list[Value]
    index: Numbers | ItemList

    def __post_init__(self) -> None:
        width = 1 if self.kind == "series" else len(self.names)
        shapes = {
            part.shape if isinstance(part, Numbers) else (len(part.items),)
            for part in (self.index, *self.columns)
        }
        if not len(self.names) == len(self.columns) == width or [*map(len, shapes)] != [1]:
            raise Malformed


class Atom(Node, frozen=True, tag="atom"):
    """A value that is compared by its text. An "object" is one that has no encoding.

    A "cycle" stands for an object that holds it, and says how many objects further out that is.
    """

    kind: Literal["bytes", "integer", "time", "duration", "object", "oversize", "cycle"]
    text: str


class Formula(Node, frozen=True, tag="formula"):
    """A SymPy expression, or the difference of the sides of a relation, at fixed points."""

    text: str
    """Only ever shown."""
    relation: Literal["", "=", "!=", "<", "<="]
    samples: Numbers
    domain: Numbers
    """Which of the points meet the assumptions of its symbols."""

    def __post_init__(self) -> None:
        found = [(part.dtype, part.shape) for part in (self.samples, self.domain)]
        if found != [("<c16", (SAMPLES,)), ("?", (SAMPLES,))]:
            raise Malformed


class Layer(msgspec.Struct, array_like=True, frozen=True):
    """What one drawing call put on the axes: an (x, y) row and a colour for each point."""

    points: Numbers
    colours: Numbers
    joined: bool
    style: Style = ""
    """Empty in the references that version 0.1 released."""
    slots: Numbers | None = None
    """For each point and axis, its place among the panel's ticks, or -1."""
    series: str = ""
    """What the legend calls it."""

    def __post_init__(self) -> None:
        kinds = self.points.dtype, self.colours.dtype, len(self.colours.shape)
        if kinds != ("<f8", "<i8", 1) or self.points.shape != (*self.colours.shape, 2):
            raise Malformed
        if self.slots and (self.slots.dtype, self.slots.shape) != ("<i8", self.points.shape):
            raise Malformed


class Panel(msgspec.Struct, array_like=True, frozen=True):
    layers: list[Layer]
    images: list[Numbers]
    xlabel: str
    ylabel: str
    title: str
    legend: list[str]
    xticks: list[str] = []
    """The labels of an axis that has categories, in the order of their coordinates."""
    yticks: list[str] = []


class Plot(Node, frozen=True, tag="plot"):
    panels: list[Panel]


Container: TypeAlias = Numbers | ItemList | Members | Pairs | Object | DataTable
Value: TypeAlias = (
    bool | int | float | str | Container | Atom | Formula | Plot | Outcome | Typed | None
)

_decode = msgspec.json.Decoder(Value).decode


def dumps(value: Value) -> bytes:
    _check_limits(value)
    data = msgspec.json.encode(value)
    if len(data) > MAX_BYTES:
        raise TooLarge
    return data


def loads(data: bytes) -> Value:
    """Read bytes from anywhere. Raises only `Malformed`."""
    if len(data) > MAX_BYTES:
        raise TooLarge
    try:
        value: Value = _decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Malformed from error
    _check_limits(value)
    return value


def parts(value: object) -> Sequence[object]:
    """What a value directly contains."""
    match value:
        case ItemList() | Members():
            return value.items
        case Object():
            return [*value.keys, *value.values, value.properties]
        case Formula():
            return value.samples, value.domain
        case Typed():
            return [value.value]
        case Outcome():
            return value.kinds
        case Pairs():
            return value.keys + value.values
        case DataTable():
            return [*value.names, *value.columns, *value.index_names, value.index]
        case Plot():
            return value.panels
        case Panel():
            return [*value.layers, *value.images, *value.legend, *value.xticks, *value.yticks]
        case Layer():
            return value.points, value.colours
    return ()


def _check_limits(value: Value) -> None:
    level: list[object] = [value]
    items = numbers = 0
    for _ in range(MAX_DEPTH + 1):
        below: list[object] = []
        for part in level:
            if isinstance(part, Numbers):
                # An empty array can claim any number of rows without paying for them in bytes.
                rows = 1
                for length in part.shape[:-1]:
                    rows *= length
                    items += rows
                numbers += prod(part.shape)
            elif isinstance(part, msgspec.Struct):
                below += parts(part)
                if isinstance(part, DataTable) and isinstance(part.index, Numbers):
                    items += part.index.shape[0]
            elif isinstance(part, int) and part.bit_length() > MAX_INTEGER_BITS:
                raise TooLarge
        items += len(below)
        if items > MAX_ITEMS or numbers > MAX_NUMBERS:
            break
        if not below:
            return
        level = below
    raise TooLarge
