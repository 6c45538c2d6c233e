"""Keep every core busy, with only a bounded number of outcomes waiting to be taken."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    function: Callable[[Item], Outcome], items: Iterable[Item], forks: int, *, in_order: bool
) -> Iterator[Outcome]:
    # So that no core waits while a transcript is being judged, or waits for the reference.
    threads = 2 * forks + 1
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Outcome]] = deque()

    def take() -> Outcome:
        future = running[0] if in_order else next(as_completed(running))
        running.remove(future)
        return future.result()

    try:
        for item in items:
            running.append(pool.submit(function, item))
            # In order, the others must be able to get well ahead of a slow one.
            if len(running) >= (32 if in_order else 2) * threads:
                yield take()
        while running:
            yield take()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
