"""The exception with which a comparison reports the first difference that it finds."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.checks.failure_messages import Why
from grader.checks.values.model import (
    Atom,
    DataTable,
    Formula,
    ItemList,
    Members,
    Numbers,
    Object,
    Pairs,
    Plot,
    Value,
)

_ATOMS = {
    "bytes": "bytes",
    "integer": "a very large number",
    "time": "a date or time",
    "duration": "a duration",
    "object": "an object of another type",
    "oversize": "too large",
    "cycle": "a link back to an object that holds it",
}


class Differs(Exception):
    """The student sees `why` and its `words`, which are fixed. Only `note` may hold data."""

    def __init__(self, why: Why, *words: str, note: str = "") -> None:
        self.why, self.words, self.note = why, words, note
        self.place = ""


@contextmanager
def inside(place: str) -> Iterator[None]:
    """Say of any difference found in this block that it is at this index or key."""
    try:
        yield
    except Differs as difference:
        difference.place = f"[{place}]{difference.place}"
        raise


def wrong_count(got: int, expected: int, noun: str, note: str = "") -> Differs:
    return Differs(Why.TOO_MANY if got > expected else Why.TOO_FEW, noun, note=note)


def wrong_type(got: Value, reference: Value, note: str = "") -> Differs:
    wanted = "a plot (an Axes or a Figure)" if isinstance(reference, Plot) else _noun(reference)
    match got:
        case None:
            return Differs(Why.NONE, wanted, note=note)
        case Atom("object", "ellipsis"):
            return Differs(Why.ELLIPSIS, note=note)
        case Atom("object", "function"):
            return Differs(Why.FUNCTION, wanted, note=note)
        case Atom("oversize"):
            return Differs(Why.OVERSIZE, note=note)
    return Differs(Why.WRONG_TYPE, _noun(got), wanted, note=note)


def _noun(value: Value) -> str:
    match value:
        case None:
            return "None"
        case bool():
            return "True or False"
        case str():
            return "text"
        case Numbers() if value.shape:
            return "an array"
        case ItemList():
            return "an array" if value.kind == "array" else f"a {value.kind}"
        case Members():
            return "a set"
        case Object():
            return "an object with fields"
        case Pairs():
            return "a dictionary"
        case DataTable():
            return "a Series" if value.kind == "series" else "a DataFrame"
        case Formula():
            return "a SymPy expression"
        case Plot():
            return "a plot"
        case Atom():
            return _ATOMS[value.kind]
    return "a number"
