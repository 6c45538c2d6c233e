"""Compare two values in stages: type, then shape, then what they hold."""

from contextlib import suppress

import numpy as np

from grader.checks.compare import classic_mistakes, expressions, rows
from grader.checks.compare.difference import Differs, inside, wrong_type
from grader.checks.compare.tolerance import accepts
from grader.checks.failure_messages import Why
from grader.checks.rules import Equal, Tolerance
from grader.checks.values import model, views
from grader.checks.values.model import Array, Atom, Formula, Members, Object, Pairs, Value
from grader.checks.values.preview import excerpt

_MAX_PAIRED = 300


def compare(got: Value, reference: Value, tolerance: Tolerance) -> None:
    """Raise `Differs` at the first difference."""
    expected = views.as_array(reference)
    if expected is not None and (array := views.as_array(got)) is not None:
        _arrays(array, expected, tolerance)
    elif isinstance(got, Formula) or isinstance(reference, Formula):
        expressions.compare(got, reference, tolerance)
    elif isinstance(reference, Object) and not (reference.is_dataclass and _is_plain(got)):
        _objects(got, reference, tolerance)
    elif isinstance(got, Pairs) or isinstance(reference, Pairs):
        _mappings(got, reference, tolerance)
    elif isinstance(got, Members) and isinstance(reference, Members):
        compare_unordered(got, reference, tolerance)
    elif views.length(got) is not None and views.length(reference) is not None:
        _sequences(got, reference, tolerance)
    else:
        _singles(got, reference, tolerance)


def compare_shapes(got: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if got != expected:
        raise classic_mistakes.in_shape(got, expected)


def compare_unordered(got: Value, reference: Value, tolerance: Tolerance) -> None:
    if views.length(got) is None and not isinstance(got, Members):
        raise wrong_type(got, reference)
    array, expected = views.as_array(got), views.as_array(reference)
    if array is not None and expected is not None:
        if array.size or expected.size:
            compare_shapes(array.shape, expected.shape)
        same = rows.arrays_match(array, expected, tolerance)
    else:
        found, wanted = views.items(got), views.items(reference)
        compare_shapes((len(found),), (len(wanted),))
        if len(wanted) <= _MAX_PAIRED and any(map(_holds_loose_part, wanted)):
            same = _pair_off(found, wanted, tolerance)
        else:
            same = rows.items_match(found, wanted, tolerance)
    if not same:
        raise Differs(Why.WRONG_IN_ANY_ORDER, "items")


def _pair_off(found: list[Value], wanted: list[Value], tolerance: Tolerance) -> bool:
    """Objects and formulas can be alike in different forms, so they are tried pair by pair."""
    left = list(found)
    for expected in wanted:
        for position, item in enumerate(left):
            with suppress(Differs):
                compare(item, expected, tolerance)
                del left[position]
                break
        else:
            return False
    return True


def _holds_loose_part(value: object) -> bool:
    return isinstance(value, Object | Formula) or any(map(_holds_loose_part, model.parts(value)))


def _is_plain(value: Value) -> bool:
    return not isinstance(value, Object) or value.is_dataclass


def _objects(got: Value, reference: Object, tolerance: Tolerance) -> None:
    """What the student's class has beyond the solution's is free."""
    if not isinstance(got, Object):
        raise wrong_type(got, reference)
    if got.name != reference.name:
        raise Differs(Why.WRONG_CLASS)
    found = dict(zip(map(views.key, got.attributes.keys), got.attributes.values, strict=True))
    wanted = reference if reference.is_dataclass else reference.attributes
    for name, value in zip(map(views.key, wanted.keys), wanted.values, strict=True):
        if name not in found:
            raise Differs(Why.MISSING_LABELS, "fields", note=f"missing: {name}")
        with inside(name):
            compare(found[name], value, tolerance)


def _arrays(got: Array, expected: Array, tolerance: Tolerance) -> None:
    # A list with no rows cannot say how many columns they would have had.
    if (0,) in (got.shape, expected.shape) and got.shape[:1] == expected.shape[:1]:
        return
    if got.shape != expected.shape and classic_mistakes.is_transposed(got, expected, tolerance):
        raise Differs(Why.TRANSPOSED, note=f"shape {got.shape}, expected {expected.shape}")
    compare_shapes(got.shape, expected.shape)
    right = accepts(tolerance, got, expected)
    if right.all():
        return
    note = ""
    if got.ndim:
        first = np.unravel_index(right.argmin(), right.shape)
        note = (
            f"{right.size - right.sum()} of {right.size} differ, the first at "
            f"{list(map(int, first))}: {got[first]:.10g}, expected {expected[first]:.10g}"
        )
    raise Differs(classic_mistakes.in_numbers(got, expected, tolerance), note=note)


def _mappings(got: Value, reference: Value, tolerance: Tolerance) -> None:
    pairs, expected = views.as_pairs(got), views.as_pairs(reference)
    if pairs is None or expected is None:
        raise wrong_type(got, reference)
    found, wanted = list(map(views.key, pairs.keys)), list(map(views.key, expected.keys))
    order = match_labels(found, wanted, "keys")
    for name, position, value in zip(wanted, order, expected.values, strict=True):
        with inside(name):
            compare(pairs.values[position], value, tolerance)


def match_labels(found: list[str], wanted: list[str], noun: str) -> list[int]:
    """Where each wanted label is among those found."""
    places: dict[str, list[int]] = {}
    for position, label in reversed(list(enumerate(found))):
        places.setdefault(label, []).append(position)
    order = []
    for label in wanted:
        if not places.get(label):
            raise Differs(Why.MISSING_LABELS, noun, note=f"missing: {label}")
        order.append(places[label].pop())
    if len(found) > len(wanted):
        extra = next(label for label, left in places.items() if left)
        raise Differs(Why.EXTRA_LABELS, noun, note=f"not expected: {extra}")
    return order


def _sequences(got: Value, reference: Value, tolerance: Tolerance) -> None:
    compare_shapes((views.length(got) or 0,), (views.length(reference) or 0,))
    found, wanted = views.items(got), views.items(reference)
    for position, (item, expected) in enumerate(zip(found, wanted, strict=True)):
        if isinstance(item, str) and item == expected:
            continue
        try:
            with inside(str(position)):
                compare(item, expected, tolerance)
        except Differs as difference:
            if views.is_flat(reference) and rows.items_match(found, wanted, tolerance):
                raise Differs(Why.REORDERED) from None
            difference.note = difference.note or f"{excerpt(item)}, expected {excerpt(expected)}"
            raise


def _singles(got: Value, reference: Value, tolerance: Tolerance) -> None:
    number, expected = views.as_number(got), views.as_number(reference)
    if number is not None and expected is not None:
        # One of them is an integer with more digits than a float keeps.
        array, wanted = np.array(number + 0.0), np.array(expected + 0.0)
        if isinstance(tolerance, Equal) and number != expected:
            raise Differs(Why.WRONG_VALUE)
        _arrays(array, wanted, tolerance)
    elif isinstance(got, str) and isinstance(reference, str):
        if got != reference:
            raise Differs(classic_mistakes.in_text(got, reference))
    elif isinstance(got, Atom) and isinstance(reference, Atom) and got.kind == reference.kind:
        if got != reference:
            raise Differs(Why.WRONG_VALUE)
    elif got is not None or reference is not None:
        raise wrong_type(got, reference)
