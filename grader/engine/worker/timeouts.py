"""Stop a step that has run out of time, and keep the state."""

import signal
import time
from collections import Counter
from collections.abc import Container
from traceback import walk_stack
from types import CodeType, FrameType

from grader.engine.worker.channel import Channel

HANGS_BEFORE_SHORT_FUSE = 2
SHORT_FUSE = 0.1


class Interrupter:
    """Acts on the supervisor's SIGINT.

    One endless function can be behind dozens of checks. Once it has used up two timeouts it gets a
    tenth of the next ones, so that time is left for the questions that do not need it.
    """

    def __init__(self, seconds: float, channel: Channel, students_files: Container[str]) -> None:
        self.seconds, self.channel, self.students_files = seconds, channel, students_files
        self.hangs: Counter[CodeType] = Counter()
        self.started = 0.0
        self.is_armed = self.has_fired = False

    def reset(self) -> None:
        self.started, self.has_fired = time.monotonic(), False
        signal.signal(signal.SIGINT, self._on_timeout)
        if self.hangs:
            signal.signal(signal.SIGPROF, self._on_short_fuse)
            signal.setitimer(signal.ITIMER_PROF, min(self.seconds * SHORT_FUSE, 1e6))

    def _running(self, frame: FrameType | None) -> set[CodeType]:
        codes = [each.f_code for each, _ in walk_stack(frame)]
        return {code for code in codes if code.co_filename in self.students_files}

    def _on_timeout(self, number: int, frame: FrameType | None) -> None:
        # Otherwise the signal was meant for a step that has ended in the meantime.
        if time.monotonic() - self.started >= self.seconds:
            if not self.has_fired:
                self.hangs.update(self._running(frame))
            self._fire()

    def _on_short_fuse(self, number: int, frame: FrameType | None) -> None:
        if any(self.hangs[code] >= HANGS_BEFORE_SHORT_FUSE for code in self._running(frame)):
            self._fire()

    def _fire(self) -> None:
        if self.is_armed:
            self.has_fired = True
            if not self.channel.is_sending:
                raise KeyboardInterrupt
