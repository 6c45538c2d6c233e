"""The staff's side of regrade requests and results, in `grader web`."""

import pytest
from serving import eventually, serving
from student.campus import ONLY_FOR_TWO, RIGHT, fill_in, words

from grader.exchange.services import regrades
from grader.record.grades import read_grades

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:unclosed file.*html:ResourceWarning"),  # nbgrader's list.
]


def test_staff_switch_both_on_and_answer_from_the_queue(course, ann):
    with serving(course.root) as staff:
        assert "No regrade request is open" in staff.page("a/hw/regrades")
        for bad in ("-1", "1.5", "many", "1000"):
            staff.submit("a/hw/tries", status=400, tries=bad)
        staff.submit("a/hw/tries", tries="2")
        staff.submit("a/hw/regrades", until="2099-01-01")
        fill_in(ann.notebook, {**RIGHT, "double": ONLY_FOR_TWO, "why": "YOUR ANSWER HERE"})
        ann.submit()
        eventually(lambda: "8 of 10 automatic points" in ann.text())
        staff.run("a/hw/publish")
        assert "Feedback is ready" in ann.text()
        page = ann.home / ann.press("feedback").open[0]
        before = page.read_bytes()

        again = ann.accept(ann.press("ask").question, cell="hw/nothing", text="Typed.").question
        assert "no such question" in again.html and "Typed.</textarea>" in again.html
        ann.accept(again, cell="hw/double-tests", text="<script>It doubles two.")
        assert "1 regrade request" in staff.page("a/hw")
        queue = staff.page("a/hw/regrades")
        assert "&lt;script&gt;It doubles two." in queue and "return x * x" in words(queue)
        staff.submit("a/hw/regrades/2", status=404, text="No.")
        staff.submit("a/hw/regrades/1", status=400, text="")
        staff.submit("a/hw/regrades/1", text="Half a point more.", score="2,5")
        staff.submit("a/hw/regrades/1", status=400, text="Again.", score="0")
        assert "Staff: Half a point more. The score went from 2 to 2.5." in ann.text()
        eventually(lambda: ann.press("feedback") and page.read_bytes() != before)
    assert [grade.total for grade in read_grades(course, "hw")] == [8.5]
    assert [one.author for one in regrades.queue(course)] == ["ta"]
