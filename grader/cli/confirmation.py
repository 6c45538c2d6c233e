"""Print a change to the term, and whose grades it moves."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.course.config import Course
    from grader.term.changes import Change

LISTED = 20


def show(change: Change) -> None:
    from grader.cli.summary import say

    lines = change.summary
    for line in lines[:LISTED] if change.lines and change.lines[0].student else lines:
        say(f"  {line}")
    if lines[LISTED:] and change.lines[0].student:
        say(f"  and {len(lines) - LISTED} more")
    say(
        "These grades move:" if change.moves else "No grade moves." if lines else "Nothing changes."
    )
    for move in change.moves:
        say(f"  {move}")


@contextmanager
def changing(course: Course, students: list[str], yes: bool) -> Iterator[Change]:
    """Prints the change, made or not, and tells the students of one that is."""
    from grader.exchange.operations import update_students
    from grader.term import changes

    try:
        with changes.changing(course, students, confirmed=yes) as change:
            yield change
    except changes.Unconfirmed as refusal:
        show(refusal.change)
        raise
    show(change)
    update_students(course)
