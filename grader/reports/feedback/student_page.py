"""A page for each notebook of each student, which says what went wrong and why."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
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
from grader.record.actions.group_changes import with_work
from grader.record.actions.schedule import schedule_of
from grader.record.evidence.submitted_work import load_work
from grader.record.grades import Grade, read_grades
from grader.record.marking.notes import Notes, read_notes
from grader.record.result import Status
from grader.repair.repaired_submission import RepairedSubmission
from grader.reports.feedback.sections import Outcome, Section, sections
from grader.reports.feedback.slips import names_made, slips
from grader.reports.pages import counted, duration, render

# nbgrader publishes a page only with these beside it.
COPIED = (TIMESTAMP_FILE, SECRET_FILE)


def write_feedback(
    course: Course,
    name: str,
    students: Collection[str] = (),
    not_graded: Callable[[str], None] = lambda _: None,
) -> list[Path]:
    """Write the pages of all graded work. `not_graded` is told whose is new, changed or held."""
    writer = PageWriter(course, released(course, name))
    handed_in = set(with_work(course, name))
    if absent := sorted(set(students) - handed_in):
        raise GraderError(
            f"there is no submission of {name} by {absent[0]!r}.\nCheck the student id."
        )
    written = []
    with lock(course, name):
        for grade in read_grades(course, name, students):
            pages = {}
            if grade.status in (Status.NOT_GRADED, Status.HELD):
                not_graded(grade.student)
            elif grade.student in handed_in and grade.status is not Status.EXCUSED:
                pages = dict(writer.pages(grade))
            written += _replace_pages(course, name, grade.student, pages)
    return written


def group_pages(
    course: Course, name: str, students: Collection[str]
) -> Iterator[tuple[str, str, bytes]]:
    """Student, notebook and a page that their partners may read too.

    It has no deadline, late penalty or adjustment, since those are each member's own.
    """
    if students:
        writer = PageWriter(course, released(course, name))
        for grade in read_grades(course, name, students):
            entry = replace(grade.entry, adjustment=0, adjustment_reason="")
            common = replace(grade, entry=entry, penalty=0, timing=Timing())
            for notebook, page in writer.pages(common, is_shared=True):
                yield grade.student, notebook, page


class PageWriter:
    """Holds what the pages of one class have in common."""

    def __init__(self, course: Course, assignment: Assignment) -> None:
        self.course, self.assignment = course, assignment
        self.reveal = course.settings(Grader).reveal_hidden
        self.notes = read_notes(course, assignment.name)
        self.schedule = schedule_of(course, assignment.name)
        self.names = names_made(assignment)
        now = datetime.now(UTC).replace(tzinfo=None, second=0, microsecond=0)
        self.now = clock.show_time(course, now)

    @cached_property
    def mistakes(self) -> Mistakes:
        return known_mistakes(self.course, self.assignment)

    def pages(self, grade: Grade, *, is_shared: bool = False) -> Iterator[tuple[str, bytes]]:
        course, assignment = self.course, self.assignment
        work = load_work(course, assignment, grade.student)
        outcomes = list(self._outcomes(grade))
        most = (
            self.schedule.penalty(grade.student, grade.points, grade.submitted, grade.timing)
            if grade.submitted
            else 0
        )
        is_void = most >= grade.points > 0
        for name in assignment.release:
            own = {each.mark.grade_id: each for each in outcomes if each.mark.notebook == name}
            page = render(
                "feedback.html",
                course=course.course_id,
                assignment=assignment,
                notebook=name,
                file=work.paths.get(name, ""),
                grade=grade,
                is_shared=is_shared,
                is_void=is_void,
                waiting=sum(cell.points for cell in grade.cells if cell.needs_marking),
                timing=_timing(course, grade),
                rule=self._late_rule(grade),
                written=self.now,
                unreadable=work.unreadable.get(name, ""),
                is_there=name in work.notebooks,
                repairs=work.repairs,
                sections=_sections(assignment, work, name, own),
                reveal=self.reveal,
            )
            yield name, page

    def _outcomes(self, grade: Grade) -> Iterator[Outcome]:
        scores = grade.result.scores if grade.result else ()
        by_cell = {score.key: score for score in scores}
        named, notes = self.mistakes.diagnose(scores), self.notes.of(grade)
        blamed = slips(scores, self.names)
        cells = {name: each.by_grade_id() for name, each in self.assignment.release.items()}
        for mark in grade.cells:
            key, cell = mark.key, cells[mark.notebook][mark.grade_id]
            test = self.assignment.text(mark.notebook, cell) if self.reveal else cell.source
            said = notes.get(key, Notes())
            yield Outcome(
                mark=mark,
                score=by_cell.get(key),
                mistake=said.mistake or named.get(key, ""),
                test=test if cell.is_test else "",
                notes=said,
                slips=blamed.get(key, {}),
            )

    def _late_rule(self, grade: Grade) -> str:
        closes = grade.timing.closes
        if grade.submitted and closes and self.schedule.is_closed(grade.submitted, grade.timing):
            return f"no points after {clock.show_time(self.course, closes)}"
        return str(grade.late_policy)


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
