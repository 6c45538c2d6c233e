"""What late work costs. Each assignment keeps the policy that it was released with."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from grader.course import clock
from grader.course.config import Course
from grader.course.dates import days_after
from grader.course.settings import Deadlines
from grader.course.term_file import late_settings


@dataclass(frozen=True)
class LatePolicy:
    """`[late]` in term.toml, else `c.Deadlines` and nbgrader's own settings for late work."""

    timezone: str = "UTC"
    grace_minutes: float = 0
    percent_per_day: float = 0
    max_percent: float = 100
    cutoff_days: float | None = None
    plugin: str = ""
    """The name of the course's own class of nbgrader's plug-in."""

    @classmethod
    def configured(cls, course: Course, late: dict[str, float] | None = None) -> "LatePolicy":
        """`late` stands in for that table of term.toml."""
        values = course.settings(Deadlines).trait_values(config=True)
        values |= {"timezone": str(clock.timezone(course)), "plugin": plugin_name(course)}
        method = course.option("penalty_method", "none", "LateSubmissionPlugin")
        if method == "zero" and not values["plugin"]:
            values |= {"percent_per_day": 100, "max_percent": 100}
        values |= late_settings(course) if late is None else late
        return cls(**values)

    def is_late(self, submitted: datetime | None, deadline: datetime | None) -> bool:
        """By more than the grace period."""
        return seconds_late(submitted, deadline) > 60 * self.grace_minutes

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
            days = f"{self.cutoff_days:g} day{'s' * (self.cutoff_days != 1)}"
            when = f"after {days}" if self.cutoff_days else "for late work"
            rules.append(f"no points {when}")
        if self.plugin:
            rules.append(f"the penalty of {self.plugin}")
        if rules and self.grace_minutes:
            rules.append(f"{self.grace_minutes:g} minutes of grace")
        return "; ".join(rules) or "late work costs nothing"


def seconds_late(submitted: datetime | None, deadline: datetime | None) -> float:
    return max(0.0, (submitted - deadline).total_seconds()) if submitted and deadline else 0.0


def plugin_name(course: Course) -> str:
    plugin = course.option("plugin_class", "", "AssignLatePenalties")
    return plugin if isinstance(plugin, str) else f"{plugin.__module__}.{plugin.__name__}"
