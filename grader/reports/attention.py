"""What a student's standing asks of staff."""

from grader.record.grades import Grade
from grader.record.result import Status

NEEDS = {
    Status.UNREADABLE: "The notebook cannot be read",
    Status.CRASHED: "The notebook crashed",
    Status.TIMED_OUT: "The notebook ran out of time",
    Status.NOT_GRADED: "Not graded yet",
    Status.MISSING: "Nothing handed in",
}


def reasons(standing: Grade) -> list[str]:
    """Why a person should look at this student's work."""
    # Waiting to be marked hides a crash or a timeout in the standing, but not in the result.
    is_waiting = standing.status is Status.AWAITING_MARKING
    status = standing.result.status if is_waiting and standing.result else standing.status
    flags = [flag[:1].upper() + flag[1:] for flag in standing.attention]
    return list(dict.fromkeys([NEEDS[status], *flags] if status in NEEDS else flags))


def has_score(standing: Grade) -> bool:
    """Whether the total means something, if only for the time being."""
    return standing.final or standing.status is Status.AWAITING_MARKING
