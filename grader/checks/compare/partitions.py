"""Compare two ways of putting the same items into groups."""

import numpy as np

from grader.checks.compare.containers import compare_shapes
from grader.checks.compare.difference import Differs, wrong_count, wrong_type
from grader.checks.failure_messages import Why
from grader.checks.rules import SamePartition
from grader.checks.values import views
from grader.checks.values.model import Array, Value


def compare(got: Value, reference: Value, rule: SamePartition) -> None:
    if (count := views.length(got)) is None:
        raise wrong_type(got, reference)
    array = views.as_array(got)
    compare_shapes((count,) if array is None else array.shape, (views.length(reference) or 0,))
    if not views.is_flat(got):
        raise Differs(Why.NESTED_LABELS)
    if _has_gaps(got) and not _has_gaps(reference):
        raise Differs(Why.UNLABELLED_ITEMS)
    labels, expected = group_numbers(got), group_numbers(reference)
    if (score := agreement(labels, expected)) >= rule.agreement:
        return
    groups, wanted = labels.max() + 1, expected.max() + 1
    note = f"{groups} groups, expected {wanted}; agreement {score:.4f}, needed {rule.agreement:g}"
    if groups != wanted:
        raise wrong_count(groups, wanted, "groups", note)
    raise Differs(Why.WRONG_GROUPS, note=note)


def _has_gaps(labels: Value) -> bool:
    if (array := views.as_array(labels)) is not None:
        return bool(np.isnan(array).any())
    return not {"None", "nan"}.isdisjoint(map(views.key, views.items(labels)))


def group_numbers(labels: Value) -> Array:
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
