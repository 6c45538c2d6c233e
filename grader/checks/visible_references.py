"""The file beside a released notebook that holds the references of its visible checks."""

from collections.abc import Mapping, Sequence

import msgspec

from grader.checks import rules
from grader.checks.cases.pools import EXAMPLES, Pools
from grader.checks.observation import Observation
from grader.checks.values import model
from grader.checks.values.model import DataTable, ItemList, Members, Numbers, Pairs, Value

FILE = "visible-checks.json"
SEED = 0
"""What a notebook's own kernel seeds the global generators with. References must use it too."""

_FORMAT = 1


class Unusable(ValueError):
    """The file is missing, damaged, or was written by another version."""


class _Entry(msgspec.Struct):
    value: msgspec.Raw
    rule: msgspec.Raw


class _File(msgspec.Struct, omit_defaults=True):
    format: int
    checks: dict[str, list[_Entry]]
    dropped: dict[str, tuple[int, ...]] = {}


def dumps(references: Mapping[str, Sequence[Observation]], pools: Pools = EXAMPLES) -> bytes:
    checks = {
        identity: [_Entry(msgspec.Raw(_shown(each)), msgspec.Raw(each.rule)) for each in observed]
        for identity, observed in sorted(references.items())
    }
    dropped = {key: each for key, each in sorted(pools.public().dropped.items()) if key in checks}
    return msgspec.json.encode(_File(_FORMAT, checks, dropped)) + b"\n"


def load(data: bytes) -> dict[str, tuple[Observation, ...]]:
    """The references by the identity of their check. Raises only `Unusable`."""
    try:
        file = msgspec.json.decode(data, type=_File)
        references = {
            identity: tuple(Observation(bytes(each.value), bytes(each.rule)) for each in entries)
            for identity, entries in file.checks.items()
        }
        for observations in references.values():
            for observation in observations:
                model.loads(observation.value)
                rules.loads(observation.rule)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Unusable(f"{FILE} is damaged.\nFetch the assignment again.") from error
    if file.format != _FORMAT:
        raise Unusable(f"{FILE} is from another version of grader.\nInstall the course's version.")
    return references


def pools(data: bytes) -> Pools:
    """The examples that the references are for. An unusable file is for `load` to report."""
    try:
        return Pools(dropped=msgspec.json.decode(data, type=_File).dropped, examples=True)
    except (msgspec.DecodeError, RecursionError):
        return EXAMPLES


def _shown(observation: Observation) -> bytes:
    """The value to release. It is blanked if the rule never reads it, as it may be the answer."""
    rule = rules.loads(observation.rule)[1]
    if isinstance(rule, rules.Satisfies) and not rule.reads_reference:
        return model.dumps(_blank(model.loads(observation.value)))
    return observation.value


def _blank(value: Value) -> Value:
    """The value's containers without their contents. A rule gets the student's value in these."""
    match value:
        case Numbers() if value.shape:
            return Numbers(value.dtype, (0,), b"")
        case ItemList():
            parts = [_blank(item) for item in value.items]
            return ItemList(value.kind, parts if any(map(_is_container, parts)) else [])
        case model.Object() if not value.is_dataclass:
            fields = _blank(value.attributes)
            assert isinstance(fields, Pairs)
            return model.Object(fields.keys, fields.values, value.name, False, Pairs([], []))
        case Pairs():
            parts = [_blank(item) for item in value.values]
            kept = [n for n, part in enumerate(parts) if _is_container(part)]
            return Pairs([value.keys[n] for n in kept], [parts[n] for n in kept])
        case Members():
            return Members([])
        case DataTable():
            empty = ItemList("array", [])
            return DataTable(value.kind, value.names, [empty] * len(value.names), [None], empty)
        case model.Plot():
            return model.Plot([])
        case str():
            return ""
        case bool():
            return False
    return None if value is None else 0


def _is_container(value: Value) -> bool:
    return isinstance(value, model.Node)
