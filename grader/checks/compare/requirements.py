"""The rules that ask for something by name: an error, exact types, a way of writing."""

import re

from grader.checks.compare.difference import Differs
from grader.checks.failure_messages import Why
from grader.checks.rules import CONSTRUCTS, Raises, Written
from grader.checks.values.model import Outcome, Pairs, Value

_TYPES = {
    "bool": "True or False",
    "int": "an int",
    "float": "a float",
    "complex": "a complex number",
    "str": "text",
    "list": "a list",
    "tuple": "a tuple",
    "set": "a set",
    "frozenset": "a frozenset",
    "dict": "a dictionary",
    "iterator": "a generator or an iterator",
    "array": "an array",
    "tensor": "a tensor",
    "Series": "a Series",
    "DataFrame": "a DataFrame",
    "SymPy": "a SymPy expression",
    "Fraction": "a Fraction",
    "Decimal": "a Decimal",
}


def compare_outcome(got: Value, rule: Raises) -> None:
    wanted = " or ".join(kind.rpartition(".")[2] for kind in rule.kinds)
    if not isinstance(got, Outcome) or not got.kinds:
        raise Differs(Why.NO_ERROR, wanted)
    if set(rule.kinds).isdisjoint(got.kinds):
        raise Differs(Why.WRONG_ERROR, wanted)
    if not got.says(rule.saying):
        raise Differs(Why.WRONG_MESSAGE, note=f"the message should contain {rule.saying!r}")


def compare_types(got: str, expected: str) -> None:
    if got == expected:
        return
    found, wanted = re.findall(r"\w+", got), re.findall(r"\w+", expected)
    # Items of one type are written once, so the last name also stands for those after it.
    wanted += wanted[-1:] * (len(found) - len(wanted))
    found += found[-1:] * (len(wanted) - len(found))
    for position, (has, needs) in enumerate(zip(found, wanted, strict=False)):
        if has != needs:
            if has in _TYPES and needs in _TYPES:
                why = Why.WRONG_TYPE_INSIDE if position else Why.WRONG_TYPE
                raise Differs(why, _TYPES[has], _TYPES[needs])
            break
    raise Differs(Why.OTHER_TYPE)


def compare_constructs(got: Value, rule: Written) -> None:
    name = ".".join(rule.path)
    if not isinstance(got, Pairs):
        raise Differs(Why.NO_SOURCE, name)
    found = dict(zip(map(str, got.keys), got.values, strict=True))
    for construct in rule.constructs:
        if rule.wanted and construct not in found:
            raise Differs(Why.LACKS_CONSTRUCT, name, CONSTRUCTS[construct])
        if not rule.wanted and construct in found:
            note = f"it is in {found[construct]}"
            raise Differs(Why.HAS_CONSTRUCT, name, CONSTRUCTS[construct], note=note)
    if found and not rule.wanted:
        raise Differs(Why.OPAQUE_CODE, name)
