"""One page that tells staff who needs them and what the class did not understand."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from markupsafe import Markup

from grader.assignment.snapshot import released
from grader.audit.variations.class_search import SECONDS, ClassSearch
from grader.course import clock
from grader.course.config import Course
from grader.course.lock import lock
from grader.diagnosis.mistakes import known_mistakes
from grader.errors import GraderError
from grader.files import write_whole
from grader.gradebook import releases
from grader.record.class_figures import ClassFigures
from grader.record.grades import TROUBLE, Grade, read_grades, read_result
from grader.record.result import Status
from grader.reports.class_report.aligned_code import side_by_side
from grader.reports.class_report.answer_pages import AnswerPages
from grader.reports.class_report.item_analysis import Items
from grader.reports.class_report.mistake_groups import Groups, commonest
from grader.reports.class_report.outside_work import OutsideWork, outside_work
from grader.reports.class_report.similarity import Pair, Similarity
from grader.reports.distribution import distribution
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


def write_report(
    course: Course, name: str, path: Path | None = None, live: str = "", seconds: float = SECONDS
) -> Path:
    """With `live`, links lead to the web app's pages. A student's page is at `<live>/<student>`,
    and their answer at `<live>/<student>#<notebook>/<grade id>`.

    `seconds` are for trying varied inputs on answers that have not had them yet.
    """
    assignment = released(course, name)
    if not course.students(name):
        raise GraderError(f"nobody has handed in {name}.\nRun `grader collect {name}` first.")
    path = path or course.root / "reports" / f"{name}.html"
    cells = [cell for notebook in assignment.release.values() for cell in notebook.cells]
    rows: dict[str, Row] = {}
    attention: defaultdict[str, list[str]] = defaultdict(list)
    items, figures, search = Items(), ClassFigures(), ClassSearch(course, assignment)
    outside = outside_work(course, assignment)
    given = [cell.source for cell in cells if cell.cell_type == "code"]
    similarity = Similarity([*given, *outside.given])
    with lock(course, name):
        groups = Groups(course, assignment, known_mistakes(course, assignment))
        pages = AnswerPages(course, assignment, path, live)
        for grade in read_grades(course, name):
            rows[grade.student] = _row(grade)
            figures.add(grade)
            pages.add(grade)
            for reason in _reasons(grade):
                attention[reason[:1].upper() + reason[1:]].append(grade.student)
            # A group's work counts once, so its members are never compared with each other.
            if grade.has_score and not grade.is_copy:
                items.add(grade)
                search.add(grade)
                if grade.result:
                    groups.add(replace(grade.result, student=grade.student))
                    similarity.add(grade.student, grade.result.code)
        pages.remove_others()
        for label, code in outside.code.items():
            similarity.add(label, code, is_outside=True)
        pairs, pair_count = similarity.pairs(MOST_PAIRS)
        compared = [(pair, _compared(course, name, pair, outside)) for pair in pairs]
        wrong = list(groups.wrong())
    due = releases.due(course, name)
    page = render(
        "report.html",
        course=course.course_id,
        assignment=assignment,
        due=clock.show_time(course, due) if due else "",
        rows=rows,
        link=pages.link,
        figures=figures,
        attention=sorted(attention.items(), key=lambda item: len(item[1])),
        needy=len({student for students in attention.values() for student in students}),
        scores=distribution(figures.scores, figures.out_of, BANDS) if figures.scores else None,
        items=items.items(),
        suspects=items.suspects(),
        wrong=wrong,
        commonest=commonest(wrong),
        weak=search.findings(seconds),
        compared=compared,
        pair_count=pair_count,
        outside=outside,
    )
    with lock(course, name):  # In a shared course, this also lets colleagues replace the page.
        write_whole(path, page)
    return path


def _row(grade: Grade) -> Row:
    counts = grade.has_score
    automatic = sum(mark.earned or 0 for mark in grade.cells if not mark.manual)
    return Row(
        grade.student,
        "" if grade.name == grade.student else grade.name,
        grade.status,
        automatic if counts else None,
        grade.total if counts else None,
        grade.penalty,
        grade.seconds_late,
    )


def _reasons(grade: Grade) -> list[str]:
    reasons = [*WAITING.get(grade.status, ()), *grade.attention]
    if grade.has_score and (result := grade.result):
        # A flag says how it crashed or what ran out of time.
        if result.flags and result.status in (Status.CRASHED, Status.TIMED_OUT):
            reasons = [each for each in reasons if each != TROUBLE[result.status]]
        blanks = [score.blank for score in result.scores if score.answer_ids]
        if blanks and all(blanks) and not result.code:
            reasons.append("Handed in with nothing answered")
    return reasons


def _compared(course: Course, name: str, pair: Pair, outside: OutsideWork) -> Markup:
    first, second = (
        outside.code.get(student) or read_result(course, name, student).code
        for student in (pair.first, pair.second)
    )
    return side_by_side(first, second, pair.runs)
