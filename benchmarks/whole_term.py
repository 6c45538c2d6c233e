"""Courses of one and of eight assignments the size of `knn`, with 300 simulated students.

Only reading is timed. So twelve submissions are really graded, and their results filed for all.
"""

import http.cookiejar
import random
import shutil
import subprocess
import time
import urllib.request
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import psutil
from measurement import BIN, measure

from grader.assignment.snapshot import released, snapshot_bytes, with_sources
from grader.course.clock import as_timestamp
from grader.course.config import Course
from grader.record.actions.marks import set_mark
from grader.record.evidence.submitted_work import load_submission, stamp
from grader.record.grades import read_result
from grader.record.new_results import file_result
from grader.record.transactions import editing
from grader.release.commit import record_release

STUDENTS = [f"simulated-{number:04}" for number in range(300)]
FIRST_DUE = datetime(2020, 3, 1, 12)


def graded_sample(root: Path, source: Path) -> Course:
    shutil.copytree(source / "knn", root / "source" / "knn")
    shutil.copy(source / "knn.answers.py", root / "source")
    (root / "nbgrader_config.py").touch()
    for command in (["release"], ["simulate", "--students", 12], ["grade"]):
        measure(root, "grader", *command, "knn")
    return Course.load(root)


def write_term(root: Path, sample: Course, assignments: int) -> Path:
    """All is marked. There are slip days, and one submission in ten is late."""
    root.mkdir()
    (root / "nbgrader_config.py").touch()
    dues = {f"a{n}": FIRST_DUE + timedelta(weeks=n) for n in range(assignments)}
    for name, due in dues.items():
        _copy_assignment(Course.load(root), sample, name, due)
    times = "".join(f'{name}.due = "{due}"\n' for name, due in dues.items())
    (root / "term.toml").write_text(
        f"slip_days = 3\nlate.percent_per_day = 10\n[assignments]\n{times}"
    )
    measure(root, "grader", "term", "--apply", "--yes")
    return root


def _copy_assignment(course: Course, sample: Course, name: str, due: datetime) -> None:
    knn, dice = released(sample, "knn"), random.Random(name)
    results = [read_result(sample, "knn", student) for student in sample.students("knn")]
    for step in ("source", "release"):
        shutil.copytree(sample.folder(step, "knn"), course.folder(step, name))
    shutil.copytree(sample.private("knn"), course.private(name), dirs_exist_ok=True)
    snapshot = course.private(name) / "snapshot"
    snapshot.write_bytes(snapshot_bytes(replace(knn, name=name)))
    work = {}
    for student in STUDENTS:
        result, hours = dice.choice(results), dice.uniform(-540, 60)
        work[student] = result, due + timedelta(hours=hours)
        folder = course.folder("submitted", name, student)
        shutil.copytree(sample.folder("submitted", "knn", result.student), folder)
        (folder / "timestamp.txt").write_bytes(as_timestamp(work[student][1]))
        course.folder("feedback", name, student).mkdir(parents=True)
        (course.folder("feedback", name, student) / "knn.html").touch()
    time.sleep(2)  # Files that have only just been written get no stamp.
    with editing(course, name, create=True) as edit:
        tested = {
            title: with_sources(each, knn.tests[title]) for title, each in knn.release.items()
        }
        record_release(edit, replace(knn, name=name), tested)
        for entry in edit.entries(STUDENTS):
            (result, submitted), student = work[entry.student], entry.student
            attempt = load_submission(course, name, student).digest
            file_result(entry, replace(result, student=student, attempt=attempt), submitted)
            entry.stamp = stamp(course, name, student)
            for cell in (cell for cell in knn.graded_cells if cell.manual):
                set_mark(edit, entry, cell.key, dice.randint(0, int(cell.points)))


def cpu_seconds(root: Path, *arguments: str) -> float:
    """Of the quickest of five runs. Other work on the machine disturbs it less than wall time."""
    times = []
    for _ in range(5):
        before = psutil.Process().cpu_times()
        subprocess.run([BIN / "grader", *arguments], cwd=root, check=True, capture_output=True)
        times.append(sum(psutil.Process().cpu_times()[2:4]) - sum(before[2:4]))
    return min(times)


def overview_seconds(root: Path, query: str = "") -> float:
    """The server's CPU time for the overview, as the mean of the visits after the first."""
    command = [BIN / "grader", "web", "--no-browser", "--port", "0"]
    browser = urllib.request.build_opener(
        urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar()),
        urllib.request.ProxyHandler({}),
    )
    with psutil.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            login = server.stdout.readline().split()[-1]
            browser.open(login).read()
            before = sum(server.cpu_times()[:2])
            for _ in range(visits := 3 if query else 40):
                browser.open(login.partition("?")[0] + query).read()
            return (sum(server.cpu_times()[:2]) - before) / visits
        finally:
            server.terminate()
