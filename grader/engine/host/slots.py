"""Share the machine among jobs, or give all of it to one."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class Slots:
    def __init__(self, count: int) -> None:
        self.count, self.free = count, threading.Semaphore(count)
        self.queue = threading.Lock()

    @contextmanager
    def take(self, *, alone: bool) -> Iterator[None]:
        """Wait for one slot, or for all. Nobody overtakes a job that waits for all."""
        with ExitStack() as taken:
            with self.queue:
                for _ in range(self.count if alone else 1):
                    taken.enter_context(self.free)
            yield
