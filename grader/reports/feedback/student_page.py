"""A page for each notebook of each student, which says what went wrong and why."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

from grader.assignment.snapshot import Assignment, released
from grader.course import clock
from grader.course.config import Course
from grader.course.lock import lock
from grader.course.settings import Grader
from grader.course.timing import Timing
from grader.diagnosis.mistakes import Mistakes, known_mistakes
from grader.errors import GraderError
from grader.files import SECRET_FILE, TIMESTAMP_FILE, write_whole
from grader.record.grades import Grade, read_grades
from grader.record.groups import with_work
from grader.record.result import Status
from grader.record.submitted_work import load_work
from grader.repair.repaired_submission import RepairedSubmission
from grader.reports.feedback.sections import Outcome, Section, sections
from grader.reports.pages import counted, duration, render

# The exchange finds the student, and the attempt that a page is about, by these.
# nbgrader publishes a page only with these beside it.
COPIED = (TIMESTAMP_FILE, SECRET_FILE)


def write_feedback(
    course: Course,
    name: str,
    students: Collection[str] = (),
    not_graded: Callable[[str], None] = lambda _: None,
) -> list[Path]:
    """Write the pages of all graded work. `not_graded` is told whose is new, changed or held."""
    assignment = released(course, name)
    handed_in = set(with_work(course, name))
    if absent := sorted(set(students) - handed_in):
        raise GraderError(
            f"there is no submission of {name} by {absent[0]!r}.\nCheck the student id."
        )
    mistakes = None
    written = []
    with lock(course, name):
        for grade in read_grades(course, name, students):
            pages = {}
            if grade.status in (Status.NOT_GRADED, Status.HELD):
                not_graded(grade.student)
            elif grade.student in handed_in and grade.status is not Status.EXCUSED:
                mistakes = mistakes or known_mistakes(course, assignment)
                pages = dict(_pages(course, assignment, grade, mistakes))
            written += _replace_pages(course, name, grade.student, pages)
    return written


def group_pages(
    course: Course, name: str, students: Collection[str]
) -> Iterator[tuple[str, str, bytes]]:
    """Student, notebook and a page that their partners may read too.

    It has no deadline, late penalty or adjustment, since those are each member's own.
    """
    if students:
        assignment = released(course, name)
        mistakes = known_mistakes(course, assignment)
        for grade in read_grades(course, name, students):
            entry = replace(grade.entry, adjustment=0, adjustment_reason="")
            common = replace(grade, entry=entry, penalty=0, timing=Timing())
            for notebook, page in _pages(course, assignment, common, mistakes, is_shared=True):
                yield grade.student, notebook, page


def _pages(
    course: Course,
    assignment: Assignment,
    grade: Grade,
    mistakes: Mistakes,
    *,
    is_shared: bool = False,
) -> Iterator[tuple[str, bytes]]:
    reveal = course.settings(Grader).reveal_hidden
    work = load_work(course, assignment, grade.student)
    scores = grade.result.scores if grade.result else ()
    by_cell = {(score.notebook, score.grade_id): score for score in scores}
    named = mistakes.diagnose(scores)
    for name, release in assignment.release.items():
        released_cells = release.by_grade_id()
        outcomes = {}
        for mark in grade.cells:
            if mark.notebook == name:
                cell, key = released_cells[mark.grade_id], (name, mark.grade_id)
                test = assignment.tests[name].get(mark.grade_id, "") if reveal else cell.source
                outcomes[mark.grade_id] = Outcome(
                    mark, by_cell.get(key), named.get(key, ""), test if cell.is_test else ""
                )
        page = render(
            "feedback.html",
            course=course.course_id,
            assignment=assignment,
            notebook=name,
            grade=grade,
            is_shared=is_shared,
            waiting=sum(mark.points for mark in grade.cells if mark.needs_marking),
            timing=_timing(course, grade),
            unreadable=work.unreadable.get(name, ""),
            is_there=name in work.notebooks,
            repairs=work.repairs,
            sections=_sections(assignment, work, name, outcomes),
            reveal=reveal,
        )
        yield name, page


def _sections(
    assignment: Assignment, work: RepairedSubmission, name: str, outcomes: dict[str, Outcome]
) -> list[Section]:
    if name not in work.notebooks:
        return [
            Section(one.mark.title, [], [one]) for one in outcomes.values() if one.mark.overridden
        ]
    return sections(work.notebooks[name], assignment.release[name], outcomes, work.files)


def _timing(course: Course, grade: Grade) -> str:
    if not grade.submitted:
        return ""
    handed_in = f"Handed in {clock.show_time(course, grade.submitted)}"
    if days := grade.timing.slip_days:
        handed_in += f", with {counted(days, 'slip day')}"
    if not grade.deadline or not grade.seconds_late:
        return f"{handed_in}."
    deadline = clock.show_time(course, grade.deadline)
    return f"{handed_in}, {duration(grade.seconds_late)} after your deadline of {deadline}."


def _replace_pages(course: Course, name: str, student: str, pages: dict[str, bytes]) -> list[Path]:
    """Leave nothing in the student's folder that is about an earlier attempt."""
    folder = course.folder("feedback", name, student)
    paths = {folder / f"{notebook}.html": page for notebook, page in pages.items()}
    for stale in {*folder.glob("*.html"), *(folder / one for one in COPIED)} - set(paths):
        stale.unlink(missing_ok=True)
    for path, page in paths.items():
        write_whole(path, page)
    for record_file in (course.folder("submitted", name, student) / one for one in COPIED):
        if pages and record_file.is_file() and not record_file.is_symlink():
            write_whole(folder / record_file.name, record_file.read_bytes())
    return list(paths)
