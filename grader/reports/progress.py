"""How far each assignment has come."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import datetime
from statistics import fmean

from rich import box
from rich.console import Console
from rich.table import Table

from grader.course.config import Course
from grader.gradebook import due_dates
from grader.gradebook.outline import released_names
from grader.record.grades import read_grades
from grader.record.result import Status
from grader.reports.attention import has_score, reasons

ROUTINE = (Status.NOT_GRADED, Status.MISSING)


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


def progress(course: Course, name: str) -> Progress:
    if name not in released_names(course):
        return Progress(name, False, f"grader release {name}", submitted=len(course.students(name)))
    statuses: Counter[Status] = Counter()
    totals, late, feedback, attention, points = [], 0, 0, 0, None
    for standing in read_grades(course, name):
        statuses[standing.status] += 1
        if has_score(standing):
            totals.append(standing.total)
        late += standing.seconds_late > 0
        feedback += any(course.folder("feedback", name, standing.student).glob("*.html"))
        attention += bool(reasons(standing)) and standing.status not in ROUTINE
        points = standing.points
    submitted = len(course.students(name))
    graded = max(0, submitted - statuses[Status.NOT_GRADED])
    due = due_dates.due(course, name)
    return Progress(
        name,
        True,
        _next_step(name, submitted, graded, statuses[Status.AWAITING_MARKING], feedback),
        due,
        submitted,
        graded,
        late,
        feedback,
        attention,
        round(fmean(totals), 2) if totals else None,
        points,
        {str(status): count for status, count in statuses.items()},
    )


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
        mean = "-" if one.mean is None else f"{one.mean:.1f}/{one.points:g}"
        table.add_row(one.assignment, *([*counts, mean] if one.released else ["-"] * 6))
        due = f"is due {due_dates.show_time(course, one.due)}" if one.due else "has no due date"
        state = due if one.released else "is not released"
        steps.append(f"{one.assignment} {state}. Next: {one.next}")
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    console.print("\n".join(steps), soft_wrap=True)


def _next_step(name: str, submitted: int, graded: int, waiting: int, feedback: int) -> str:
    if not submitted:
        return f"grader collect {name}"
    if graded < submitted:
        return f"grader grade {name}"
    if waiting:
        return "mark in the Formgrader"
    return f"grader feedback {name}" if feedback < graded else f"grader export {name}"
