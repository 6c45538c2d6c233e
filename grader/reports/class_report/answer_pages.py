"""Where the report's links lead: to the web app, or to pages that are written with the report."""

import hashlib
from pathlib import Path
from urllib.parse import quote

from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.files import write_whole
from grader.record.grades import Grade
from grader.record.result import Status
from grader.reports.feedback.student_page import PageWriter


class AnswerPages:
    """The pages in `feedback/` will not do, since they may be about an earlier attempt or mark."""

    def __init__(self, course: Course, assignment: Assignment, report: Path, live: str) -> None:
        self.course, self.assignment, self.live = course, assignment, live
        self.folder = report.with_name(f"{report.stem}-answers")
        self.writer = PageWriter(course, assignment)
        self.students: set[str] = set()

    def add(self, grade: Grade) -> None:
        is_there = self.course.folder("submitted", self.assignment.name, grade.sender).is_dir()
        if self.live:
            self.students.add(grade.student)
        elif is_there and grade.cells and grade.status is not Status.NOT_GRADED:
            self.students.add(grade.student)
            for notebook, page in self.writer.pages(grade):
                write_whole(self.folder / _file(grade.student, notebook), page)

    def remove_others(self) -> None:
        kept = {_file(who, each) for who in self.students for each in self.assignment.release}
        for page in list(self.folder.glob("*.html")):
            if page.name not in kept:
                page.unlink()

    def link(self, student: str, notebook: str = "", grade_id: str = "") -> str:
        """To a graded cell, a notebook or the student. Empty if there is nothing to show."""
        if student not in self.students:
            return ""
        place = quote("/".join(filter(None, (notebook, grade_id))))
        if self.live:
            return f"{self.live}/{quote(student, safe='', errors='surrogateescape')}#{place}"
        page = _file(student, notebook or next(iter(self.assignment.release)))
        return quote(f"{self.folder.name}/{page}") + f"#{place}" * bool(grade_id)


def _file(student: str, notebook: str) -> str:
    return f"{hashlib.sha256(ascii(student).encode()).hexdigest()[:12]}-{notebook}.html"
