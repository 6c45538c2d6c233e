"""When an assignment is due for one student, and what their lateness costs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from traitlets.config import Config

from grader.course.config import CONFIG_FILE, Course, importable
from grader.course.dates import days_after
from grader.course.late_policy import LatePolicy, plugin_name, seconds_late
from grader.course.term_rules import Window
from grader.errors import GraderError


@dataclass(frozen=True)
class Allowance:
    """What one student has for the whole term."""

    extra_days: float = 0
    time_factor: float = 1
    extra_slip_days: int = 0
    joined: datetime | None = None


@dataclass(frozen=True)
class Arrangement:
    """What holds for one student in one assignment, apart from an extension."""

    excused: bool = False
    started: datetime | None = None
    """When they first fetched an assignment that has a time limit."""
    minutes: float | None = None
    """A time limit of their own."""


USUAL_ALLOWANCE, USUAL_ARRANGEMENT = Allowance(), Arrangement()


class HandIn(NamedTuple):
    submitted: datetime | None = None
    extension: timedelta | None = None


@dataclass(frozen=True)
class Timing:
    """One student's times in one assignment."""

    deadline: datetime | None = None
    closes: datetime | None = None
    """Later work earns nothing."""
    minutes: float | None = None
    started: datetime | None = None
    slip_days: int = 0
    """Those that the work takes. They are in `deadline`."""


@dataclass(frozen=True)
class Schedule:
    """All that decides the deadlines and the late penalties of one assignment."""

    course: Course = field(repr=False, compare=False)
    name: str
    due: datetime | None
    policy: LatePolicy
    window: Window
    slip_days: int
    """The budget for the term."""
    allowances: Mapping[str, Allowance]
    arrangements: Mapping[str, Arrangement]
    late_work: Mapping[str, HandIn] = field(default_factory=dict)
    """What was recorded as handed in after the due date. Read only if the term has slip days."""
    extensions: Mapping[str, timedelta] = field(default_factory=dict)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The members of each student's group. Like `extensions`, read only then too."""
    is_collected: bool = True
    """False while it is released and the record has nobody's work."""
    others: tuple["Schedule", ...] = ()
    """The other assignments that draw on the same slip days."""

    def timing(self, student: str, extension: timedelta | None) -> Timing:
        """Before any slip days."""
        allowance = self.allowances.get(student, USUAL_ALLOWANCE)
        deadline = self.due + extension if self.due and extension else self.due
        closes = self.window.closes
        if self.window.minutes:
            return self._timed(student, deadline or closes, allowance.time_factor)
        if deadline and self.due and allowance.extra_days:
            # An extension names a deadline, so standing extra days are not added to it.
            deadline = max(deadline, self._later(self.due, allowance.extra_days))
        return Timing(deadline, max(closes, deadline) if closes and deadline else closes)

    def _timed(self, student: str, end: datetime | None, factor: float) -> Timing:
        own, usual = self.arrangements.get(student, USUAL_ARRANGEMENT), self.window.minutes or 0
        minutes = own.minutes or usual * factor
        # Extra time would be of no use in a sitting that ends for all at once.
        ends = [end + timedelta(minutes=max(0, minutes - usual))] if end else []
        ends += [own.started + timedelta(minutes=minutes)] if own.started else []
        deadline = min(ends, default=None)
        return Timing(deadline, deadline, minutes, own.started)

    def is_excused(self, student: str, timing: Timing, *, has_work: bool) -> bool:
        """By a person's word, or because it was due before they joined and they did not do it."""
        joined = self.allowances.get(student, USUAL_ALLOWANCE).joined
        was_before = bool(joined and timing.deadline and timing.deadline <= joined)
        return self.arrangements.get(student, USUAL_ARRANGEMENT).excused or (
            was_before and not has_work
        )

    @property
    def takes_slip_days(self) -> bool:
        return bool(self.due) and not self.window.minutes and self.window.slip_days != 0

    def slip_budget(self, student: str) -> int:
        return max(
            0, self.slip_days + self.allowances.get(student, USUAL_ALLOWANCE).extra_slip_days
        )

    def usable(self, days: int) -> int:
        """How many of so many slip days this assignment takes at most."""
        return min(days, self.window.slip_days or days) if self.takes_slip_days else 0

    def slipped(self, timing: Timing, days: int) -> Timing:
        return replace(
            timing, deadline=timing.deadline and self._later(timing.deadline, days), slip_days=days
        )

    def slip_days_for(self, student: str, work: HandIn, left: int) -> int:
        """The fewest of the days left that make the penalty as small as they can."""
        timing, submitted = self.timing(student, work.extension), work.submitted
        if not submitted or self.is_excused(student, timing, has_work=True):
            return 0
        costs = []
        for days in range(self.usable(left) + 1):
            slipped = self.slipped(timing, days)
            # What a plug-in takes is not known without a score. Less late is taken to be better.
            is_asked = self.policy.plugin and not self.is_closed(submitted, timing)
            is_late = self.policy.is_late(submitted, slipped.deadline)
            costs.append(
                (self._percent(submitted, slipped), -days if is_asked and is_late else -math.inf)
            )
            if not is_late:
                break
        return costs.index(min(costs))

    def is_closed(self, time: datetime, timing: Timing) -> bool:
        return self.policy.is_late(time, timing.closes)

    def penalty(self, student: str, score: float, submitted: datetime, timing: Timing) -> float:
        """The points that a notebook loses. Where two policies apply, the stricter counts."""
        lost = score * self._percent(submitted, timing) / 100
        if self.policy.plugin and self.policy.is_late(submitted, timing.deadline):
            lost = max(
                lost, self._ask_plugin(student, score, seconds_late(submitted, timing.deadline))
            )
        return max(0.0, min(score, round(lost, 10)))

    def _percent(self, submitted: datetime, timing: Timing) -> float:
        if self.is_closed(submitted, timing):
            return 100
        if timing.deadline and self.policy.is_late(submitted, timing.deadline):
            return self.policy.percent(submitted, timing.deadline)
        return 0

    def _later(self, time: datetime, days: float) -> datetime:
        return days_after(time, days, ZoneInfo(self.policy.timezone))

    def _ask_plugin(self, student: str, score: float, seconds: float) -> float:
        try:
            penalty = float(self._plugin(student, score, seconds) or 0)
        except Exception as error:
            raise GraderError(
                f"the late-penalty plug-in failed for {student}: {type(error).__name__}: {error}\n"
                f"Mend {self.policy.plugin}, or take it out of {CONFIG_FILE} and run "
                "`grader policy ASSIGNMENT --from-config`."
            ) from error
        return 0.0 if math.isnan(penalty) else penalty

    @cached_property
    def _plugin(self) -> Callable[[str, float, float], Any]:
        from nbgrader.preprocessors import AssignLatePenalties

        config = self.course.config
        if plugin_name(self.course) != self.policy.plugin:
            config = Config({**config, "AssignLatePenalties": {"plugin_class": self.policy.plugin}})
        with importable(self.course.root):
            step = AssignLatePenalties(config=config)
            step.init_plugin()
        return step.plugin_inst.late_submission_penalty  # type: ignore[no-any-return]
