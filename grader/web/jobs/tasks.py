"""What the buttons do. Each task calls the operation that the command of its name calls."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from grader.assignment.snapshot import read_course_notebook
from grader.audit import run
from grader.course import clock
from grader.course.lock import lock
from grader.errors import GraderError
from grader.exchange import operations
from grader.grading.autograded_folder.missing_outputs import make_outputs
from grader.grading.batch import grade_class, settle_holds
from grader.record.actions.group_changes import with_work
from grader.record.actions.published import publishing
from grader.record.actions.schedule import schedule_of
from grader.record.grades import read_grades
from grader.release import build
from grader.reports.class_report.staff_page import write_report
from grader.reports.feedback.student_page import write_feedback
from grader.reports.pages import counted, points
from grader.web.jobs.job_process import Section, Work

REPORT = "report.html"


def audit(work: Work) -> None:
    outcome = run.audit(work.course, work.name, None, work.doing)
    if outcome.passed:
        work.tell(f"The tests passed all {sum(outcome.total.run.values())} trials.")
    for finding in outcome.findings:
        code = ""
        if mutant := finding.survivor:
            lines = [*(f"- {x}" for x in mutant.before), *(f"+ {x}" for x in mutant.after)]
            advice = f"If both are right, put this in {work.name}.answers.py:"
            code = "\n".join([*lines, "", f"# {advice}", finding.excuse])
        lines = [finding.problem, *finding.details[:6]]
        if spot := finding.spot:
            lines += [spot.call, spot.difference]
            code += f"\n\n# To test for it, put this in {spot.exercise.tests[-1]}:\n{spot.check}"
        work.job.sections.append(Section(finding.question, lines, "bad", code.strip()))
    for spot in outcome.weak_spots:
        title = f"{spot.exercise.label} has full marks, yet {spot.summary}"
        lines = [", ".join(spot.authors), spot.call, spot.difference]
        work.job.sections.append(Section(title, lines, "warn", spot.check))
    work.listing("Worth knowing", outcome.notes)


def release(work: Work, force: bool, accept: Sequence[str] = ()) -> None:
    try:
        faults = build.release(work.course, work.name, force, work.doing, accept)
    except GraderError as refusal:
        if not (faults := re.findall("^- (.*)", str(refusal), re.MULTILINE)):
            raise
        work.tell(f"{work.name} was not released. Mend the source, or release it anyway.", "bad")
        work.job.sections += _with_cells(work, faults)
        return
    work.tell(f"{work.name} is released.")
    work.job.sections += _with_cells(work, faults)
    if operations.has_exchange(work.course):
        operations.publish_release(work.course, work.name)
        opens = schedule_of(work.course, work.name).window.opens
        is_later = opens and opens > clock.now()
        when = f"from {clock.show_time(work.course, opens)}" if opens and is_later else "now"
        work.tell(f"Students can fetch it {when}.")


def _with_cells(work: Work, faults: Sequence[str]) -> Iterator[Section]:
    """Each fault with the text of the cell that it names."""
    paths = sorted(work.course.folder("source", work.name).glob("*.ipynb"))
    notebooks = {path.name: read_course_notebook(path).by_grade_id() for path in paths}
    for fault in faults:
        named = [
            (len(grade_id), f"{file}, cell `{grade_id}`", cell.source)
            for file, cells in notebooks.items()
            for grade_id, cell in cells.items()
            if re.search(rf"(^|\b(in|of|cell) ){re.escape(grade_id)}(?![\w-])", fault)
        ]
        _, place, source = max(named, default=(0, "", ""))
        coded = re.fullmatch(r"\[(\w+)\] (.*)", fault)
        finding, words = (coded[1], coded[2]) if coded else ("", fault)
        yield Section(words, [place] if place else [], "warn", source, finding)


def collect(work: Work) -> None:
    work.doing("Collecting")
    with lock(work.course, work.name):
        outcome = operations.collect(work.course, work.name)
    work.tell(f"{len(outcome.collected)} collected, {len(outcome.unchanged)} unchanged.")
    work.listing("Warnings", outcome.warnings, "warn")
    if outcome.collected:
        grade(work)


def grade(work: Work, students: Sequence[str] = (), force: bool = False) -> None:
    work.doing("Grading")
    batch = grade_class(
        work.course,
        work.name,
        students=students,
        force=force,
        sandbox=work.sandbox,
        progress=work.progress,
    )
    operations.after_grading(work.course, work.name, students)
    work.tell(f"{len(batch.graded)} graded, {len(batch.unchanged)} unchanged.")
    moved = sorted(batch.moved.items())
    lines = (f"{who}: {points(old)} → {points(new)}" for who, (old, new) in moved)
    work.listing("Automatic scores that moved", lines)
    work.listing("Tests that the solution itself fails", batch.solution_fails, "warn")
    failed = (f"{who}: {why}" for who, why in sorted(batch.failed.items()))
    work.listing("Not graded, through no fault of theirs. Grade again.", failed, "bad")


def outputs(work: Work, students: Sequence[str]) -> None:
    work.doing("Running the notebooks in full")
    made = make_outputs(work.course, work.name, students, progress=work.progress)
    work.tell(f"Made the outputs of {counted(len(made), 'notebook')}.")


def settle(work: Work, students: Sequence[str], choice: str) -> None:
    work.doing("Settling")
    settled = settle_holds(work.course, work.name, students, choice, work.sandbox, work.job.author)
    for each in read_grades(work.course, work.name, settled):
        work.tell(f"{each.student}: {points(each.total)} of {points(each.points)}, {each.status}.")


def publish(work: Work) -> None:
    """The pages are always written first, so an outdated one is never handed back."""
    with publishing(work.course, work.name) as students:
        students.update(_hand_back(work))


def _hand_back(work: Work) -> list[str]:
    course, name, waiting = work.course, work.name, list[str]()
    work.doing("Writing the feedback pages")
    pages = write_feedback(course, name, (), waiting.append)
    work.listing("No page for work that is held, new or changed since grading", waiting, "warn")
    if not pages:
        raise GraderError("no feedback page could be written.\nGrade the class first.")
    handed_back = [student for student in with_work(course, name) if student not in waiting]
    if operations.has_exchange(course):
        work.doing("Publishing")
        outcome = operations.publish_feedback(course, name)
        work.tell(f"{counted(len(outcome.published), 'student')} can fetch their feedback.")
        others = outcome.not_from_exchange
        work.listing("Not handed in through the exchange, so hand these back yourself", others)
    else:
        work.tell(f"Wrote {counted(len(pages), 'feedback page')}, for you to hand back.")
        others = handed_back
    if others:
        with ZipFile(work.file(f"{name}-feedback.zip"), "w", ZIP_DEFLATED) as archive:
            for student in others:
                for page in sorted(course.folder("feedback", name, student).glob("*.html")):
                    archive.write(page, f"{student}/{page.name}")
    # Whoever was scored by hand without any work has no page to wait for.
    return [each.student for each in read_grades(course, name) if each.final] + handed_back


def report(work: Work, live: str) -> None:
    work.doing("Writing the report")
    write_report(work.course, work.name, work.folder / REPORT, live)
    work.job.location = ["a", work.name, "report"]


@contextmanager
def using(*uploads: Path | None) -> Iterator[None]:
    """Remove uploaded files when the task is through with them. Errors give only their names."""
    folders = [upload.parent for upload in uploads if upload]
    try:
        yield
    except GraderError as error:
        text = str(error)
        for folder in folders:
            text = text.replace(f"{folder}/", "")
        raise GraderError(text) from error
    finally:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
