"""Follow one fork: gather its events, and stop it when it passes a limit."""

import os
import signal
import socket
import time
from contextlib import suppress

from grader.engine import transcript as events
from grader.engine.host.meter import Meter
from grader.engine.job import Limits
from grader.engine.transcript import Cause, Place, Transcript

TICK = 0.1
GRACE_SECONDS = 1.5
"""How long an interrupted step has to give way."""
VALUES_MB = 256
MOST_EVENTS = 200_000


class MachineFault(Exception):
    """The job could not be run, for a reason that is not the submission's."""


class Supervisor:
    def __init__(self, meter: Meter, limits: Limits, transcript: Transcript) -> None:
        self.meter, self.limits, self.transcript = meter, limits, transcript
        self.place: Place = (0, 0, 0)
        self.interrupted: list[Place] = []
        self.step_began: float | None = None
        self.is_ready = self.is_done = self.can_fork = False

    def follow(
        self, channel: socket.socket, seconds_left: float, in_lockstep: bool
    ) -> Cause | None:
        """Returns why the fork ended at `place`, or None if it finished."""
        reader, received, count = events.Reader(), 0, 0
        channel.settimeout(TICK)
        while True:
            try:
                data = channel.recv(1 << 16)
                received += len(data)
                for event in reader.feed(data):
                    count += 1
                    if in_lockstep and isinstance(event, events.Began):
                        if exceeded := self._inspect(seconds_left):
                            return exceeded
                        channel.sendall(b"+")
                    self._note(event)
                    if self.is_done:
                        return None
                if not data:
                    return self._ended()
            except TimeoutError:
                if not self.meter.is_alive:  # A process that it started holds the channel open.
                    return self._ended()
            except (ConnectionError, events.Garbled):
                return self._ended()
            if received > (self.limits.output_mb + VALUES_MB) << 20 or count > MOST_EVENTS:
                return "output"
            is_due = time.monotonic() - self.meter.read_at >= TICK
            if is_due and (cause := self._inspect(seconds_left)):
                return cause

    def _ended(self) -> Cause:
        if not self.is_ready:
            raise MachineFault("a process ended before it could start the notebook")
        return "crash"

    def _note(self, event: events.Event) -> None:
        match event:
            case events.Ready(fault):
                if fault and not self.is_ready:
                    raise MachineFault(fault)
                self.is_ready = True
            case events.Began(place, resets_clock):
                self.place = place
                if resets_clock:
                    self.step_began = None
            case events.Flagged(text):
                self.transcript.flags.append(text)
            case events.Hung(function, strikes):
                self.transcript.strikes[function] = strikes
            case events.Signalled(pid, number):
                with suppress(OSError, OverflowError):
                    if pid > 0 and os.getpgid(pid) == self.meter.group:
                        os.kill(pid, number)
            case events.Done(can_fork):
                self.is_done, self.can_fork = True, can_fork
            case _:
                self.transcript.cells[event.cell].append(event)

    def _inspect(self, seconds_left: float) -> Cause | None:
        exceeded = self.meter.read()
        if self.step_began is None:  # The clock starts at a step's first reading, never early.
            self.step_began = self.meter.seconds
        overdue = self.meter.seconds - self.step_began - self.limits.seconds
        if not self.is_ready:
            return None
        if exceeded:
            return exceeded
        if overdue > GRACE_SECONDS or self.meter.seconds > seconds_left:
            return "timeout"
        if overdue > 0:
            self.interrupted.append(self.place)
            with suppress(OSError):
                os.kill(self.meter.group, signal.SIGINT)
        return None
