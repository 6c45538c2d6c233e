"""What late work costs. Each assignment keeps the policy that it was released with."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from traitlets.config import Config

from grader.course import clock
from grader.course.config import CONFIG_FILE, Course
from grader.course.dates import days_after
from grader.course.settings import Deadlines
from grader.errors import GraderError


@dataclass(frozen=True)
class LatePolicy:
    """`c.Deadlines`, and nbgrader's own settings for late work."""

    timezone: str = "UTC"
    grace_minutes: float = 0
    percent_per_day: float = 0
    max_percent: float = 100
    cutoff_days: float | None = None
    plugin: str = ""
    """The name of the course's own class of nbgrader's plug-in."""

    @classmethod
    def configured(cls, course: Course) -> "LatePolicy":
        values = course.settings(Deadlines).trait_values(config=True)
        values |= {"timezone": str(clock.timezone(course)), "plugin": _plugin_name(course)}
        method = course.option("penalty_method", "none", "LateSubmissionPlugin")
        if method == "zero" and not values["plugin"]:
            values |= {"percent_per_day": 100, "max_percent": 100}
        return cls(**values)

    def percent(self, submitted: datetime, deadline: datetime) -> float:
        """What late work loses, leaving the grace period and the plug-in aside."""
        zone, cutoff = ZoneInfo(self.timezone), self.cutoff_days
        if cutoff is not None and submitted > days_after(deadline, cutoff, zone):
            return 100
        days = max(1, (submitted - deadline).days - 1)
        while submitted > days_after(deadline, days, zone):
            days += 1
        return min(days * self.percent_per_day, self.max_percent)

    def __str__(self) -> str:
        rules = []
        if self.percent_per_day:
            most = f", at most {self.max_percent:g}%" if self.max_percent < 100 else ""
            rules.append(f"{self.percent_per_day:g}% off for each day begun{most}")
        if self.cutoff_days is not None:
            when = f"after {self.cutoff_days:g} days" if self.cutoff_days else "for late work"
            rules.append(f"no points {when}")
        if self.plugin:
            rules.append(f"the penalty of {self.plugin}")
        if rules and self.grace_minutes:
            rules.append(f"{self.grace_minutes:g} minutes of grace")
        return "; ".join(rules) or "late work costs nothing"


def seconds_late(submitted: datetime | None, deadline: datetime | None) -> float:
    return max(0.0, (submitted - deadline).total_seconds()) if submitted and deadline else 0.0


@dataclass(frozen=True)
class Schedule:
    """An assignment's due date and its late policy."""

    course: Course = field(repr=False, compare=False)
    due: datetime | None
    policy: LatePolicy

    def deadline(self, extension: timedelta | None) -> datetime | None:
        return self.due + extension if self.due and extension else self.due

    def penalty(
        self, student: str, score: float, submitted: datetime | None, deadline: datetime | None
    ) -> float:
        """The points that a notebook loses. Where two policies apply, the stricter counts."""
        seconds = seconds_late(submitted, deadline)
        if not (submitted and deadline) or seconds <= 60 * self.policy.grace_minutes:
            return 0.0
        lost = score * self.policy.percent(submitted, deadline) / 100
        if self.policy.plugin:
            lost = max(lost, self._ask_plugin(student, score, seconds))
        return max(0.0, min(score, round(lost, 10)))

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
        if _plugin_name(self.course) != self.policy.plugin:
            config = Config({**config, "AssignLatePenalties": {"plugin_class": self.policy.plugin}})
        # As in nbgrader, the plug-in's module may lie in the course's folder.
        sys.path.append(str(self.course.root))
        try:
            step = AssignLatePenalties(config=config)
            step.init_plugin()
        finally:
            sys.path.remove(str(self.course.root))
        return step.plugin_inst.late_submission_penalty  # type: ignore[no-any-return]


def _plugin_name(course: Course) -> str:
    plugin = course.option("plugin_class", "", "AssignLatePenalties")
    return plugin if isinstance(plugin, str) else f"{plugin.__module__}.{plugin.__name__}"
