"""The file exchange, between a grading account and students who each have a Unix account."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from courses import answer, graded, make_course, run
from hub.people import (
    PLUG_IN,
    accounts,
    as_user,
    can,
    give,
    home,
    nbgrader,
    shared_folder,
    together,
)

from grader.course import clock
from grader.course.config import Course
from grader.exchange import operations
from grader.exchange.mailbox import Mailbox
from grader.exchange.services import desk
from grader.record.actions import schedule

pytestmark = pytest.mark.slow

CELLS = [
    answer("x", "### BEGIN SOLUTION\nx = 1\n### END SOLUTION"),
    graded("x-test", 1, "assert x == 1"),
]


@dataclass
class Site:
    root: Path
    inbound: Path
    grader: str
    ann: str
    ben: str

    def settle(self, student, config=PLUG_IN):
        """Give a student the hub's settings and a copy of the assignment."""
        settings = f'c.Exchange.root = "{self.inbound.parents[1]}"\n'
        settings += 'c.CourseDirectory.course_id = "test"\n'
        (home(student) / "nbgrader_config.py").write_text(settings + config)
        shutil.copytree(self.root / "release" / "hw", home(student) / "hw", dirs_exist_ok=True)
        give(home(student), student)

    def student(self, student, *arguments, status=0):
        return nbgrader(home(student), *arguments, user=student, status=status)

    def submit(self, student, work, *options, status=0):
        (home(student) / "hw" / "work.txt").write_text(work)
        return self.student(student, "submit", "hw", *options, status=status)

    def staff(self, *arguments, status=0):
        return nbgrader(self.root, *arguments, user=self.grader, status=status)

    def collect(self, *options):
        return self.staff("collect", "hw", "--update", *options)

    def collected(self, student, file="work.txt"):
        return (self.root / "submitted" / student / "hw" / file).read_text()

    def entry(self, student):
        return max(self.inbound.glob(f"{student}+*"))

    def configure(self, line):
        with (self.root / "nbgrader_config.py").open("a") as file:
            file.write(f"{line}\n")


@pytest.fixture(scope="module")
def machine():
    with shared_folder() as folder, accounts(folder, "grader", "ann", "ben") as people:
        config = f'c.Exchange.root = "{folder}/live/exchange"\n'
        config += f'c.Deadlines.timezone = "Asia/Tokyo"\n{PLUG_IN}'
        live = folder / "live"
        make_course(live / "course", CELLS, config)
        give(live, people[0])
        due = ["--due", "2099-01-15 23:59"]
        run(live / "course", "grader", "release", "hw", *due, **as_user(people[0]))
        live.rename(folder / "released")
        yield folder, people


@pytest.fixture
def site(machine):
    folder, people = machine
    live = folder / "live"
    subprocess.run(["cp", "--archive", folder / "released", live], check=True)
    site = Site(live / "course", live / "exchange" / "test" / "inbound", *people)
    for student in (site.ann, site.ben):
        site.settle(student)
    yield site
    for used in (live, *home(site.ann).glob("*/"), *home(site.ben).glob("*/")):
        shutil.rmtree(used)


def receipt(printed):
    return re.search(r"receipt (\w{12})", printed)[1]


def test_a_course_without_an_exchange_needs_no_set_up(tmp_path):
    make_course(tmp_path, CELLS, PLUG_IN)
    assert not operations.has_exchange(Course.load(tmp_path))
    assert "has no exchange" in run(tmp_path, "grader", "collect", "hw", status=1)


def test_student_sees_the_due_date_in_the_courses_zone_and_gets_a_receipt(site):
    assert "due Thu 15 Jan 2099 23:59 JST" in site.student(site.ann, "list")
    printed = site.submit(site.ann, "first")
    assert "JST" in printed and "on time" in printed
    assert receipt(site.student(site.ann, "list", "--cached")) == receipt(printed)
    site.collect()
    assert list(site.root.glob(f".grader/hw/attempts/{site.ann}/*+{receipt(printed)}"))


def test_student_is_told_when_late_by_a_due_date_set_through_nbgrader(site):
    site.staff("db", "assignment", "add", "hw", "--duedate", "2020-01-01 00:00 UTC")
    assert "LATE" in (printed := site.submit(site.ann, "tardy"))
    assert "due Wed 01 Jan 2020 09:00 JST" in printed


def test_only_the_student_with_an_extension_is_shown_it(site):
    site.staff("db", "assignment", "add", "hw", "--duedate", "2020-01-01 00:00 UTC")
    for student in (site.ann, site.ben):
        site.student(student, "list")
    site.staff("db", "student", "add", site.ann)
    extend = ["extend", "hw", site.ann, "--until", "2098-03-04 12:00"]
    run(site.root, "grader", *extend, **as_user(site.grader))
    assert "due Tue 04 Mar 2098 12:00 JST" in site.student(site.ann, "list")
    assert "on time" in site.submit(site.ann, "work")
    assert "LATE (it was due Wed 01 Jan 2020" in site.submit(site.ben, "work")
    assert not can(site.ben, "ls", site.inbound.with_name("mail"))


def test_a_request_is_from_its_files_owner_whatever_it_says(site):
    folder = site.inbound.parent
    request = Mailbox(folder, site.ann, "a" * 32).send("hello")
    shutil.chown(folder / "requests" / request.id, site.ben)
    (received,) = desk.answer_requests(Course.load(site.root))
    assert received.student == site.ben
    assert [box.name for box in (folder / "mail").iterdir()] == [f"{site.ben}+{'a' * 32}"]


def test_malformed_requests_are_dropped_and_unknown_ones_refused(site):
    requests, course = site.inbound.with_name("requests"), Course.load(site.root)
    (requests / "text").write_text("[" * 100_000)
    (requests / "folder").mkdir()
    (requests / "link").symlink_to(site.root / "gradebook.db")
    os.mkfifo(requests / "pipe")
    Mailbox(requests.parent, site.ann, "../../outside").send("hello")
    box = Mailbox(requests.parent, site.ann, "b" * 32)
    sent = [box.send("more tries", "hw"), box.send("hello", "../hw"), box.send("hello", "hw")]
    assert len(desk.answer_requests(course)) == 3 and not desk.has_requests(course)
    assert [box.reply(request).granted for request in sent] == [False, False, True]
    assert box.notice("hw").student == site.ann


def test_last_attempt_counts_and_every_attempt_outlives_its_student_deleting_it(site):
    site.submit(site.ann, "first")
    site.collect()
    site.submit(site.ann, "second")
    site.submit(site.ann, "third")
    site.collect()
    for entry in site.inbound.iterdir():
        shutil.rmtree(entry)
    assert "0 collected" in site.collect()
    assert site.collected(site.ann) == "third"
    kept = sorted(site.root.glob(".grader/hw/attempts/*/*/work.txt"))
    assert [path.read_text() for path in kept] == ["first", "second", "third"]


def test_collecting_again_keeps_what_staff_mended(site):
    site.submit(site.ann, "first")
    site.collect()
    (site.root / "submitted" / site.ann / "hw" / "work.txt").write_text("mended")
    site.collect()
    assert site.collected(site.ann) == "mended"


def test_submitting_as_another_is_refused(site):
    assert "NOT submitted" in site.submit(site.ben, "junk", "--student", site.ann, status=1)
    assert not list(site.inbound.iterdir())


def test_work_under_anothers_name_is_set_aside(site):
    site.submit(site.ann, "hers")
    site.settle(site.ben, config="")
    site.submit(site.ben, "junk", "--student", site.ann)
    assert f"Handed in by {site.ben} under the name '{site.ann}'" in site.collect()
    assert site.collected(site.ann) == "hers"
    (aside,) = site.root.glob(f".grader/hw/set-aside/{site.ben}/*/work.txt")
    assert aside.read_text() == "junk"
    assert not (site.root / "submitted" / site.ben).exists()


def test_stock_submit_is_collected_without_a_flag(site):
    site.settle(site.ben, config='c.Exchange.timezone = "America/New_York"')
    site.submit(site.ben, "plain")
    assert "WARNING" not in site.collect()
    assert site.collected(site.ben) == "plain"


@pytest.mark.parametrize("claim", ["2020-01-01 00:00:00 UTC", "2999-01-01 00:00:00 UTC", "soon"])
def test_a_false_time_is_replaced_by_the_true_one_and_flagged(site, claim):
    before = datetime.now(UTC).replace(tzinfo=None) - timedelta(seconds=1)
    site.submit(site.ann, "late")
    (site.entry(site.ann) / "timestamp.txt").write_text(claim)
    for path in site.entry(site.ann).iterdir():
        os.utime(path, (0, 0))
    site.collect()
    counted = clock.read_timestamp(site.collected(site.ann, "timestamp.txt").encode())
    assert before < counted < datetime.now(UTC).replace(tzinfo=None)
    assert "counts from then" in site.collected(site.ann, "collection-notes.txt")


def test_work_edited_in_the_exchange_counts_from_the_edit_but_a_mere_chmod_does_not(
    site, monkeypatch
):
    site.submit(site.ann, "on time")
    site.collect()
    first = site.collected(site.ann, "timestamp.txt")
    monkeypatch.setattr("grader.exchange.collector.SLACK", timedelta(0))
    (site.entry(site.ann) / "work.txt").chmod(0o644)
    assert operations.collect(Course.load(site.root), "hw").unchanged == [site.ann]
    (site.entry(site.ann) / "work.txt").write_text("improved")
    (warning,) = operations.collect(Course.load(site.root), "hw").warnings
    assert "counts from then" in warning
    assert site.collected(site.ann) == "improved"
    assert site.collected(site.ann, "timestamp.txt") > first


def test_half_copied_work_is_not_collected(site):
    site.submit(site.ann, "whole")
    site.submit(site.ann, "half")
    (site.entry(site.ann) / "timestamp.txt").unlink()
    assert "only partly copied" in site.collect()
    assert site.collected(site.ann) == "whole"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda site: site.inbound.chmod(0o700), "write permissions"),
        (lambda site: (home(site.ann) / "hw/hw.ipynb").unlink(), "no notebook"),
        (lambda site: (home(site.ann) / "hw/hw.ipynb").chmod(0), "Permission denied"),
        (lambda site: os.truncate(home(site.ann) / "hw/hw.ipynb", 2 * 10**8), "larger than 100 MB"),
        (
            lambda site: site.settle(site.ann, f"c.CourseDirectory.max_file_size = 0\n{PLUG_IN}"),
            "hw.ipynb is too large",
        ),
    ],
)
def test_student_is_never_told_that_work_arrived_when_it_did_not(site, fault, cause):
    fault(site)
    printed = site.submit(site.ann, "lost", status=1)
    assert cause in printed and "Traceback" not in printed
    assert "receipt" not in printed + site.student(site.ann, "list", "--cached")
    assert not list(site.inbound.iterdir())


def test_links_pipes_and_forged_notes_do_not_reach_the_course(site):
    (home(site.ann) / "hw" / "collection-notes.txt").write_text("Excused by the dean.")
    site.submit(site.ann, "work")
    entry = site.entry(site.ann)
    (entry / "grades").symlink_to(site.root / "gradebook.db")
    (entry / "source").symlink_to(site.root / "source")
    (entry / "solution.ipynb").hardlink_to(site.root / "source" / "hw" / "hw.ipynb")
    os.mkfifo(entry / "pipe")
    (site.inbound / f"{site.ben}+hw+link").symlink_to(entry)
    site.collect()
    assert {path.name for path in site.root.glob("submitted/*/hw/*")} - {"visible-checks.json"} == {
        *("hw.ipynb", "work.txt", "timestamp.txt", "submission_secret.txt", "collection-notes.txt")
    }
    assert "dean" not in (notes := site.collected(site.ann, "collection-notes.txt"))
    assert "Left out" in notes


@pytest.mark.parametrize(
    ("bloat", "cause"),
    [
        (lambda entry: os.truncate(entry / "work.txt", 10**12), "larger than 100 MB"),
        (lambda entry: entry.joinpath(*"d" * 40).mkdir(parents=True), "deep"),
        (lambda entry: entry.chmod(0), "cannot be read"),
    ],
)
def test_one_bad_entry_does_not_stop_the_collection(site, bloat, cause):
    site.submit(site.ann, "bloated")
    site.submit(site.ben, "fine")
    bloat(site.entry(site.ann))
    for folder in site.entry(site.ann).rglob("*"):
        shutil.chown(folder, site.ann)
    assert cause in site.collect()
    assert [path.name for path in (site.root / "submitted").iterdir()] == [site.ben]


def test_classmate_can_neither_list_nor_read_nor_move_a_submission_even_by_name(site):
    site.submit(site.ann, "private")
    entry = site.entry(site.ann)
    assert can(site.ann, "cat", entry / "work.txt")
    assert not can(site.ben, "ls", site.inbound)
    assert not can(site.ben, "cat", entry / "work.txt")
    assert not can(site.ben, "mv", entry, f"{entry}x")
    assert not can(site.ben, "mv", site.inbound.parent, f"{site.inbound.parent}x")


def test_before_duedate_takes_the_last_attempt_within_the_students_own_deadline(site):
    for student in (site.ann, site.ben):
        site.submit(student, "early")
    site.collect()
    course = Course.load(site.root)
    schedule.set_due(course, "hw", datetime.now(UTC).replace(tzinfo=None))
    site.staff("db", "student", "add", site.ben)
    schedule.extend(course, "hw", site.ben, days=1)
    for student in (site.ann, site.ben):
        site.submit(student, "later", "--Review.yes=True")
    site.collect("--before-duedate")
    assert [site.collected(site.ann), site.collected(site.ben)] == ["early", "later"]


def test_feedback_reaches_a_student_who_renamed_the_notebook_and_left_a_stray_one(site):
    folder = home(site.ann) / "hw"
    (folder / "hw.ipynb").rename(folder / "Mine.ipynb")
    (folder / "Untitled.ipynb").write_text('{"cells": [], "nbformat": 4}')
    site.submit(site.ann, "work")
    site.collect()
    for step in ("autograde", "generate_feedback", "release_feedback"):
        site.staff(step, "hw")
    assert "feedback ready to be fetched" in site.student(site.ann, "list", "--cached")
    site.student(site.ann, "fetch_feedback", "hw")
    (page,) = folder.glob("feedback/*/Mine.html")
    assert page.read_bytes() == (site.root / f"feedback/{site.ann}/hw/hw.html").read_bytes()


def test_hundred_simultaneous_submits_all_arrive_whole(site):
    with accounts(site.root.parent, *(f"s{number}" for number in range(100))) as students:
        work = {student: os.urandom(200_000).hex() for student in students}
        for student in students:
            site.settle(student)
            (home(student) / "hw" / "work.txt").write_text(work[student])
        commands = [(home(student), student, ["submit", "hw"]) for student in students]
        collecting = (site.root, site.grader, ["collect", "hw"])
        *printed, _ = together([*commands, collecting])
        site.collect()
        assert {student: site.collected(student) for student in students} == work
    kept = {path.name.partition("+")[2] for path in site.root.glob(".grader/hw/attempts/*/*")}
    assert kept == set(map(receipt, printed))
