"""How far each assignment has come."""

import json
import os
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import datetime

from rich import box
from rich.console import Console
from rich.table import Table

from grader.course import clock
from grader.course.config import Course
from grader.gradebook import releases
from grader.record.class_figures import ClassFigures
from grader.record.grades import read_grades
from grader.record.holds import as_lines
from grader.record.result import Hold, Status
from grader.terminal import printable


@dataclass(frozen=True)
class Progress:
    assignment: str
    released: bool
    next: str
    """What to do now."""
    due: datetime | None = None
    submitted: int = 0
    graded: int = 0
    late: int = 0
    feedback: int = 0
    """Students with a feedback page."""
    attention: int = 0
    mean: float | None = None
    points: float | None = None
    statuses: dict[str, int] = field(default_factory=dict)
    holds: dict[str, tuple[Hold, ...]] = field(default_factory=dict)
    """By student."""


def progress(course: Course, name: str, is_released: bool) -> Progress:
    if not is_released:
        return Progress(name, False, f"grader release {name}", submitted=len(course.students(name)))
    statuses, holds = Counter[Status](), dict[str, tuple[Hold, ...]]()
    figures, late, feedback, attention = ClassFigures(), 0, 0, 0
    held: dict[str, str] = {}  # By sender, the member under whom a group's holds are listed.
    for grade in read_grades(course, name):
        figures.add(grade)
        statuses[grade.status] += 1
        late += grade.seconds_late > 0
        feedback += _has_page(course.place("feedback", name, grade.student))
        attention += bool(grade.attention) and grade.status is not Status.NOT_GRADED
        if grade.holds and grade.holds != holds.get(held.get(grade.entry.work.sender, "")):
            holds[grade.student] = grade.holds
            held |= {grade.sender: grade.student} if grade.entry.work.sender else {}
    submitted = figures.handed_in
    graded = max(0, submitted - statuses[Status.NOT_GRADED])
    due = releases.due(course, name)
    return Progress(
        name,
        True,
        _next_step(name, submitted, graded, statuses, feedback),
        due,
        submitted,
        graded,
        late,
        feedback,
        attention,
        figures.mean,
        figures.out_of if statuses else None,
        {str(status): count for status, count in statuses.items()},
        holds,
    )


def _has_page(folder: str) -> bool:
    try:
        return any(name.endswith(".html") for name in os.listdir(folder))  # noqa: PTH208
    except OSError:
        return False


def print_json(overview: list[Progress]) -> None:
    entries = [asdict(one) | {"due": one.due and f"{one.due.isoformat()}Z"} for one in overview]
    print(json.dumps({"assignments": entries}, indent=2))


def print_table(course: Course, overview: list[Progress]) -> None:
    table = Table("assignment", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in ("handed in", "graded", "to mark", "attention", "feedback", "mean"):
        table.add_column(heading, justify="right", no_wrap=True)
    steps = []
    for one in overview:
        waiting = one.statuses.get(Status.AWAITING_MARKING, 0)
        counts = map(str, (one.submitted, one.graded, waiting, one.attention, one.feedback))
        mean = "-" if one.mean is None else f"{one.mean:g}/{one.points:g}"
        table.add_row(one.assignment, *([*counts, mean] if one.released else ["-"] * 6))
        due = f"is due {clock.show_time(course, one.due)}" if one.due else "has no due date"
        state = due if one.released else "is not released"
        steps.append(f"{one.assignment} {state}. Next: {one.next}")
        for student, holds in one.holds.items():
            lines = (line for hold in holds for line in as_lines(hold, one.assignment, student))
            steps += [f"  {printable(line)}" for line in lines]
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    console.print("\n".join(steps), soft_wrap=True)


def _next_step(
    name: str, submitted: int, graded: int, statuses: Counter[Status], feedback: int
) -> str:
    if statuses[Status.HELD] and graded == submitted:
        return "settle the holds"
    if not submitted:
        return f"grader collect {name}"
    if graded < submitted:
        return f"grader grade {name}"
    if statuses[Status.AWAITING_MARKING]:
        return "mark in grader web"
    return f"grader feedback {name}" if feedback < graded else f"grader export {name}"
