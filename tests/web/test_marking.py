"""Marking by question and by mistake, through the requests that the screen makes."""

import json
import re

import pytest
from courses import hand_in, run
from serving import serving

from grader.course.config import Course
from grader.record.grades import read_grades
from grader.record.marking.notes import read_notes
from grader.web.marking.pile import alias

WHY, CODE = "a/hw/mark/hw/why", "a/hw/mark/hw/square-tests"
MISTAKES = "a/hw/mistakes/hw/square-tests"


@pytest.fixture
def staff(klass):
    with serving(klass) as staff:
        yield staff


def opened(staff, student, question=WHY):
    return staff.json(f"{question}/answer", id=alias("hw", student), tab="one")


def save(staff, seen, status=200, question=WHY, **changes):
    marking = json.dumps(seen["marking"] | {"is_marked": True} | changes)
    fields = {"id": seen["id"], "version": seen["version"], "marking": marking}
    return staff.submit(f"{question}/save", status, **fields)


def earned(root, grade_id):
    grades = read_grades(Course.load(root), "hw")
    return {g.student: c.earned for g in grades for c in g.cells if c.grade_id == grade_id}


def notes(root, student, grade_id):
    (grade,) = read_grades(Course.load(root), "hw", [student])
    return read_notes(Course.load(root), "hw").of(grade).get(("hw", grade_id))


def test_a_changed_item_or_comment_changes_everyone_who_has_it(klass, staff):
    save(staff, opened(staff, "ann"), items=["s1", "s2"], comment="Good.\n\nGive a figure.")
    save(staff, opened(staff, "cat"), items=["s1"], adjustment=-0.5, comment="Give a figure.")
    save(staff, opened(staff, "bob"), items=[])
    assert earned(klass, "why") == {"ann": 3, "bob": 0, "cat": 1.5, "dan": None, "eve": 0}
    page = staff.page(f"{WHY}/differences")
    assert alias("hw", "ann") in page and alias("hw", "cat") in page and "computer" not in page

    old = {"id": "s1", "points": 2, "text": "large numbers dominate."}
    new = {**old, "points": 2.5, "text": "scale matters"}
    change = {"seen": json.dumps(old), "item": json.dumps(new)}
    staff.run("a/hw/publish")
    assert re.findall(
        "<td>([a-z]+)</td>", staff.submit(f"{WHY}/rubric", 409, **change)["confirm"]
    ) == ["ann", "cat"]
    assert staff.submit(f"{WHY}/rubric", confirmed="yes", **change) == {"moved": 2}
    assert [earned(klass, "why")[who] for who in ("ann", "bob", "cat")] == [3.5, 0, 2]
    late = {"seen": json.dumps(old), "item": json.dumps({**old, "points": 1})}
    assert "omebody else" in staff.submit(f"{WHY}/rubric", 400, **late)["error"]
    told = notes(klass, "cat", "why")
    assert ([item.text for item in told.items], told.adjustment) == (["scale matters"], -0.5)
    assert [item.text for item in told.missed] == ["names the cure", "… with a figure"]

    assert staff.json(f"{WHY}/pulse")["comments"] == [["Give a figure.", 2], ["Good.", 1]]
    staff.submit(f"{WHY}/reword", old="Give a figure.", new="Quote the accuracy.")
    assert opened(staff, "ann")["marking"]["comment"] == "Good.\n\nQuote the accuracy."
    assert staff.page("a/hw/students").count("Changed since") == 2


def test_no_marker_overwrites_another_or_marks_an_answer_they_did_not_see(klass, staff):
    seen = opened(staff, "ann")
    save(staff, seen, items=["s1"])
    save(staff, seen, items=["s1"])  # A save that is sent again.
    assert "ta marked this answer meanwhile" in save(staff, seen, 409, items=["s2"])["error"]
    seen = opened(staff, "ann")
    run(klass, "grader", "mark", "hw", "ann", "why", "3,5")
    save(staff, seen, 409, items=["s2"])
    assert opened(staff, "ann")["marking"]["adjustment"] == earned(klass, "why")["ann"] == 3.5
    assert notes(klass, "ann", "why") is None

    seen = opened(staff, "bob")
    seen |= save(staff, seen, items=["s2"])
    hand_in(klass, "bob", {"why": "Something else."})
    assert "has changed" in save(staff, seen, 400, items=["s1"])["error"]
    assert opened(staff, "bob")["obstacle"]
    run(klass, "grader", "grade", "hw")
    assert "changed while you looked" in save(staff, seen, 409, items=["s1"])["error"]
    now = opened(staff, "bob")
    assert now["earlier"]["items"] == ["s2"] and earned(klass, "why")["bob"] is None


def test_alike_answers_follow_each_other_and_two_tabs_get_different_ones(staff):
    def onward(tab, after="", go="unmarked"):
        return staff.json(f"{WHY}/answer", tab=tab, id=after, go=go)

    order = [onward("one")]
    for _ in range(4):
        order.append(onward("one", order[-1]["id"], "next"))
    ids = [each["id"] for each in order]
    assert abs(ids.index(alias("hw", "ann")) - ids.index(alias("hw", "cat"))) == 1
    assert ids[-1] == alias("hw", "eve")
    assert not re.search(r"\b(ann|bob|cat|dan|eve)\b", json.dumps(order))
    assert len({onward(tab)["id"] for tab in ("one", "two", "three", "four")}) == 4


def test_an_answer_comes_with_the_outputs_that_it_or_its_question_speaks_of(staff):
    assert "being made" in opened(staff, "ann")["html"]
    staff.run(f"{WHY}/outputs", id=alias("hw", "ann"))
    assert "0.55" in (html := opened(staff, "ann")["html"]) and "12.25" not in html
    assert "seconds 12.25" in opened(staff, "bob")["html"]


def test_the_report_links_to_live_pages_and_is_not_shown_once_it_is_stale(staff):
    assert "Write it" in staff.page("a/hw/report")
    staff.run("a/hw/report")
    link = re.search(r'href="(/a/hw/students/bob)#(.*?)"', staff.page("a/hw/report"))
    assert f'id="{link[2]}"' in staff.page(link[1])
    save(staff, opened(staff, "ann"), items=["s1"])
    assert "Write it" in staff.page("a/hw/report")


def test_a_ruling_holds_for_the_group_and_later_arrivals_but_not_over_a_mark(klass, staff):
    mistake = re.search('name="mistake" value="(.*?)"', staff.page(MISTAKES))[1]
    lines = [{"line": 2, "text": "Here."}]
    save(staff, opened(staff, "cat", CODE), question=CODE, adjustment=1, lines=lines)
    assert "worth 6" in staff.submit(MISTAKES, 400, mistake=mistake, score="7")["error"]
    staff.submit(MISTAKES, mistake=mistake, sentence="You doubled.", score="2,5", keep="yes")
    assert "meanwhile" in staff.submit(MISTAKES, 400, mistake=mistake, score="1")["error"]
    hand_in(klass, "fay", {"square": "square = lambda x: 2 * x"})
    hand_in(klass, "bob", {"square": "square = lambda x: 0"})
    run(klass, "grader", "grade", "hw")
    expected = {"ann": 6, "bob": 0, "cat": 1, "dan": 0, "eve": 6, "fay": 2.5}
    assert earned(klass, "square-tests") == expected
    assert notes(klass, "fay", "square-tests").mistake == "You doubled."
    assert notes(klass, "cat", "square-tests").lines[0].code == "    return x + x"
    known = (klass / "source" / "hw.answers.py").read_text()
    assert known.startswith("# %% wrong square: You doubled.\ndef square(x):")
    staff.run("a/hw/publish")
    assert "You doubled." in staff.page("a/hw/students/fay/feedback/hw")
    assert "Here." in staff.page("a/hw/students/cat/feedback/hw")

    staff.submit(MISTAKES, mistake=mistake, seen="You doubled. (2.5 points)", confirmed="yes")
    assert earned(klass, "square-tests") == expected | {"fay": 0}
