"""Members of one group who handed in different work."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from grader.gradebook.memberships import GroupWork
from grader.record.result import Hold, HoldKind, Result


@dataclass(frozen=True)
class Tried:
    earned: float
    submitted: datetime | None


def with_rivals(
    result: Result, work: GroupWork, tried: Mapping[str, Tried], deadline: datetime | None
) -> Result:
    """Hold the grade unless the work that counts is the latest, and no worse and no later for it.

    `tried` has the sender's work and each rival's. A hold with one choice is never open, and only
    records which versions the result was made among.
    """
    if not work.versions:
        return result
    own = tried[work.sender]

    def is_superseded(rival: Tried) -> bool:
        if not (rival.submitted and own.submitted and rival.submitted < own.submitted):
            return False
        return rival.earned <= own.earned and not (deadline and own.submitted > deadline)

    is_clear = all(is_superseded(tried[rival]) for rival in work.rivals)
    choices = {each: tried[each].earned for each in (work.sender, *work.rivals * (not is_clear))}
    flags = [
        f"the work of {work.sender} counts, and not the earlier work of {', '.join(work.rivals)}"
    ]
    return replace(
        result,
        holds=(Hold(HoldKind.GROUP_WORK, work.versions, choices), *result.holds),
        flags=(*result.flags, *flags * (is_clear and bool(work.rivals))),
    )
