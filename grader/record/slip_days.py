"""Slip days go to late work in the order in which it was handed in.

So what a student hands in later never raises the penalty on what they handed in before.
"""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from grader.course.submitted_folder import submitted_time
from grader.course.timing import HandIn, Schedule
from grader.gradebook.entries import Entry
from grader.gradebook.memberships import Group
from grader.record.evidence.group_work import find_work


def spent(
    schedule: Schedule, student: str, work: HandIn, supposed: Mapping[str, HandIn] | None = None
) -> Counter[str]:
    """By assignment. `work` is the student's in this one, and `supposed` replaces their others."""
    days = Counter[str]()
    if not (budget := schedule.slip_budget(student)):
        return days
    works = {one.name: one.late_work.get(student, HandIn()) for one in schedule.others}
    works |= {**(supposed or {}), schedule.name: work}
    schedules = {one.name: one for one in (schedule, *schedule.others)}
    for _, name in sorted((one.submitted, name) for name, one in works.items() if one.submitted):
        days[name] = schedules[name].slip_days_for(student, works[name], budget - days.total())
    return days


def undecided_by(schedule: Schedule, entry: Entry) -> str:
    """The assignment, if any, whose grading may yet change the slip days that this work gets."""
    student, work = entry.student, HandIn(entry.submitted, entry.extension)
    if not (entry.submitted and schedule.due and entry.submitted > schedule.due):
        return ""
    if not schedule.slip_days_for(student, work, schedule.slip_budget(student)):
        return ""
    supposed = {}
    for other in schedule.others:
        if other.due and other.due < entry.submitted:
            recorded = other.late_work.get(student, HandIn())
            actual = _actual_time(other, student, recorded.submitted, entry.submitted)
            if actual != recorded.submitted:
                supposed[other.name] = HandIn(actual, other.extensions.get(student))
    if not supposed:
        return ""
    now = spent(schedule, student, work)[schedule.name]
    # Two doubts can cancel out, and yet be resolved one at a time.
    for doubts in (*({name: one} for name, one in supposed.items()), supposed):
        if spent(schedule, student, work, doubts)[schedule.name] != now:
            return next(iter(doubts))
    return ""


def _actual_time(
    other: Schedule, student: str, recorded: datetime | None, before: datetime
) -> datetime | None:
    """When the work came, if late. For an assignment that is not collected, the worst case."""
    course, members, times = other.course, other.groups.get(student, [student]), {}
    for member in members:
        if (folder := course.folder("submitted", other.name, member)).is_dir():
            time = submitted_time(folder)
            times[member] = time if time and other.due and time > other.due else None
    if len(times) > 1:
        work = find_work(course, other.name, Group("", tuple(sorted(members))), ())
        # Between versions that differ, staff may have chosen any.
        return recorded if work.rivals and recorded in times.values() else times[work.sender]
    if times:
        return times.popitem()[1]
    if other.is_collected:
        return recorded
    timing = other.timing(student, other.extensions.get(student))
    last = other.slipped(timing, other.usable(other.slip_budget(student))).deadline
    return min(filter(None, (before - before.resolution, last, timing.closes)))
