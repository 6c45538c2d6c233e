"""An exam in the file exchange, with a Unix account for the course and for each student."""

import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from courses import answer, graded, make_course, run, text
from hub.people import PLUG_IN, accounts, as_user, give, home, nbgrader, shared_folder

from grader.course import clock
from grader.course.config import Course
from grader.exchange import folders, gate, operations
from grader.exchange.mailbox import Mailbox
from grader.exchange.requests import FETCH
from grader.exchange.services import desk
from grader.record.actions import schedule
from grader.record.grades import read_grades

SECRET = "Prove-the-unheard-of-lemma"
CELLS = [
    text(SECRET),
    answer("x", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"),
    graded("x-test", 1, "assert x == 1"),
]


class Exam:
    def __init__(self, root, staff, ann, ben):
        self.root, self.staff, self.ann, self.ben = root, staff, ann, ben
        self.course = Course.load(root)
        self.folder = folders.course_folder(self.course)

    def plan(self, settings):
        (self.root / "term.toml").write_text(f"[assignments.hw]\n{settings}\n")

    def grader(self, *arguments):
        """As root, which the exchange takes for staff."""
        return run(self.root, "grader", *arguments)

    def student(self, who, *arguments, status=0):
        with self.answering():
            return nbgrader(home(who), *arguments, user=who, status=status)

    @contextmanager
    def answering(self):
        def serve():
            while not done.wait(0.05):
                if desk.has_requests(self.course):
                    desk.answer_requests(self.course)

        done, server = threading.Event(), threading.Thread(target=serve)
        server.start()
        try:
            yield
        finally:
            done.set()
            server.join()

    def can_read(self, who):
        """Whether a search as that student finds the question in the exchange."""
        search = ["grep", "-rqs", SECRET, self.folder, *self.folder.glob(f"mail/{who}+*")]
        return not subprocess.run(search, cwd="/", **as_user(who)).returncode

    def timing(self, who):
        return schedule.standings(self.course, "hw", [who])[who].timing


@pytest.fixture(scope="module")
def machine():
    with shared_folder() as folder, accounts(folder, "grader", "ann", "ben") as people:
        make_course(folder / "built", CELLS, PLUG_IN)
        run(folder / "built", "grader", "release", "hw")
        yield folder, people


@pytest.fixture
def exam(machine):
    folder, (staff, *students) = machine
    settings = (
        f'\nc.Exchange.root = "{folder}/live/exchange"\nc.CourseDirectory.course_id = "test"\n'
    )
    root = shutil.copytree(folder / "built", folder / "live" / "course")
    for place in (root, *map(home, students)):
        (place / "nbgrader_config.py").write_text(settings + PLUG_IN)
    give(root.parent, staff)
    root.chmod(0o700)
    yield Exam(root, staff, *students)
    for used in (root.parent, *(path for who in students for path in home(who).glob("*/"))):
        shutil.rmtree(used)


def later(monkeypatch, **span):
    monkeypatch.setattr(clock, "now", lambda now=clock.now: now() + timedelta(**span))


def test_an_exam_cannot_be_read_before_it_opens(exam, monkeypatch):
    exam.plan('opens = "2099-01-15"')  # Never put in force by hand.
    nbgrader(exam.root, "release_assignment", "hw", user=exam.staff)
    assert "opens Thu 15 Jan 2099 00:00 UTC" in exam.student(exam.ann, "list")
    assert "opens Thu 15 Jan" in exam.student(exam.ann, "fetch_assignment", "hw", status=1)
    box = Mailbox.open(exam.folder, exam.ann, exam.root / "cache")
    request = box.send(FETCH, "hw")  # A program that does not look at the notice first.
    desk.answer_requests(exam.course)
    assert "opens 2099-01-15 00:00" in box.reply(request).text
    (home(exam.ben) / "nbgrader_config.py").write_text(
        (home(exam.ben) / "nbgrader_config.py").read_text().removesuffix(PLUG_IN)
    )
    assert "permissions" in exam.student(exam.ben, "fetch_assignment", "hw", status=1)
    assert not any(SECRET in p.read_text() for p in exam.folder.rglob("*") if p.is_file())

    later(monkeypatch, days=36500)
    operations.update_students(exam.course)
    exam.student(exam.ben, "fetch_assignment", "hw")
    assert exam.can_read(exam.ben)


def test_the_first_fetch_after_the_opening_time_opens_it(exam):
    exam.plan('opens = "2099-01-15"')
    operations.publish_release(exam.course, "hw")
    soon = clock.now() + timedelta(seconds=2)
    exam.plan(f'opens = "{soon:%Y-%m-%d %H:%M:%S}"')
    operations.publish_release(exam.course, "hw")
    time.sleep(max(0, (soon - clock.now()).total_seconds()))
    exam.student(exam.ann, "fetch_assignment", "hw")
    assert SECRET in (home(exam.ann) / "hw" / "hw.ipynb").read_text()


def test_a_time_limit_shuts_what_was_out_and_no_fetch_resets_a_clock(exam, monkeypatch):
    operations.publish_release(exam.course, "hw")
    assert exam.can_read(exam.ben)
    exam.plan("minutes = 60")
    exam.grader("term", "--apply")
    assert "60 minutes from when you fetch it" in exam.student(exam.ben, "list")
    assert "60 minutes from" in exam.student(exam.ann, "fetch_assignment", "hw")
    assert exam.can_read(exam.ann) and not exam.can_read(exam.ben)
    first = exam.timing(exam.ann)
    assert first.deadline == first.started + timedelta(minutes=60)
    assert exam.timing(exam.ben).started is None

    exam.student(exam.ann, "fetch_assignment", "hw", "--replace")
    for used in home(exam.ann).glob("*/"):  # The notebook, and the key to her mailbox.
        shutil.rmtree(used)
    operations.publish_release(exam.course, "hw")
    exam.student(exam.ann, "fetch_assignment", "hw")
    assert (home(exam.ann) / "hw" / "hw.ipynb").exists()
    assert exam.timing(exam.ann) == first
    assert exam.grader("log").count("clock started") == 1


def test_the_last_attempt_within_the_limit_counts(exam):
    exam.plan("minutes = 60")
    operations.publish_release(exam.course, "hw")
    exam.student(exam.ann, "fetch_assignment", "hw")
    notebook = home(exam.ann) / "hw" / "hw.ipynb"
    blank = notebook.read_text()
    assert "on time" in exam.student(exam.ann, "submit", "hw")
    used = (clock.now() - exam.timing(exam.ann).started) / timedelta(minutes=1)
    exam.grader("collect", "hw")
    exam.grader("extend", "hw", exam.ann, "--minutes", used)
    notebook.write_text(blank.replace("raise NotImplementedError()", "x = 1"))
    assert "TOO LATE" in exam.student(exam.ann, "submit", "hw")
    shutil.copytree(notebook.parent, home(exam.ben) / "hw")
    give(home(exam.ben), exam.ben)
    exam.student(exam.ben, "submit", "hw")

    def total():
        printed = exam.grader("collect", "hw") + exam.grader("grade", "hw")
        assert f"{exam.ben}: " in printed and "without having fetched it" in printed
        return next(read_grades(exam.course, "hw", [exam.ann])).total

    assert total() == 0
    exam.grader("extend", "hw", exam.ann, "--remove")
    assert total() == 1


@pytest.mark.parametrize(
    ("settings", "seconds", "refusal"),
    [("", 2 * gate.FETCH_SECONDS, "answered too late"), ('due = "2020-01-01"', 0, "closed 2020")],
)
def test_no_clock_starts_unseen_or_after_the_end(exam, monkeypatch, settings, seconds, refusal):
    exam.plan(f"minutes = 60\n{settings}")
    operations.publish_release(exam.course, "hw")
    with exam.answering():
        box = Mailbox.open(exam.folder, exam.ann, exam.root / "cache")
    request = box.send(FETCH, "hw")
    later(monkeypatch, seconds=seconds)
    desk.answer_requests(exam.course)
    assert refusal in box.reply(request).text
    assert exam.timing(exam.ann).started is None and not (box.path / "files").exists()
