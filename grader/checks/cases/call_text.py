"""Write a case's calls as code that a student can paste into their notebook."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_WIDTH = 80
_PLAIN = (bool, int, float, complex, str, bytes, np.generic, type(None))


class CallText:
    """Remembers which objects have a spelling of their own, such as an earlier call's result."""

    def __init__(self) -> None:
        self._named: list[tuple[object, str]] = []
        self._before: list[str] = []
        self._results: list[tuple[object, str]] = []

    def name(self, value: object, spelling: str, before: str = "") -> None:
        """Write `value` as `spelling`, after the statement `before`."""
        self._named.append((value, spelling))
        self._before += [before] * bool(before)

    def returned(self, value: object, text: str) -> None:
        if not isinstance(value, _PLAIN):
            self._results.append((value, text))

    def of_call(self, name: str, arguments: Sequence[object], options: Mapping[str, object]) -> str:
        parts = [*map(self._literal, arguments)]
        parts += [f"{key}={self._literal(value)}" for key, value in options.items()]
        text = f"{name}({', '.join(parts)})"
        if len(text) > _WIDTH and len(parts) > 1:
            text = "".join([f"{name}(\n", *(f"    {part},\n" for part in parts), ")"])
        return text

    def take_statements(self) -> list[str]:
        """What must run before the next call."""
        taken, self._before = self._before, []
        return taken

    def _literal(self, value: Any) -> str:
        for known, spelling in (*self._named, *self._results):
            if known is value:
                return spelling
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, np.number):  # It does not divide by zero as Python's numbers do.
            return f"np.{value.dtype.name}({self._literal(value.item())})"
        if isinstance(value, np.generic):
            return self._literal(value.item())
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if isinstance(value, list | tuple | set) and value:
            items = ", ".join(map(self._literal, value))
            if isinstance(value, tuple):
                return f"({items}{',' * (len(value) == 1)})"
            return f"[{items}]" if isinstance(value, list) else f"{{{items}}}"
        if isinstance(value, dict):
            pairs = (f"{self._literal(key)}: {self._literal(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
            return self._table(value)
        return getattr(value, "__name__", "") if callable(value) else repr(value)

    def _array(self, array: Any) -> str:
        if not array.size:
            return f"np.empty({array.shape}, dtype={array.dtype.name!r})"
        is_usual = array.dtype.kind in "bU" or array.dtype.name in ("int64", "float64")
        dtype = "" if is_usual else f", dtype={array.dtype.name!r}"
        return f"np.array({self._literal(array.tolist())}{dtype})"

    def _table(self, table: Any) -> str:
        labels, index = self._literal(table.index.tolist()), ""
        if table.index.name is not None:
            index = f", index=pd.Index({labels}, name={table.index.name!r})"
        elif table.index.tolist() != list(range(len(table))):
            index = f", index={labels}"
        if table.ndim == 1:
            name = "" if table.name is None else f", name={table.name!r}"
            return f"pd.Series({self._column(table)}{index}{name})"
        columns = ", ".join(f"{name!r}: {self._column(column)}" for name, column in table.items())
        return f"pd.DataFrame({{{columns}}}{index})"

    def _column(self, column: Any) -> str:
        values, dtype = self._literal(column.tolist()), str(column.dtype)
        if dtype in ("int64", "float64", "bool", "object", "str"):
            return values
        return f"pd.array({values}, dtype={dtype!r})"
