"""The pages in Chromium, with no network and no mouse."""

from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from courses import hand_in
from hub.lab import browser
from playwright.sync_api import expect
from serving import serving
from web.browsing import Marker

from grader.course.config import Course
from grader.record.grades import read_grades
from grader.web.marking.pile import alias

pytestmark = pytest.mark.slow

SCROLLS = """() => [document.documentElement, ...document.querySelectorAll("main *")]
    .filter((each, n) => n === 0 || getComputedStyle(each).overflowY === "auto")
    .filter((each) => each.scrollHeight > each.clientHeight + 1).map((each) => each.className)"""


@contextmanager
def visiting(staff):
    with browser() as chrome:
        page, faults = chrome.new_page(viewport={"width": 1280, "height": 800}), []
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(staff.address) or faults.append(r.url))
        page.goto(staff.login)
        yield page
        assert faults == []


def cells(root, student):
    (grade,) = read_grades(Course.load(root), "hw", [student])
    return {cell.grade_id: (cell.earned, cell.comment) for cell in grade.cells}


def test_marking_takes_keys_only_and_no_page_load(klass):
    with serving(klass) as staff, visiting(staff) as page:
        page.goto(f"{staff.address}a/hw/mark/hw/why#{alias('hw', 'ann')}")
        marker, loads = Marker(page), []
        page.on("load", loads.append)
        marker.press("1", "2", "3", "2")
        marker.write("c", "Name the cure.", "Escape")
        marker.saved(3)
        expect(page.locator("#comments")).to_contain_text("Name the cure.")
        seen = {marker.id}
        for _ in range(3):
            marker.go_on()
            seen.add(marker.id)
            assert page.evaluate(SCROLLS) == [] and page.title() != "ran"
            marker.press("0", "q")
        marker.write("s", "9")
        expect(marker.alarm).to_contain_text("from 0 to 4")
        marker.write("s", "3,5")
        marker.saved(3.5)
        marker.press("u")
        marker.saved(0)
        marker.press("Enter")
        expect(page.locator("#finished")).to_contain_text("Every answer")
        assert len(seen) == 4 and cells(klass, "dan")["why"] == (0, "Name the cure.")

        page.get_by_role("button", name="Change item 1").press("Enter")
        page.keyboard.press("Control+A")
        page.keyboard.type("1,5\n")
        expect(page.locator("#notice")).to_have_text("1 score changed.")
        assert cells(klass, "ann")["why"] == (2.5, "Name the cure.")
        marker.press("u")
        expect(page.locator("#notice")).to_have_text("Undone for everybody.")
        assert cells(klass, "ann")["why"][0] == 3
        marker.press("b")
        expect(page.locator("#notebook")).to_contain_text("def square")
        assert loads == []

        page.goto(f"{staff.address}a/hw/mark/hw/square-tests#{alias('hw', 'bob')}")
        marker = Marker(page)
        marker.press("l", "ArrowDown", "Enter")
        page.keyboard.type("This doubles.\n")
        marker.saved()
        page.goto(f"{staff.address}a/hw/students/bob")
        expect(page.get_by_role("main")).to_contain_text("Line 2: This doubles.")


def test_a_save_that_meets_a_colleagues_is_loud_and_changes_nothing(klass):
    with serving(klass) as staff, visiting(staff) as page:
        address = f"{staff.address}a/hw/mark/hw/why#{alias('hw', 'ann')}"
        other = page.context.browser.new_page()
        other.goto(staff.login)
        page.goto(address)
        one = Marker(page)
        other.goto(address)
        two = Marker(other)
        expect(other.locator("#tags")).to_contain_text("has it open too")
        one.press("1")
        one.saved(2)
        two.write("c", "My words.", "Escape")
        expect(two.alarm).to_contain_text("Your comment was: My words.")
        expect(other.locator("#score")).to_have_value("2")
        assert cells(klass, "ann")["why"] == (2, "")


def test_no_screen_has_a_serious_accessibility_finding_in_light_or_dark(klass):
    (hand_in(klass, "fay", {}) / "hw.ipynb").write_text("{")
    with serving(klass) as staff, visiting(staff) as page:
        staff.run("a/hw/grade")
        job = staff.submit("a/hw/export")["location"].lstrip("/")
        (klass / "submitted" / "eve").rename(klass / "elsewhere")
        marking = ["mark/hw/why", "mark/hw/square-tests", "mark/hw/why/differences", "mistakes"]
        own = ["", "students", "students/bob", "students/fay", *marking]
        found = []
        for path in ["", "roster", "log", "jobs", job, "nowhere", *(f"a/hw/{p}" for p in own)]:
            page.goto(staff.address + path)
            if path.endswith(("why", "tests")):
                Marker(page).press("0")
            expect(page.locator("[data-job]")).to_have_count(0)
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                found += [
                    (path, scheme, each["id"], each["nodes"][0]["html"])
                    for each in Axe().run(page).response["violations"]
                    if each["impact"] in ("serious", "critical")
                ]
        assert found == []
