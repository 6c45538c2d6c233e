"""The fork's end of the transcript."""

import os
import threading
from collections.abc import Callable
from types import FrameType
from typing import Literal

from grader.engine.transcript import Displayed, Event, Printed, encode

PRINTED_PER_CELL = 100_000
CUT = "\n[The rest of this output is left out.]\n"
Stream = Literal["stdout", "stderr"]


def sendable(text: str) -> str:
    return text.encode(errors="replace").decode()


class Channel:
    """Sends events, and gathers printed text so that it costs one event and has a limit."""

    def __init__(self) -> None:
        self.descriptor = self.pid = -1
        self.lock = threading.RLock()
        self.is_sending = False
        self.cell = 0
        self.room = self.room_in_cell = 0
        self.stream: Stream = "stdout"
        self.printed: list[str] = []
        self.on_write: Callable[[Stream, str, FrameType], None] | None = None
        """Hears of all printed text, past the limit too, and of the frame that wrote it."""

    def open(self, descriptor: int) -> None:
        self.descriptor, self.pid = descriptor, os.getpid()

    def send(self, event: Event) -> None:
        if os.getpid() != self.pid:  # A process that student code has forked.
            return
        data = encode(event)
        with self.lock:
            self.is_sending = True
            while data:
                data = data[os.write(self.descriptor, data) :]
            self.is_sending = False

    def wait(self) -> None:
        """Block until the supervisor allows the next step."""
        if os.getpid() == self.pid:
            os.read(self.descriptor, 1)

    def begin_cell(self, number: int) -> None:
        self.cell, self.room_in_cell = number, min(PRINTED_PER_CELL, self.room)

    def print(self, stream: Stream, text: str) -> None:
        if self.room_in_cell <= 0:
            return
        if stream != self.stream:
            self.flush()
            self.stream = stream
        kept = text[: self.room_in_cell]
        self.room -= len(kept)
        self.room_in_cell -= len(kept)
        self.printed.append(kept if self.room_in_cell else kept + CUT)

    def display(self, data: dict[str, str], *, is_result: bool) -> None:
        size = 100 + sum(map(len, data.values()))
        if size > self.room:
            self.print("stdout", CUT)
            return
        self.room -= size
        self.flush()
        self.send(Displayed(self.cell, data, is_result))

    def flush(self) -> None:
        printed, self.printed = self.printed, []
        if printed:
            self.send(Printed(self.cell, self.stream, sendable("".join(printed))))
