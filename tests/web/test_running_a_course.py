"""The whole job through the server's forms, with no terminal."""

import csv
import io
import re
import zipfile

import requests
from courses import answer, graded, hand_in, make_course
from serving import eventually, serving

from grader.course.config import Course
from grader.course.lock import lock
from grader.record.grades import read_grades
from grader.web.routes import ROUTES

RIGHT = {"double": "def double(x): return 2 * x", "square": "def square(x): return x * x"}


def totals(root, name="hw"):
    return {grade.student: grade.total for grade in read_grades(Course.load(root), name)}


def download(staff, page):
    return staff.get(staff.address + re.search('href="/(jobs/[^"]*/files/[^"]*)"', page)[1])


def test_a_class_goes_from_a_zip_to_an_export_and_published_grades_ask_first(root, tmp_path):
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        for student, answers in {"ann": RIGHT, "bob": {"double": RIGHT["double"]}}.items():
            folder = hand_in(root, student, answers)
            archive.write(folder / "hw.ipynb", f"{student}.ipynb")
    (root / "submitted").rename(tmp_path / "elsewhere")
    (sheet := tmp_path / "times.csv").write_text(
        "username,submitted at\nann,2030-07-01 12:00\nbob,2030-07-02 12:00\n"
    )
    with serving(root) as staff:
        assert "Upload work" in staff.page()
        files = {"download": staff.upload(tmp_path / "class.zip"), "roster": staff.upload(sheet)}
        assert "2 graded" in staff.run("a/hw/collect", **files)
        assert totals(root) == {"ann": 8, "bob": 3}
        pages = download(staff, staff.run("a/hw/publish")).content
        assert zipfile.ZipFile(io.BytesIO(pages)).namelist() == ["ann/hw.html", "bob/hw.html"]

        question = staff.submit("a/hw/due", 409, due="2030-07-01 23:00 UTC+2")["confirm"]
        assert "bob" in question and "2.7" in question and "ann" not in question
        assert totals(root)["bob"] == 3
        said = staff.submit("a/hw/due", due="2030-07-01 23:00 UTC+2", confirmed="yes")["notice"]
        assert "2030-07-01 23:00 CEST" in said
        assert "1 grade to hand back" in staff.page("a/hw")
        assert "ann" in staff.submit("a/hw/release", 409)["confirm"]

        table = download(staff, staff.run("a/hw/export", kind="csv")).content.decode("utf-8-sig")
        exported = [float(row["total"]) for row in csv.DictReader(io.StringIO(table))]
        shown = re.findall(r"<b>([\d.]+)</b></td>", staff.page("a/hw/students"))
        assert exported == list(map(float, shown)) == [8, 2.7]
        assert re.search("<td>ta</td>.*due date", staff.page("log"))


def test_no_page_waits_for_the_lock_and_a_job_can_be_cancelled(root):
    hand_in(root, "ann", RIGHT)
    with serving(root) as staff, lock(Course.load(root), "hw"):
        job = staff.submit("a/hw/grade")["location"]
        assert staff.submit("a/hw/grade")["location"] == job
        assert "is running" in staff.page("a/hw")
        assert "not graded" in staff.page("a/hw/students")
        staff.submit(f"{job}/cancel")
        eventually(lambda: staff.json(f"{job}/state")["state"] == "cancelled")


def test_every_route_needs_the_login_and_every_change_the_csrf_token(root):
    with serving(root) as staff, requests.Session() as stranger:
        stranger.trust_env = False
        stranger.cookies["_xsrf"] = stranger.headers["X-XSRFToken"] = "00"
        for path, views in {**ROUTES, "uploads": ["PUT"], "nowhere": ["GET"]}.items():
            address = staff.address + re.sub(r"\{\w+\}", "hw", path)
            for method in views:
                refused = stranger.request(method, address, params={"token": "wrong"})
                assert refused.status_code == 403, path
                if method != "GET":
                    forged = staff.request(method, address, headers={"X-XSRFToken": None})
                    assert forged.status_code == 403, path
        assert "No job has run" in staff.page("jobs")


def test_an_empty_or_broken_course_and_a_faulty_source_are_explained(tmp_path):
    config = tmp_path / "nbgrader_config.py"
    config.write_text("c = get_config(\n")
    with serving(tmp_path) as staff:
        assert "nbgrader_config.py cannot be run" in staff.page("", 400)
        config.write_text("")
        assert "no assignments yet" in staff.page()
        assert "0 students" in staff.page("roster")
        assert "Nothing is logged" in staff.page("log")
        assert "There is no assignment" in staff.page("a/hw", 404)
        make_course(tmp_path, [answer("x", "x = 1"), graded("x-test", 1, "assert x == 'two'")])
        assert "Not released yet" in staff.page("a/hw")
        page = staff.run("a/hw/release", "failed")
        assert "hw.ipynb, cell <code>x-test</code>" in page and "two" in page
        assert not (tmp_path / "release" / "hw").exists()
