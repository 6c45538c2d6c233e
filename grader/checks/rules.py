"""How a value is to be compared. Only the run of the solution records these."""

from __future__ import annotations

from functools import lru_cache
from typing import TypeAlias

import msgspec

from grader.checks.values.model import Value


class BrokenCheck(Exception):
    """A fault in how the check is written. The message tells its author what to do."""


class Tagged(msgspec.Struct, frozen=True, tag=True):
    """The base of rules and their parts. The class's name is stored, in released files too."""


class Equal(Tagged, frozen=True):
    pass


class Close(Tagged, frozen=True):
    rel: float
    abs: float


USUAL_TOLERANCE = Close(1e-6, 1e-9)
SINGLE_PRECISION_TOLERANCE = Close(1e-5, 1e-5)
"""Takes the place of the usual one for tensors, which keep only seven digits."""


class Bound(Tagged, frozen=True):
    upper: bool
    rel: float
    abs: float


class SamePartition(Tagged, frozen=True):
    agreement: float


class SameRows(Tagged, frozen=True):
    tolerance: Close


class SameFrame(Tagged, frozen=True):
    tolerance: Close
    index: bool
    row_order: bool
    column_order: bool


class SamePlot(Tagged, frozen=True):
    data: bool
    labels: bool
    colours: bool
    style: bool = False


class SameTypes(Tagged, frozen=True):
    tolerance: Equal | Close


class Raises(Tagged, frozen=True):
    kinds: tuple[str, ...]
    saying: str


CONSTRUCTS = {
    "recursion": "recursion",
    "loop": "a loop or a comprehension",
    "for": "a `for` loop",
    "while": "a `while` loop",
    "comprehension": "a comprehension",
    "if": "`if` or `match`",
    "try": "`try`",
    "with": "`with`",
    "yield": "`yield`",
    "lambda": "`lambda`",
    "global": "`global`",
}
"""What `Written` can ask about, and how a message calls it."""


class Written(Tagged, frozen=True):
    """The function at `path` in `module` has all of the constructs, or none."""

    module: str
    path: tuple[str, ...]
    constructs: tuple[str, ...]
    wanted: bool


class Unchanged(Tagged, frozen=True):
    """The value lists the arguments that a call changed. The solution must change them too."""


class Data(Tagged, frozen=True):
    value: Value


class Imported(Tagged, frozen=True):
    """A library's module, or with `name` something in it."""

    module: str
    name: str = ""
    submodules: tuple[str, ...] = ()


class Defined(Tagged, frozen=True):
    """A function of the check, by its key in `Satisfies.functions`."""

    key: str


Captured: TypeAlias = Data | Imported | Defined


class Function(Tagged, frozen=True):
    place: str
    """Which of the functions in the check's source this is."""
    names: dict[str, Captured]
    defaults: list[Captured]
    keyword_defaults: dict[str, Captured]


class Satisfies(Tagged, frozen=True):
    """Carries source and not bytecode, so that any version of Python can run it."""

    source: str
    functions: dict[str, Function]
    rule: Captured
    context: dict[str, Captured]
    reads_reference: bool


Tolerance: TypeAlias = Equal | Close | Bound
Requirement: TypeAlias = SameTypes | Raises | Written
Rule: TypeAlias = (
    Tolerance
    | Requirement
    | SamePartition
    | SameRows
    | SameFrame
    | SamePlot
    | Unchanged
    | Satisfies
)

_decode = msgspec.json.Decoder(tuple[str, Rule]).decode


def dumps(label: str, rule: Rule) -> bytes:
    return msgspec.json.encode((label, rule))


@lru_cache(maxsize=512)
def loads(data: bytes) -> tuple[str, Rule]:
    return _decode(data)
