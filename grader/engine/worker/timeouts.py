"""Stop a step that has run out of time, and keep the state."""

import ast
import linecache
import signal
import time
from collections import Counter
from collections.abc import Mapping
from traceback import walk_stack
from types import FrameType

from grader.engine.job import CodeCell, Job
from grader.engine.transcript import Function, Hung
from grader.engine.worker.channel import Channel
from grader.notebook.names import parse_python

FUSES = {2: 0.1, 3: 0.03, 4: 0.01, 5: 0.004}
"""The share of a timeout that a function gets, by the strikes against it."""
FIRST, LAST = min(FUSES), max(FUSES)
SLOWER_THAN_SOLUTION = 30
TICK = 0.02


class Interrupter:
    """Acts on the supervisor's SIGINT.

    One endless function can be behind dozens of checks. Each timeout is a strike against the
    functions that were running, and from two strikes on they get a short fuse. A function that is
    caught in a `while` loop gets both at once, and a shorter fuse each time that it is caught there
    again. Such a fuse is never near the time that the solution needs.
    """

    def __init__(self, seconds: float, channel: Channel, students_cells: Mapping[str, int]) -> None:
        self.seconds, self.channel, self.students_cells = seconds, channel, students_cells
        self.strikes: Counter[Function] = Counter()
        self.timeouts: Counter[Function] = Counter()
        self.burnt: Counter[Function] = Counter()
        """In this step, the ticks at which each function was running."""
        self.shortest_fuse = seconds
        self.started = 0.0
        self.is_armed = self.has_fired = False

    def begin_cell(self, job: Job, cell: CodeCell) -> None:
        if job.strikes and not self.strikes:
            # What it has hung on may since have been replaced by the solution's version.
            self.strikes.update({each: min(n, FIRST) for each, n in job.strikes.items()})
        pace = job.paces.get(cell.source)
        pace = max(job.paces.values(), default=self.seconds) if pace is None else pace
        self.shortest_fuse = max(SLOWER_THAN_SOLUTION * pace, 5 * TICK)

    def reset(self) -> None:
        self.started, self.has_fired = time.monotonic(), False
        signal.signal(signal.SIGINT, self._on_timeout)
        if self.strikes:
            self.burnt.clear()
            signal.signal(signal.SIGPROF, self._on_tick)
            signal.setitimer(signal.ITIMER_PROF, TICK, TICK)

    def _running(self, frame: FrameType | None) -> dict[Function, FrameType]:
        return {
            (self.students_cells[each.f_code.co_filename], each.f_code.co_firstlineno): each
            for each, _ in walk_stack(frame)
            if each.f_code.co_filename in self.students_cells
        }

    def _fuse(self, function: Function) -> float:
        strikes = self.strikes[function]
        if strikes < FIRST:
            return float("inf")
        fuse = max(self.seconds * FUSES[min(strikes, LAST)], self.shortest_fuse)
        return min(fuse, self.seconds * FUSES[FIRST]) if self.timeouts[function] >= FIRST else fuse

    def _strike(self, frame: FrameType | None, *, is_timeout: bool) -> None:
        for function, running in self._running(frame).items():
            self.timeouts[function] += is_timeout
            if _is_in_while(running) and (is_timeout or self.strikes[function]):
                self.strikes[function] = max(self.strikes[function] + 1, FIRST)
            elif is_timeout:
                self.strikes[function] = max(
                    self.strikes[function], min(self.timeouts[function], FIRST)
                )
            if not self.channel.is_sending:
                self.channel.send(Hung(function, self.strikes[function]))

    def _on_timeout(self, number: int, frame: FrameType | None) -> None:
        # Otherwise the signal was meant for a step that has ended in the meantime.
        if time.monotonic() - self.started >= self.seconds:
            if not self.has_fired:
                self._strike(frame, is_timeout=True)
            self._fire()

    def _on_tick(self, number: int, frame: FrameType | None) -> None:
        if self.is_armed and not self.has_fired:
            self.burnt.update(running := list(self._running(frame)))
            if any(self.burnt[each] * TICK >= self._fuse(each) for each in running):
                self._strike(frame, is_timeout=False)
                self._fire()

    def _fire(self) -> None:
        if self.is_armed:
            self.has_fired = True
            if not self.channel.is_sending:
                raise KeyboardInterrupt


def _is_in_while(frame: FrameType) -> bool:
    tree = parse_python("".join(linecache.getlines(frame.f_code.co_filename)))
    loops = (node for node in ast.walk(tree or ast.Pass()) if isinstance(node, ast.While))
    line = frame.f_lineno or 0
    return any(loop.lineno <= line <= (loop.end_lineno or 0) for loop in loops)
