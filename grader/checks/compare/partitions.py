"""Compare two ways of putting the same items into groups."""

import numpy as np

from grader.checks.compare.containers import Differs, compare_shapes, wrong_type
from grader.checks.rules import SamePartition
from grader.checks.values import views
from grader.checks.values.model import Array, Plain


def compare(got: Plain, reference: Plain, rule: SamePartition) -> None:
    if (count := views.length(got)) is None:
        raise wrong_type(got, reference)
    array = views.as_array(got)
    compare_shapes((count,) if array is None else array.shape, (views.length(reference) or 0,))
    if not views.is_flat(got):
        raise Differs("The value should hold one label for each item, but holds sequences.")
    if _has_gaps(got) and not _has_gaps(reference):
        raise Differs("Some items have no label: there is None or NaN among them.")
    labels, expected = group_numbers(got), group_numbers(reference)
    if (score := agreement(labels, expected)) >= rule.agreement:
        return
    groups, wanted = labels.max() + 1, expected.max() + 1
    note = f"{groups} groups, expected {wanted}; agreement {score:.4f}, needed {rule.agreement:g}"
    if groups != wanted:
        raise Differs(f"There are too {'many' if groups > wanted else 'few'} groups.", note)
    raise Differs("The items are grouped differently, whatever the groups are called.", note)


def _has_gaps(labels: Plain) -> bool:
    if (array := views.as_array(labels)) is not None:
        return bool(np.isnan(array).any())
    return not {"None", "nan"}.isdisjoint(map(views.key, views.items(labels)))


def group_numbers(labels: Plain) -> Array:
    """The labels renamed 0, 1, 2... in order of first appearance."""
    if (array := views.as_array(labels)) is not None:
        _, first, groups = np.unique(array, return_index=True, return_inverse=True)
        return first.argsort().argsort()[groups]
    numbers: dict[str, int] = {}
    keys = map(views.key, views.items(labels))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def agreement(first: Array, second: Array) -> float:
    """The adjusted Rand index. scikit-learn has it too, but takes seconds to import."""
    both = _pairs(first * (second.max(initial=0) + 1) + second)
    left, right, total = _pairs(first), _pairs(second), len(first) * (len(first) - 1) // 2
    if both == left == right:
        return 1.0
    return 2 * (both * total - left * right) / ((left + right) * total - 2 * left * right)


def _pairs(labels: Array) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())
