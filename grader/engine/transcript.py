"""What a fork reports. Student code can write anything here, so it is typed data, never pickle."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from grader.checks.observation import Case, Observation
from grader.checks.verdict import Mismatch

Place = tuple[int, int, int]
"""Cell, statement and check, each counted from 1 within the one before, with 0 for none."""
Function = tuple[int, int]
"""A cell, and the line of it at which a function begins."""
Cause = Literal["error", "tampered", "timeout", "crash", "memory", "disk", "processes", "output"]

UNDRAWN = "<a figure that was not drawn>"
HEADER = 4
LARGEST_EVENT = 128 << 20


class Message(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class Failure(Message, frozen=True):
    cause: Cause
    kind: str = ""
    """The name of the exception's nearest built-in type."""
    text: str = ""
    """The exception's message, the instructor's line and the values it compared."""
    cell: int = 0
    line: int = 0
    """With `cell`, the student's own line that was running."""


class Ready(Message, frozen=True):
    """The fork is confined. What goes wrong before this is the machine's fault."""

    fault: str = ""


class Began(Message, frozen=True):
    place: Place
    resets_clock: bool


class Printed(Message, frozen=True):
    cell: int
    stream: Literal["stdout", "stderr"]
    text: str


class Displayed(Message, frozen=True):
    cell: int
    data: dict[str, str]
    is_result: bool


class Raised(Message, frozen=True):
    cell: int
    failure: Failure


class Checked(Message, frozen=True):
    cell: int
    name: str
    identity: str
    weight: float
    hint: str
    uses: tuple[str, ...]
    forbid: tuple[str, ...]
    observations: tuple[Observation, ...]
    forbidden: str
    failure: Failure | None
    cases: tuple[Case, ...] = ()


class Finished(Message, frozen=True):
    cell: int
    number: float | None
    """The cell's final value, if that is meant as a score."""
    reports: tuple[str, ...] = ()
    """The lines in which a test reported a failure without raising."""
    seconds: float = 0


class Captured(Message, frozen=True):
    cell: int
    name: str
    value: bytes


class Compared(Message, frozen=True):
    cell: int
    mismatch: Mismatch | None


class Flagged(Message, frozen=True):
    text: str


class Hung(Message, frozen=True):
    """A function of the student's was running when a step ran out of time."""

    function: Function
    strikes: int


class Signalled(Message, frozen=True):
    """Asks for a signal to be sent, where the kernel cannot keep signals inside the sandbox."""

    pid: int
    number: int


class Done(Message, frozen=True):
    can_fork: bool = False
    """Of a checkpoint: whether it is safe to start jobs from it."""


CellEvent = Printed | Displayed | Raised | Checked | Finished | Captured | Compared
Event = CellEvent | Ready | Began | Flagged | Hung | Signalled | Done


class Garbled(Exception):
    """The bytes are not a transcript."""


def encode(event: Event) -> bytes:
    data = msgspec.msgpack.encode(event)
    return len(data).to_bytes(HEADER) + data


class Reader:
    """Turns bytes into events as they arrive."""

    decoder: msgspec.msgpack.Decoder[Event] = msgspec.msgpack.Decoder(Event)

    def __init__(self) -> None:
        self.pending = bytearray()

    def feed(self, data: bytes) -> Iterator[Event]:
        self.pending += data
        while len(self.pending) >= HEADER:
            end = HEADER + int.from_bytes(self.pending[:HEADER])
            if end > LARGEST_EVENT:
                raise Garbled
            if end > len(self.pending):
                return
            try:
                event = self.decoder.decode(self.pending[HEADER:end])
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise Garbled from error
            del self.pending[:end]
            yield event


@dataclass
class Transcript:
    cells: defaultdict[int, list[CellEvent]] = field(default_factory=lambda: defaultdict(list))
    flags: list[str] = field(default_factory=list)
    strikes: dict[Function, int] = field(default_factory=dict)
    abandoned: Cause | None = None
    """Why the job was given up before its last cell."""
