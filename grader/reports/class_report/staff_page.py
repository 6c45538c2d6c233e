"""One page that tells staff who needs them and what the class did not understand."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from grader.assignment.snapshot import released
from grader.course import clock
from grader.course.config import Course
from grader.course.lock import lock
from grader.diagnosis.mistakes import known_mistakes
from grader.errors import GraderError
from grader.files import write_whole
from grader.gradebook import releases
from grader.record.grades import Grade, read_grades, read_result
from grader.record.result import Status
from grader.reports.class_report.item_analysis import Items
from grader.reports.class_report.mistake_groups import Groups, commonest
from grader.reports.class_report.outside_work import OutsideWork, outside_work
from grader.reports.class_report.similarity import Pair, Similarity, lines_with
from grader.reports.distribution import distribution
from grader.reports.markup import highlighted
from grader.reports.pages import render

MOST_PAIRS = 20
WAITING = {Status.NOT_GRADED: ["Not graded yet"], Status.MISSING: ["Nothing handed in"]}
BANDS = 10


@dataclass(frozen=True, slots=True)
class Row:
    """The little that is kept of each student, so that a large class needs little memory."""

    student: str
    name: str
    status: Status
    automatic: float | None
    total: float | None
    penalty: float
    seconds_late: float
    links: list[tuple[str, str]]


def write_report(course: Course, name: str, path: Path | None = None, live: str = "") -> Path:
    """With `live`, links lead to the web app's pages and not to `feedback/`. A student's page is
    at `<live>/<student>`, and their answer at `<live>/<student>#<notebook>/<grade id>`."""
    assignment = released(course, name)
    if not course.students(name):
        raise GraderError(f"nobody has handed in {name}.\nRun `grader collect {name}` first.")
    path = path or course.root / "reports" / f"{name}.html"
    cells = [cell for notebook in assignment.release.values() for cell in notebook.cells]
    rows: dict[str, Row] = {}
    attention: defaultdict[str, list[str]] = defaultdict(list)
    items = Items()
    outside = outside_work(course, assignment)
    given = [cell.source for cell in cells if cell.cell_type == "code"]
    similarity = Similarity([*given, *outside.given])
    with lock(course, name):
        groups = Groups(course, assignment, known_mistakes(course, assignment))
        for grade in read_grades(course, name):
            row = rows[grade.student] = _row(course, name, grade, path.parent, live)
            for reason in [*WAITING.get(grade.status, ()), *grade.attention]:
                attention[reason[:1].upper() + reason[1:]].append(grade.student)
            # A group's work counts once, so its members are never compared with each other.
            if row.total is not None and not grade.is_copy:
                items.add(grade)
                if grade.result:
                    groups.add(replace(grade.result, student=grade.student))
                    similarity.add(grade.student, grade.result.code)
        for label, code in outside.code.items():
            similarity.add(label, code, is_outside=True)
        pairs, pair_count = similarity.pairs(MOST_PAIRS)
        compared = [(pair, list(_side_by_side(course, name, pair, outside))) for pair in pairs]
        wrong = list(groups.wrong())
    graded = [row for row in rows.values() if row.total is not None]
    waiting = sum(row.status is Status.AWAITING_MARKING for row in graded)
    # Totals are not comparable while some written answers are marked and others are not.
    scores = [(row.automatic if waiting else row.total) or 0 for row in graded]
    out_of = sum(cell.points for cell in cells if cell.is_test or not waiting)
    due = releases.due(course, name)
    page = render(
        "report.html",
        course=course.course_id,
        assignment=assignment,
        due=clock.show_time(course, due) if due else "",
        rows=rows,
        handed_in=sum(row.status is not Status.MISSING for row in rows.values()),
        waiting=waiting,
        attention=sorted(attention.items(), key=lambda item: len(item[1])),
        needy=len({student for students in attention.values() for student in students}),
        scores=distribution(scores, out_of, BANDS) if scores else None,
        items=items.items(),
        suspects=items.suspects(),
        wrong=wrong,
        commonest=commonest(wrong),
        compared=compared,
        pair_count=pair_count,
        outside=outside,
    )
    with lock(course, name):  # In a shared course, this also lets colleagues replace the page.
        write_whole(path, page)
    return path


def _row(course: Course, name: str, grade: Grade, here: Path, live: str) -> Row:
    counts = grade.has_score
    automatic = sum(mark.earned or 0 for mark in grade.cells if not mark.manual)
    pages = sorted(course.folder("feedback", name, grade.student).glob("*.html"))
    links = [(page.stem, quote(os.fsencode(os.path.relpath(page, here)))) for page in pages]
    if live:
        own = f"{live}/{quote(grade.student, safe='')}"
        links = [(title, f"{own}#{quote(title)}") for title in grade.assignment.release]
    return Row(
        grade.student,
        "" if grade.name == grade.student else grade.name,
        grade.status,
        automatic if counts else None,
        grade.total if counts else None,
        grade.penalty,
        grade.seconds_late,
        links,
    )


def _side_by_side(
    course: Course, name: str, pair: Pair, outside: OutsideWork
) -> Iterator[tuple[str, Markup]]:
    for student in (pair.first, pair.second):
        code = outside.code.get(student) or read_result(course, name, student).code
        yield student, highlighted(code, lines_with(code, pair.runs))
