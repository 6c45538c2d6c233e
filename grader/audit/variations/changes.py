"""The ways in which a call's arguments are varied. They lean on what breaks code."""

from collections.abc import Iterator, Sequence

import numpy as np

from grader.audit.variations.domain import Axis, Domain
from grader.audit.variations.inputs import Arguments, changed, is_table, parts, rows, shape
from grader.checks.values.model import Array

Variations = Iterator[tuple[str, Arguments]]
"""Each with a few words for what was changed."""
Random = np.random.RandomState
LONGEST_REPEATED = 40


def variations(
    call: Arguments, others: Sequence[Arguments], domain: Domain, rng: Random
) -> Variations:
    """Not all of them are within the domain."""
    for dimension in domain.dimensions(call):
        yield from _of_rows(call, dimension, domain, rng)
    arrays = dict(parts(call))
    yield from _of_measurements(call, arrays, domain, rng)
    yield from _of_labels(call, arrays, domain)
    for name, array in arrays.items():
        if not array.ndim and name not in domain.names:
            for kind, value in _other_scalars(array, arrays):
                yield f"{kind} for {name}", _with(call, {name: value})
    for name, value in call.items():
        if is_table(value) and value.ndim == 2:
            yield f"the columns of {name} in another order", call | {name: value.iloc[:, ::-1]}
        for other in others:
            if name in other and len(call) > 1 and other is not call:
                yield f"another test's {name}", call | {name: other[name]}


def taken(call: Arguments, dimension: Sequence[Axis], positions: Array) -> Arguments:
    varied = dict(call)
    for name, axis in dimension:
        varied[name] = rows(varied[name], positions, axis)
    return varied


def _of_rows(call: Arguments, dimension: list[Axis], domain: Domain, rng: Random) -> Variations:
    name = next(each for each, axis in dimension if not axis)
    size = shape(call[name])[0]
    if any(is_table(call[each]) and axis for each, axis in dimension):
        return  # Columns have names, which the answer may need.
    order = rng.permutation(size)
    choices = {
        f"{name} in another order": order,
        f"{name} of length 1": order[:1],
        f"{name} of length 2": np.sort(order[:2]),
        f"a shorter {name}": np.sort(order[: (size + 1) // 2]),
        f"{name} one shorter": np.sort(order[1:]),
    }
    has_index = any(is_table(call[each]) for each, _ in dimension)
    if size <= LONGEST_REPEATED and not has_index:
        choices[f"repeats in {name}"] = np.sort(rng.randint(size, size=size + 2))
    for each, labels in parts({each: call[each] for each, axis in dimension if not axis}):
        if _is_labels(labels) and labels.ndim == 1:
            label = rng.choice(labels)
            choices[f"a value missing from {each}"] = np.flatnonzero(labels != np.unique(labels)[0])
            choices[f"one value throughout {each}"] = np.flatnonzero(labels == label)
    for kind, positions in choices.items():
        if len(positions):
            yield kind, taken(call, dimension, positions)
    if len({each for each, _ in dimension}) > 1 and not has_index:
        yield f"other pairs with {dimension[-1][0]}", taken(call, dimension[-1:], order)


def _of_measurements(
    call: Arguments, arrays: dict[str, Array], domain: Domain, rng: Random
) -> Variations:
    floats = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind == "f" and not domain.holds(name, "two classes")
    }
    free = {n: a for n, a in floats.items() if a.ndim and not domain.holds(n, "from 0 to 1")}
    yield "large numbers", _with(call, {n: _tidy(a * 1000) for n, a in free.items()})
    yield "tiny numbers", _with(call, {n: _tidy(a / 1000) for n, a in floats.items() if a.ndim})
    finite = {name: array for name, array in free.items() if np.isfinite(array).all()}
    # Enough digits are kept that rounding makes few ties.
    factor = 1 if all((a % 1 == 0).all() for a in finite.values()) else 10
    yield "integers", _with(call, {n: (a * factor).round().astype(int) for n, a in finite.items()})
    yield "other numbers", _with(call, {n: _moved(a, rng) for n, a in floats.items() if a.ndim})
    for name, array in free.items():
        if "[" not in name and len(free) > 1:
            yield f"large numbers in {name}", _with(call, {name: _tidy(array * 30)})
        if array.ndim == 2 and min(array.shape) > 1 and (array == array[0]).all(axis=0).any():
            constant = np.where((array == array[0]).all(axis=0), 0.1, array)
            yield f"0.1 throughout a column of {name}", _with(call, {name: constant})
    for name, array in arrays.items():
        is_count = array.dtype.kind == "i" and array.ndim and not _is_labels(array)
        if is_count or name in free:
            yield f"the other sign in {name}", _with(call, {name: -array})
            zeroed = np.where(array == rng.choice(array.ravel()), 0, array)
            yield f"a zero in {name}", _with(call, {name: zeroed})


def _of_labels(call: Arguments, arrays: dict[str, Array], domain: Domain) -> Variations:
    labels = {
        name: array
        for name, array in arrays.items()
        if array.dtype.kind == "i" and array.ndim == 1 and not domain.holds(name, "two classes")
    }
    yield "integers with gaps", _with(call, {n: 3 * a + 2 for n, a in labels.items()})


def _other_scalars(value: Array, arrays: dict[str, Array]) -> Iterator[tuple[str, object]]:
    match value.dtype.kind:
        case "b":
            yield "the opposite", ~value
        case "U" if " " in str(value):
            yield "capitals", str(value).title()
        case "i":
            yield from (("0", 0), ("1", 1), ("one more", value + 1), ("one less", value - 1))
            yield from (("about twice as much", 2 * value + 1), ("the other sign", -value))
        case "f":
            yield from (("0", 0.0), ("half as much", value / 2), ("the other sign", -value))
            yield from (
                ("a large number", _tidy(value * 30)),
                ("a tiny number", _tidy(value / 1e3)),
            )
            for name, array in arrays.items():
                if array.dtype.kind == "f" and array.ndim == 1 and "[" not in name:
                    yield f"a value in {name}", array[len(array) // 2]


def _with(call: Arguments, new: dict[str, object] | dict[str, Array]) -> Arguments:
    return changed(call, lambda name, _: new.get(name))


def _is_labels(array: Array) -> bool:
    return array.dtype.kind != "f" and len(np.unique(array)) < array.size


def _moved(array: Array, rng: Random) -> Array:
    """Equal numbers stay equal."""
    values, places = np.unique(array, return_inverse=True)
    moved = _tidy(values * rng.uniform(0.6, 1, len(values)), digits=4)
    return moved[places].reshape(array.shape)


def _tidy(array: Array, digits: int = 12) -> Array:
    return np.array([float(f"{each:.{digits}g}") for each in array.flat]).reshape(array.shape)
