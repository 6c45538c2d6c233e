"""One page that tells staff who needs them and what the class did not understand."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from urllib.parse import quote

from markupsafe import Markup

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.diagnosis.mistakes import known_mistakes
from grader.errors import GraderError
from grader.files import write_whole
from grader.gradebook import due_dates
from grader.record import store
from grader.record.grades import Grade, read_grades
from grader.record.result import Status
from grader.reports.attention import has_score, reasons
from grader.reports.class_report.item_analysis import Items
from grader.reports.class_report.mistake_groups import Groups, commonest
from grader.reports.class_report.similarity import Pair, Similarity, lines_with
from grader.reports.markup import highlighted
from grader.reports.pages import render

MOST_PAIRS = 20
BINS = 10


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


def write_report(course: Course, name: str) -> Path:
    assignment = released(course, name)
    if not course.students(name):
        raise GraderError(f"nobody has handed in {name}.\nRun `grader collect {name}` first.")
    path = course.root / "reports" / f"{name}.html"
    cells = [cell for notebook in assignment.release.values() for cell in notebook.cells]
    rows: dict[str, Row] = {}
    attention: defaultdict[str, list[str]] = defaultdict(list)
    items = Items()
    similarity = Similarity(cell.source for cell in cells if cell.cell_type == "code")
    with store.lock(course, name):
        groups = Groups(course, assignment, known_mistakes(course, assignment))
        for standing in read_grades(course, name):
            row = rows[standing.student] = _row(course, name, standing, path.parent)
            for reason in reasons(standing):
                attention[reason].append(standing.student)
            if row.total is not None:
                items.add(standing)
                if standing.result:
                    groups.add(standing.result)
                    similarity.add(standing.student, standing.result.code)
        pairs, pair_count = similarity.pairs(MOST_PAIRS)
        compared = [(pair, list(_side_by_side(course, name, pair))) for pair in pairs]
        wrong = list(groups.wrong())
    graded = [row for row in rows.values() if row.total is not None]
    waiting = sum(row.status is Status.AWAITING_MARKING for row in graded)
    # Totals are not comparable while some written answers are marked and others are not.
    scores = [(row.automatic if waiting else row.total) or 0 for row in graded]
    out_of = sum(cell.points for cell in cells if cell.is_test or not waiting)
    due = due_dates.due(course, name)
    page = render(
        "report.html",
        course=course.course_id,
        assignment=assignment,
        due=due_dates.show_time(course, due) if due else "",
        rows=rows,
        handed_in=sum(row.status is not Status.MISSING for row in rows.values()),
        waiting=waiting,
        attention=sorted(attention.items(), key=lambda item: len(item[1])),
        needy=len({student for students in attention.values() for student in students}),
        scores=_distribution(scores, out_of) if scores else None,
        items=items.items(),
        suspects=items.suspects(),
        wrong=wrong,
        commonest=commonest(wrong),
        compared=compared,
        pair_count=pair_count,
    )
    write_whole(path, page)
    return path


@dataclass(frozen=True)
class Distribution:
    out_of: float
    median: float
    mean: float
    counts: list[int]


def _distribution(scores: list[float], out_of: float) -> Distribution:
    shares = (max(0, score) / out_of if out_of else 0 for score in scores)
    bins = Counter(min(BINS - 1, int(BINS * share + 1e-9)) for share in shares)
    return Distribution(out_of, median(scores), fmean(scores), [bins[n] for n in range(BINS)])


def _row(course: Course, name: str, standing: Grade, here: Path) -> Row:
    counts = has_score(standing)
    automatic = sum(mark.earned or 0 for mark in standing.marks if not mark.manual)
    pages = sorted(course.folder("feedback", name, standing.student).glob("*.html"))
    return Row(
        standing.student,
        "" if standing.name == standing.student else standing.name,
        standing.status,
        automatic if counts else None,
        standing.total if counts else None,
        standing.penalty,
        standing.seconds_late,
        [(page.stem, quote(os.fsencode(os.path.relpath(page, here)))) for page in pages],
    )


def _side_by_side(course: Course, name: str, pair: Pair) -> Iterator[tuple[str, Markup]]:
    for student in (pair.first, pair.second):
        result = store.load_result(course, name, student)
        assert result
        yield student, highlighted(result.code, lines_with(result.code, pair.runs))
