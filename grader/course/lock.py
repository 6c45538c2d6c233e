"""The lock that keeps long commands on one assignment apart."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from grader.course.config import Course


@contextmanager
def lock(course: Course, name: str) -> Iterator[None]:
    """Whoever changes an assignment's release, submissions or results holds this."""
    with ExitStack() as stack:
        if course.is_group_shared:  # Another TA must be able to replace our files.
            before = os.umask(0o007)
            stack.callback(os.umask, before)
        guard = FileLock(course.private(name) / "lock", mode=0o660)
        try:
            stack.enter_context(guard.acquire(blocking=False))
        except Timeout:
            print(f"Waiting for another command that is working on {name}.", file=sys.stderr)
            stack.enter_context(guard)
        yield
