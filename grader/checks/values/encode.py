"""Turn a Python object into a `Value`. Its own `==` is never consulted."""

import dataclasses
import datetime
import math
import numbers
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence, Set
from enum import Enum
from itertools import islice
from typing import Any, Literal

import numpy as np

from grader.checks.values import figures, formulas, model, objects, views
from grader.checks.values.model import (
    Array,
    Atom,
    DataTable,
    Formula,
    ItemList,
    Members,
    Numbers,
    Object,
    Pairs,
    TooLarge,
    Value,
)

_NAN = views.pack(np.array(math.nan))


class Encoder:
    """Describes one value, and stops as soon as that is past a limit."""

    def __init__(self, is_local: Callable[[str], bool] = lambda module: False) -> None:
        """`is_local` tells the modules whose classes are the student's."""
        self._is_local = is_local
        self._open: list[int] = []
        self._is_computed = False
        self.unsupported: list[str] = []
        """The types met that cannot be encoded."""
        self.has_formula = self.is_single_precision = False
        self._items = self._numbers = self._characters = self._depth = 0

    def describe(self, value: Any) -> Value:
        if value is None or value is True or value is False:
            return value
        # By type(), because isinstance() believes an object's own __class__.
        kind = type(value)
        if issubclass(kind, float):
            number = float.__float__(value)
            return number if math.isfinite(number) else views.pack(np.array(number))
        if issubclass(kind, int):
            whole = int.__int__(value)
            small = whole.bit_length() <= model.MAX_INTEGER_BITS
            return whole if small else Atom("integer", hex(whole))
        if issubclass(kind, str):
            return self._text(value)
        self._depth += 1
        if self._depth > model.MAX_DEPTH:
            raise TooLarge
        described = self._compound(value, kind)
        self._depth -= 1
        return described

    def _compound(self, value: Any, kind: type) -> Value:
        if issubclass(kind, np.ndarray | np.generic):
            return self._array(value)
        if issubclass(kind, list | tuple):
            return ItemList("tuple" if issubclass(kind, tuple) else "list", self._each(value))
        if (pandas := sys.modules.get("pandas")) is not None:
            if value is pandas.NA or value is pandas.NaT:
                return _NAN
            if issubclass(kind, pandas.DataFrame | pandas.Series):
                return self._table(value)
            if issubclass(kind, pandas.Index | pandas.api.extensions.ExtensionArray):
                return self._column(value)
            if issubclass(kind, pandas.Interval | pandas.Period):
                return str(value)
        if (sparse := sys.modules.get("scipy.sparse")) is not None and sparse.issparse(value):
            self._count_numbers(math.prod(value.shape))
            return views.pack(value.toarray())
        if (torch := sys.modules.get("torch")) is not None and issubclass(kind, torch.Tensor):
            return self._tensor(value, torch)
        if formulas.is_symbolic(kind):
            return self._symbolic(value, kind)
        if issubclass(kind, Mapping):
            return Pairs(self._each(value.keys()), self._each(value.values()))
        if issubclass(kind, bytes | bytearray):
            return Atom("bytes", self._text(value.hex()))
        if issubclass(kind, Sequence | MappingView | Iterator):
            return ItemList("list", self._each(value))
        if issubclass(kind, Set):
            return Members(sorted(self._each(value), key=views.key))
        return self._object(value, kind)

    def _object(self, value: Any, kind: type) -> Value:
        if issubclass(kind, datetime.date | datetime.time):
            return Atom("time", _moment(value))
        if issubclass(kind, datetime.timedelta):
            return Atom("duration", str(value // datetime.timedelta(microseconds=1)))
        if issubclass(kind, complex):
            return views.pack(np.array(complex(value)))
        if issubclass(kind, numbers.Number):
            return self.describe(float(value))
        if issubclass(kind, Enum):
            return self.describe(value.value)
        if issubclass(kind, os.PathLike):
            return self.describe(os.fspath(value).replace(os.sep, "/"))
        if dataclasses.is_dataclass(kind):
            return self._fields(value, kind)
        if (plot := figures.describe(value)) is not None:
            return plot
        if hasattr(kind, "__array__"):
            return self._array(np.asarray(value))
        if objects.is_own_class(kind, self._is_local):
            return self._fields(value, kind)
        self.unsupported.append(kind.__name__)
        return Atom("object", "function" if callable(value) else kind.__name__)

    def _tensor(self, value: Any, torch: Any) -> Value:
        if value.numel() + self._numbers > model.MAX_NUMBERS:
            raise TooLarge
        tensor = value.detach().to_dense()
        if tensor.is_floating_point():
            self.is_single_precision |= tensor.dtype != torch.float64
            tensor = tensor.cpu().double()  # NumPy has no bfloat16.
        return self._array(tensor.numpy(force=True))

    def _symbolic(self, value: Any, kind: type) -> Value:
        try:
            described = formulas.describe(value, self._each)
        except formulas.Unsupported:
            self.unsupported.append(kind.__name__)
            return Atom("object", kind.__name__)
        if isinstance(described, Formula):
            self.has_formula = True
            if views.telling_points(described).sum() < views.FEWEST_POINTS:
                self.unsupported.append("formula that has a value at hardly any point")
        return described

    def _fields(self, value: Any, kind: type) -> Value:
        if id(value) in self._open:
            return Atom("cycle", str(self._open[::-1].index(id(value))))
        self._open.append(id(value))
        fields, is_dataclass = objects.fields(value), dataclasses.is_dataclass(kind)
        keys, values = self._each(fields), self._each(fields.values())
        properties = self._properties(value, is_dataclass)
        self._open.pop()
        if not (keys or properties.keys or is_dataclass or self._is_computed):
            self.unsupported.append(kind.__name__)
        return Object(keys, values, self._text(kind.__name__), is_dataclass, properties)

    def _properties(self, value: Any, is_optional: bool) -> Pairs:
        """Those of an object that a property has just made are left out, as they may never end."""
        if self._is_computed or not self._is_local(str(type(value).__module__)):
            return Pairs([], [])
        found, described, known = objects.properties(value), [], len(self.unsupported)
        kept = set(map(id, objects.stored(value).values()))
        for each in found.values():
            self._is_computed = id(each) not in kept
            described += self._each([each])
        self._is_computed = False
        if is_optional:
            del self.unsupported[known:]
        return Pairs(self._each(found), described)

    def _each(self, values: Iterable[Any]) -> list[Value]:
        taken = list(islice(values, model.MAX_ITEMS - self._items + 1))
        self._items += len(taken)
        if self._items > model.MAX_ITEMS:
            raise TooLarge
        return [self.describe(value) for value in taken]

    def _text(self, text: str) -> str:
        self._characters += str.__len__(text)
        if self._characters > model.MAX_BYTES:
            raise TooLarge
        return str.encode(text, errors="backslashreplace").decode()

    def _count_numbers(self, count: int) -> None:
        self._numbers += count
        if self._numbers > model.MAX_NUMBERS:
            raise TooLarge

    def _array(self, value: Any) -> Value:
        self._count_numbers(value.size)
        array: Array = np.asarray(value)
        kind = array.dtype.kind
        if hasattr(value, "filled") and value.mask.any():
            return self._array(np.where(value.mask, math.nan, array.astype(object)))
        if kind in "mM":
            array = array.astype(f"{kind}8[us]")
            array = np.where(np.isnat(array), math.nan, array.astype(object))
        elif kind in "fc" and not array.ndim:
            return self.describe(float(array) if kind == "f" else complex(array))
        elif array.ndim and (kind in "bifc" or (kind == "u" and array.max(initial=0) < 2**63)):
            return views.pack(array)
        return ItemList("array", self._each(array)) if array.ndim else self.describe(array.item())

    def _table(self, value: Any) -> DataTable:
        kind: Literal["series", "frame"] = "series" if value.ndim == 1 else "frame"
        named = [(value.name, value)] if kind == "series" else list(value.items())
        return DataTable(
            kind,
            self._each(name for name, _ in named),
            [self._column(column) for _, column in named],
            self._each(value.index.names),
            self._column(value.index),
        )

    def _column(self, column: Any) -> Numbers | ItemList:
        """Every way that pandas has of saying "missing" becomes NaN."""
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "bifc":
            self._count_numbers(len(column))
            return views.pack(np.asarray(column))
        cells = (math.nan if cell is None else cell for cell in column.tolist())
        return ItemList("array", self._each(cells))


def _moment(value: datetime.date | datetime.time) -> str:
    """A date is its midnight, as in pandas, and a time with a zone is given in UTC."""
    if isinstance(value, datetime.time):
        return value.isoformat()
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    if value.tzinfo is not None:
        value = value.astimezone(datetime.UTC)
    return datetime.datetime.isoformat(value)
