"""Notice when a function changes what it was given."""

import sys
from typing import Any

import numpy as np

_DEEPEST = 20


def state(value: Any, depth: int = 0) -> object:
    """Something that is equal before and after a call, unless the call changed the data.

    Other objects, such as an Axes or a model, are there to be changed, and have no state here.
    """
    if isinstance(value, str | bytes | int | float | complex | np.generic):
        return repr(value)
    if depth > _DEEPEST:
        return None
    if isinstance(value, np.ndarray):
        items = state(value.tolist(), depth + 1) if value.dtype.hasobject else value.tobytes()
        return value.shape, value.dtype, items
    if isinstance(value, list | tuple):
        return [state(item, depth + 1) for item in value]
    if isinstance(value, set):
        return sorted(map(repr, value))
    if isinstance(value, dict):
        return {repr(key): state(item, depth + 1) for key, item in value.items()}
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return value.dtype, repr(value.to_dense().tolist())
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        names = value.columns.tolist() if value.ndim == 2 else []
        return state([names, value.index.tolist(), value.to_numpy()], depth + 1)
    return None
