"""What a term provides for single students: allowances, excused work and imported scores."""

from dataclasses import replace
from math import isfinite
from typing import Any

from grader.course import clock
from grader.course.config import Course
from grader.course.late_policy import LatePolicy
from grader.course.roster.sheet import Sheet
from grader.course.term_file import TERM_FILE
from grader.course.timing import Allowance, Arrangement
from grader.errors import GraderError
from grader.final.score_sheet import read_scores
from grader.gradebook import database, schedules
from grader.gradebook.students import enrolled_in
from grader.record.transactions import read_schedule, transaction
from grader.term.changes import Change

LIMITS = {"extra_days": (0, 365), "time_factor": (1, 10), "extra_slip_days": (-365, 365)}
MOST_MINUTES = 100_000


def allowances(course: Course) -> dict[str, Allowance]:
    if not database.exists(course):
        return {}
    with transaction(course) as connection:
        return dict(sorted(schedules.read_allowances(connection).items()))


def describe(course: Course, allowance: Allowance) -> str:
    words = [f"{allowance.extra_days:g} extra days"] * bool(allowance.extra_days)
    words += [f"{allowance.time_factor:g} times each time limit"] * (allowance.time_factor != 1)
    words += [f"{allowance.extra_slip_days:+} slip days"] * bool(allowance.extra_slip_days)
    words += [f"joined {clock.show_time(course, allowance.joined)}"] if allowance.joined else []
    return "; ".join(words)


def allow(change: Change, student: str, **values: Any) -> Allowance:
    """Set the given fields of the student's `Allowance`."""
    for name, (least, most) in LIMITS.items():
        if not least <= values.get(name, least) <= most:
            raise GraderError(
                f"{name.replace('_', ' ')} cannot be {values[name]:g}.\n"
                f"Give from {least} to {most}."
            )
    old = schedules.read_allowances(change.connection).get(student, Allowance())
    new = replace(old, **values)
    schedules.save_allowance(change.connection, student, new)
    change.log("allowance", describe(change.course, old), describe(change.course, new), "", student)
    return new


def excuse(change: Change, item: str, student: str, is_excused: bool = True) -> None:
    """From an assignment, or from an imported item."""
    if item in schedules.read_rules(change.connection).imported:
        scores = schedules.read_imported(change.connection).get(item, {})
        if is_excused or scores.get(student, 0) is None:
            others = {one: score for one, score in scores.items() if one != student}
            _replace_scores(change, item, others | ({student: None} if is_excused else {}))
        return
    old = _arrange(change, change.course.require(item), student, excused=is_excused)
    change.log(
        "excused", "yes" * old.excused, "yes" * is_excused, change.course.require(item), student
    )


def set_time_limit(change: Change, name: str, student: str, minutes: float | None) -> None:
    """One of the student's own, also while their clock runs. None gives them the usual one."""
    if not read_schedule(change.course, change.connection, name).window.minutes:
        raise GraderError(f"{name} has no time limit.\nSet its `minutes` in {TERM_FILE} first.")
    if minutes is not None and not (isfinite(minutes) and 0 < minutes <= MOST_MINUTES):
        raise GraderError(f"{minutes:g} minutes is no time limit.\nGive up to {MOST_MINUTES:,}.")
    old = _arrange(change, name, student, minutes=minutes)
    before, after = (f"{one:g} minutes" if one else "" for one in (old.minutes, minutes))
    change.log("time limit", before, after, name, student)


def import_scores(change: Change, item: str, sheet: Sheet, column: str = "") -> list[str]:
    """Students whom the sheet gives no score keep theirs. Returns who still has none."""
    items = schedules.read_rules(change.connection).imported
    if item not in items:
        raise GraderError(
            f"no category in force imports {item!r}. "
            f"They import: {', '.join(items) or 'nothing'}.\n"
            f"Add it under `imported` in {TERM_FILE}, and run `grader term --apply`."
        )
    people = enrolled_in(change.connection)
    scores = schedules.read_imported(change.connection).get(item, {})
    scores |= read_scores(sheet, people, item, items[item], column)
    _replace_scores(change, item, scores)
    accounted = {*scores, *change.course.excluded_students}
    return [person.id for person in people if person.id not in accounted]


def _replace_scores(change: Change, item: str, new: dict[str, float | None]) -> None:
    def said(scores: dict[str, float | None], student: str) -> str:
        score = scores.get(student)
        return "excused" * (student in scores) if score is None else f"{score:.10g}"

    old = schedules.read_imported(change.connection).get(item, {})
    schedules.save_imported(change.connection, item, new)
    for student in sorted({*old, *new}):
        change.log("score", said(old, student), said(new, student), item, student)


def _arrange(change: Change, name: str, student: str, **values: Any) -> Arrangement:
    """Returns what held before."""
    change.add_assignment(name, LatePolicy.configured(change.course))
    schedule = read_schedule(change.course, change.connection, name)
    old = schedule.arrangements.get(student, Arrangement())
    schedules.save_arrangement(change.connection, name, student, replace(old, **values))
    return old
