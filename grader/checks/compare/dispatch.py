"""Compare one observed value with the reference, by the reference's rule."""

import warnings

import numpy as np

from grader.checks import rules
from grader.checks.compare import containers, fingerprint, frames, partitions, plots, requirements
from grader.checks.compare.difference import Differs, wrong_type
from grader.checks.compare.line_diff import line_diff
from grader.checks.failure_messages import Reason, Why
from grader.checks.introspection.predicates import rebuild
from grader.checks.observation import Observation
from grader.checks.values import model, views
from grader.checks.values.decode import restore, restore_like
from grader.checks.values.model import Atom, DataTable, Plot, Typed, Value
from grader.checks.values.preview import excerpt, shorten
from grader.checks.verdict import Mismatch

_SMALL = 200_000


def runs_code(reference: Observation) -> bool:
    """Whether `compare` would run the instructor's own rule, which needs a time limit."""
    return isinstance(rules.loads(reference.rule)[1], rules.Satisfies)


def compare(got: bytes, reference: Observation) -> Mismatch | None:
    """None if the rule accepts the value. `got` is untrusted, and may be any bytes."""
    label, rule = rules.loads(reference.rule)
    if got == reference.value and not isinstance(rule, rules.Satisfies | rules.Written):
        return None
    try:
        value = model.loads(got)
    except model.Malformed:
        reason = Reason(Why.UNREADABLE_VALUE, label=label)
        return Mismatch(reason, f"{len(got)} bytes that are no value", fingerprint.of_bytes(b""))
    expected = model.loads(reference.value)
    with np.errstate(all="ignore"):
        try:
            _apply(rule, value, expected)
        except Differs as difference:
            # A value far larger than the reference is not worth the time to look through.
            is_huge = len(got) > _SMALL + 2 * len(reference.value)
            return Mismatch(
                Reason(difference.why, difference.words, label, in_part=bool(difference.place)),
                _detail(difference, rule, value, expected),
                fingerprint.of_bytes(got) if is_huge else fingerprint.fingerprint(value, rule),
            )
    return None


def _apply(rule: rules.Rule, got: Value, expected: Value) -> None:
    match rule, expected:
        case rules.Equal() | rules.Close() | rules.Bound() as tolerance, _:
            containers.compare(got, expected, tolerance)
        case rules.SameRows(tolerance), _:
            containers.compare_unordered(got, expected, tolerance)
        case rules.SamePartition() as partition, _:
            partitions.compare(got, expected, partition)
        case rules.SameFrame() as frame, DataTable() as table:
            frames.compare(got, table, frame)
        case rules.SamePlot() as drawing, Plot() as plot:
            plots.compare(got, plot, drawing)
        case rules.SameTypes(tolerance), Typed(value, types):
            if not isinstance(got, Typed):
                raise wrong_type(got, value)
            containers.compare(got.value, value, tolerance)
            requirements.compare_types(got.types, types)
        case rules.Raises() as raises, _:
            requirements.compare_outcome(got, raises)
        case rules.Written() as written, _:
            requirements.compare_constructs(got, written)
        case rules.Unchanged(), _:
            allowed = set(map(views.key, views.items(expected)))
            if not set(map(views.key, views.items(got))) <= allowed:
                raise Differs(Why.CHANGED_ARGUMENT)
        case rules.Satisfies() as own, _:
            _satisfies(own, got, expected)
        case _:
            raise ValueError("The reference does not fit its rule.")


def _satisfies(rule: rules.Satisfies, got: Value, expected: Value) -> None:
    unusable = isinstance(got, Atom) and got.kind in ("object", "oversize")
    if unusable or (got is None and expected is not None):
        raise wrong_type(got, expected)
    function = rebuild(rule)
    try:
        with warnings.catch_warnings(action="ignore"):
            passed = bool(function(restore_like(got, expected), restore(expected)))
    except (Exception, SystemExit) as error:
        note = f"the rule raised {type(error).__name__}: {error}"
        if (views.length(got) is None) != (views.length(expected) is None):
            raise wrong_type(got, expected, note) from None
        raise Differs(Why.RULE_RAISED, note=note) from None
    if not passed:
        raise Differs(Why.RULE_NOT_MET)


def _detail(difference: Differs, rule: rules.Rule, got: Value, expected: Value) -> str:
    if isinstance(rule, rules.Written):
        return shorten(difference.note)
    if isinstance(rule, rules.Unchanged):
        return shorten(f"changed: {', '.join(map(str, views.items(got)[:10]))}")
    is_text = isinstance(got, str) and not isinstance(rule, rules.Satisfies)
    if is_text and isinstance(expected, str) and "\n" in f"{got}{expected}":
        return line_diff(str(got), expected)
    lines = [f"got:      {excerpt(got)}"]
    if not isinstance(rule, rules.Satisfies):
        lines.append(f"expected: {excerpt(expected)}{_allowance(rule)}")
    elif rule.reads_reference:
        lines.append(f"solution: {excerpt(expected)}")
    if difference.place or difference.note:
        place = difference.place and f"at {difference.place}"
        lines.append(shorten(": ".join(filter(None, (place, difference.note)))))
    return "\n".join(lines)


def _allowance(rule: rules.Rule) -> str:
    if not isinstance(rule, rules.Bound):
        return ""
    side, beyond = ("less", "more") if rule.upper else ("more", "less")
    amounts = [f"{rule.rel * 100:.6g}%"] * bool(rule.rel) + [f"{rule.abs:g}"] * bool(rule.abs)
    return f" or {side}" + (f", or up to {' + '.join(amounts)} {beyond}" if amounts else "")
