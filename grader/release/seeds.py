"""The seed that an assignment's scoring cases are drawn from."""

import hashlib
import secrets

from grader.assignment.snapshot import last_snapshot
from grader.course.config import Course
from grader.course.settings import Grader


def seed_for(course: Course, name: str, *, is_trial: bool = False) -> str:
    """From `c.Grader.seed` if that is set, or else the last release's, or else a random one.

    A trial of an assignment that was never released gets a fixed seed, so that it can be repeated.
    """
    if chosen := course.settings(Grader).seed:
        return hashlib.sha256(f"{name}/{chosen}".encode(errors="replace")).hexdigest()[:32]
    if (last := last_snapshot(course, name)) and last.pools.seed:
        return last.pools.seed
    return "trial" if is_trial else secrets.token_hex(16)
