"""What holds for every call that the tests make of a function. A variation must keep all of it."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from grader.audit.variations.inputs import Arguments, parts, shape
from grader.checks.values.model import Array

Axis = tuple[str, int]
"""A parameter, and one of its dimensions."""
Fact = tuple[object, ...]
MOST_RELATED = 12
SHORT = 4
"""An array that is never longer than this, and never of another length, is a point or the like."""


class Domain:
    def __init__(self, calls: Sequence[Arguments], literals: str = "") -> None:
        """`literals` has the constants of the solution's code."""
        found = [each for call in calls for each in _facts(call)]
        self.kept = {fact for fact, holds in found if holds} - {
            f for f, holds in found if not holds
        }
        # Labels point into an axis only if they reach its end now and then.
        reached = {fact[::2] for fact, holds in found if holds and fact[1] == "reaches"}
        self.kept -= {f for f in self.kept if f[1] == "indexes" and f[::2] not in reached}
        self.kept -= {fact for fact in self.kept if fact[1] == "reaches"}
        self.sizes: dict[Axis, set[int]] = {}
        for call in calls:
            for axis, size in _axes(call).items():
                self.sizes.setdefault(axis, set()).add(size)
        self.calls = len(calls)
        texts: dict[str, list[str]] = {}
        for name, value in (each for call in calls for each in call.items()):
            texts.setdefault(name, []).extend([value] if isinstance(value, str) else [])
        self.names = {name for name, seen in texts.items() if seen and _are_names(seen, literals)}
        """The parameters whose text is an option, a path or a label, and so no data to vary."""

    def holds(self, name: str, quality: str) -> bool:
        return (name, quality) in self.kept

    def admits(self, arguments: Arguments) -> bool:
        return all(holds or fact not in self.kept for fact, holds in _facts(arguments))

    def dimensions(self, arguments: Arguments) -> list[list[Axis]]:
        """The rows of each argument, with all other axes that are always as long."""
        axes, found = _axes(arguments), list[list[Axis]]()
        for axis, size in axes.items():
            is_fixed = self.calls > 1 and self.sizes.get(axis) == {size} and size <= SHORT
            is_point = is_fixed and isinstance(arguments[axis[0]], np.ndarray)
            tied = [other for other in axes if other == axis or (axis, other) in self.kept]
            if (
                not axis[1]
                and size
                and not is_point
                and axis[0] not in self.names
                and tied not in found
            ):
                found.append(tied)
        return found


def _are_names(texts: list[str], literals: str) -> bool:
    if any(text and repr(text) in literals for text in texts):
        return True
    return not any(" " in text for text in texts) and len(set(texts)) < max(3, len(texts))


def _axes(arguments: Arguments) -> dict[Axis, int]:
    shapes = {name: shape(value) for name, value in arguments.items()}
    return {(name, axis): n for name, sizes in shapes.items() for axis, n in enumerate(sizes)}


def _facts(arguments: Arguments) -> Iterator[tuple[Fact, bool]]:
    """Each fact that this call has a bearing on, and whether it holds."""
    axes, arrays = _axes(arguments), dict(parts(arguments))
    for first, second in permutations(axes, 2):
        yield (first, second), axes[first] == axes[second]
    for name, array in arrays.items():
        yield from (((name, quality), bool(holds)) for quality, holds in _qualities(array))
    whole = {name: array for name, array in arrays.items() if array.dtype.kind in "iu"}
    for name, array in whole.items():
        for axis, size in axes.items():
            if axis[0] != name:
                yield (name, "indexes", axis), bool(array.max() < size)
                yield (name, "reaches", axis), not array.ndim or bool(array.max() == size - 1)
                yield (name, "counts", axis), bool(array.max() <= size)
    related = [(name, array) for name, array in arrays.items() if "[" not in name]
    for (name, array), (other, theirs) in permutations(related[:MOST_RELATED], 2):
        if array.dtype.kind == theirs.dtype.kind != "f" and theirs.ndim:
            yield (name, "among", other), bool(np.isin(array, theirs).all())
        elif "U" not in (array.dtype.kind, theirs.dtype.kind) and not theirs.ndim:
            yield (name, "below", other), bool(array.max() < theirs)
            yield (name, "up to", other), bool(array.max() <= theirs)


def _qualities(array: Array) -> Iterator[tuple[str, object]]:
    kind, distinct = array.dtype.kind, len(np.unique(array))
    if array.ndim == 1 and array.size > 1:
        if array.size > 2 or array[0] > array[1]:
            yield "ascending", (array[:-1] <= array[1:]).all() and distinct > 1
        if array.size > 2 or array[0] < array[1]:
            yield "descending", (array[:-1] >= array[1:]).all() and distinct > 1
        if kind != "f":
            yield "distinct", distinct == array.size
    if kind == "U":
        texts = [str(text) for text in array.flat]
        yield "lower case", all(text == text.lower() for text in texts)
        yield "upper case", all(text == text.upper() for text in texts)
        return
    known = array[np.isfinite(array)]
    yield "not negative", (known >= 0).all()
    yield "from 0 to 1", ((known >= 0) & (known <= 1)).all()
    if kind == "f" and array.ndim:
        yield "above 0", (known > 0).all()
        yield "sums to 1", np.allclose(array.sum(axis=-1), 1)
    if array.ndim:
        yield "two classes", np.isin(known, (0, 1)).all() or np.isin(known, (-1, 1)).all()
    elif kind != "f":
        yield "above 0", array > 0
    if array.ndim == 2 and array.shape[0] == array.shape[1]:
        yield "symmetric", (array == array.T).all()
