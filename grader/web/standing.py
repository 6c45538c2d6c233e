"""Where an assignment stands, and the one step that comes next."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from grader.course.config import Course
from grader.course.submitted_folder import TIME_IN_NAME, submitted_time
from grader.record.class_figures import ClassFigures
from grader.record.grades import Grade
from grader.record.result import Status


@dataclass
class Standing:
    name: str
    is_released: bool = False
    has_exchange: bool = False
    due: datetime | None = None
    grades: Sequence[Grade] = ()
    fresh: dict[str, bool] | None = None
    """For each student who was given feedback or a grade, whether that is still up to date."""
    error: str = ""

    @cached_property
    def statuses(self) -> Counter[str]:
        return Counter(grade.status for grade in self.grades)

    @cached_property
    def figures(self) -> ClassFigures:
        return ClassFigures.of(self.grades)

    @property
    def handed_in(self) -> int:
        return self.figures.handed_in

    @property
    def final(self) -> int:
        """How many grades an export gives."""
        return sum(grade.final for grade in self.grades)

    @cached_property
    def unmarked(self) -> Counter[tuple[str, str]]:
        """How many answers to each question wait for a person."""
        return Counter(
            key
            for grade in self.grades
            if grade.status in (Status.AWAITING_MARKING, Status.HELD) and not grade.is_copy
            for key in grade.unmarked
        )

    @property
    def held(self) -> list[Grade]:
        """A hold that a whole group has is listed once."""
        found = {(g.sender, repr(g.holds)): g for g in reversed(self.grades) if g.holds}
        return sorted(found.values(), key=lambda grade: grade.student)

    @cached_property
    def unpublished(self) -> int:
        fresh = self.fresh or {}
        return sum(g.final and not fresh.get(g.student) for g in self.grades)

    @property
    def step(self) -> str:
        steps = {
            "mend": self.error,
            "release": not self.is_released,
            "wait": not self.handed_in and self.has_exchange,
            "upload": not self.handed_in,
            "grade": self.statuses[Status.NOT_GRADED],
            "settle": self.statuses[Status.HELD],
            "mark": self.unmarked,
            "publish": self.unpublished,
        }
        return next((step for step, is_due in steps.items() if is_due), "export")


def has_later_attempt(course: Course, name: str, student: str) -> bool:
    """Whether an attempt is kept that is later than the work in `submitted/`."""
    kept = (course.root / ".grader" / name / "attempts" / student).glob("[!.]*")
    times = [datetime.strptime(each.name.partition("+")[0], TIME_IN_NAME) for each in kept]
    present = submitted_time(course.folder("submitted", name, student)) if times else None
    return bool(times) and (present is None or max(times) > present)
