"""What late work costs: `c.Deadlines` in nbgrader_config.py, and nbgrader's own plug-in."""

import math
import sys
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any

from traitlets import Float, Unicode
from traitlets.config import Configurable

from grader.course.config import CONFIG_FILE, Course
from grader.course.dates import days_after
from grader.errors import GraderError


class Deadlines(Configurable):
    timezone = Unicode(help='The zone of typed and shown times, as in "Europe/Berlin".').tag(
        config=True
    )
    grace_minutes = Float(0, min=0, max=1e6, help="Work no later than this costs nothing.").tag(
        config=True
    )
    percent_per_day = Float(
        0, min=0, max=100, help="Taken off the earned points for each day begun."
    ).tag(config=True)
    max_percent = Float(100, min=0, max=100, help="The most that the days can cost.").tag(
        config=True
    )
    cutoff_days = Float(
        None, min=0, max=1e4, allow_none=True, help="Work later than this earns nothing."
    ).tag(config=True)


class LatePolicy:
    def __init__(self, course: Course, zone: tzinfo) -> None:
        self.course = course
        self.zone = zone
        self.settings = course.settings(Deadlines)

    def penalty(self, student: str, score: float, submitted: datetime, deadline: datetime) -> float:
        """The points that a late notebook loses. Where two policies apply, the stricter counts."""
        if submitted - deadline <= timedelta(minutes=self.settings.grace_minutes):
            return 0.0
        share = self._percent(submitted, deadline) / 100
        stock = self._stock_penalty(student, score, (submitted - deadline).total_seconds())
        return max(0.0, min(score, round(max(score * share, stock), 10)))

    def _percent(self, submitted: datetime, deadline: datetime) -> float:
        cutoff = self.settings.cutoff_days
        if cutoff is not None and submitted > days_after(deadline, cutoff, self.zone):
            return 100
        days = max(1, (submitted - deadline).days - 1)
        while submitted > days_after(deadline, days, self.zone):
            days += 1
        return min(days * self.settings.percent_per_day, self.settings.max_percent)

    def _stock_penalty(self, student: str, score: float, seconds: float) -> float:
        if "plugin_class" not in self.course.config.AssignLatePenalties:
            # The built-in plug-in is too simple to be worth importing nbgrader for.
            method = self.course.option("penalty_method", "none", "LateSubmissionPlugin")
            return score if method == "zero" else 0.0
        try:
            penalty = float(self._plugin.late_submission_penalty(student, score, seconds) or 0)
        except Exception as error:
            raise GraderError(
                f"the late-penalty plug-in failed for {student}: {type(error).__name__}: {error}\n"
                f"Mend it, or remove c.AssignLatePenalties.plugin_class from {CONFIG_FILE}."
            ) from error
        return 0.0 if math.isnan(penalty) else penalty

    @cached_property
    def _plugin(self) -> Any:
        from nbgrader.preprocessors import AssignLatePenalties

        # As in nbgrader, the plug-in's module may lie in the course's folder.
        sys.path.append(str(self.course.root))
        try:
            step = AssignLatePenalties(config=self.course.config)
            step.init_plugin()
        finally:
            sys.path.remove(str(self.course.root))
        return step.plugin_inst
