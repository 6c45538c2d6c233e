"""Feedback, report and status of one small class, as a browser and a terminal show them."""

import html
import json
import re
from datetime import datetime

import pytest
from courses import (
    answer,
    cell,
    chromium,
    essay,
    graded,
    hand_in,
    make_course,
    run,
    text,
)

from grader.course.config import Course
from grader.course.roster.identity import Person
from grader.diagnosis.known_answers import UNWRITTEN
from grader.gradebook import database, schema
from grader.gradebook.students import enrol
from grader.grading.batch import grade_class
from grader.record.actions import schedule
from grader.release.build import release
from grader.reports.class_report.staff_page import write_report
from grader.reports.feedback.student_page import write_feedback

SOLUTION = "def {}(x):\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION"
TESTS = """
from grader import check, expect
@check("Small numbers", uses={uses})
def _():
    expect({name}(2)).equal()
### BEGIN HIDDEN TESTS
@check("Large numbers", uses={uses}, hint="Think big.")
def _():
    expect({name}(770077)).equal()
### END HIDDEN TESTS
"""
CELLS = [
    text("## 1. Double\nReturn $y = \\frac{4x}{2}$."),
    answer("double", SOLUTION.format("double", "x * 2 + 0 * 314159")),
    graded("double-tests", 4, TESTS.format(name="double", uses=[])),
    text("## 2. Quadruple"),
    answer("quad", SOLUTION.format("quad", "double(double(x))")),
    graded("quad-tests", 4, TESTS.format(name="quad", uses=["double"])),
    text("## 3. Eightfold"),
    answer("eight", SOLUTION.format("eight", "8 * x")),
    graded("eight-tests", 2, TESTS.format(name="eight", uses=[])),
    text("## 4. Unfair\nReturn any number."),
    answer("any", SOLUTION.format("anything", "x + 271828")),
    graded("any-tests", 2, TESTS.format(name="anything", uses=[])),
    text("## 5. Why?"),
    essay("why", 3, "### BEGIN SOLUTION\nThe marking scheme.\n### END SOLUTION"),
]
ANSWERS = """
# %% wrong double: You tripled.
double = lambda x: 3 * x
# %% wrong quad: You multiplied by nine.
quad = lambda x: 9 * x
# %% wrong quad: You added one.
quad = lambda x: 4 * x + 1
# %% wrong eight: You multiplied by 27.
eight = lambda x: 27 * x
# %% wrong eight: One story.
eight = lambda x: 7 * x
# %% wrong eight: Another story.
eight = lambda x: 8 * x - x
# %% wrong double: You indexed a number.
double = lambda x: x[0]
"""
SECRETS = ("770077", "1540154", "314159", "271828", "marking scheme")
RIGHT = {
    "double": "def double(x):\n    return x + x",
    "quad": "def quad(x):\n    return double(double(x))",
    "eight": "def eight(x):\n    return double(quad(x))",
    "any": "def anything(x):\n    return 1",
    "why": "Because $a^2$ grows.",
}
TRIPLE = "def double(n):\n    return sum([n, n, n])"
ROUNDABOUT = """
def eight(x):  # </pre><script>alert(8)</script>
    total = [x for step in range(3) if step >= 0 and step < 99]
    while len(total) < 8 and not isinstance(total, dict):
        total.append(total[-1] * 1 + 0 - len([]))
    return sum(total[step] for step in range(len(total)))
"""
CLASS = {
    "right0": {},
    "right1": {"eight": ROUNDABOUT},
    "right2": {"eight": ROUNDABOUT.replace("total", "parts").replace("step", "i")},
    "right3": {},
    "tripler": {"double": TRIPLE},
    "two-slips": {"double": TRIPLE, "quad": "def quad(x):\n    return 1 + double(double(x))"},
    "sevens": {"eight": "def eight(x):\n    return x * 7"},
    "novel": {"quad": "def quad(x):\n    return 5 * x"},
    "prober": {"double": "def double(x):\n    print(x)\n    raise TypeError(x)"},
    "late": {"eight": "", "why": ""},
}
HOSTILE_ID = "<img src=x onerror=alert(1)> #?%41\"'"
PAYLOAD = (
    "</pre></title><script>alert(1)</script><img src=x onerror=alert(2)>"
    "<img src='http://example.invalid/a.png'><link rel=stylesheet href='//example.invalid/a.css'>"
    "<style>@import '//example.invalid/b.css'; main{display:none}</style>"
    "<iframe src='//example.invalid'></iframe><svg onload=alert(3)></svg>"
    "<meta http-equiv=refresh content='0;url=//example.invalid'>"
    "<a href='javascript:alert(4)'>link</a><p style='background:url(//example.invalid/c)'>"
    "\n\n![](http://example.invalid/d.png) $\\text{<img src=y onerror=alert(5)>}$ {{ 7 * 191 }}"
)


def hand_in_hostile(root):
    code = f"def double(x):\n    return {PAYLOAD!r}"
    path = hand_in(root, HOSTILE_ID, RIGHT | {"why": PAYLOAD, "double": code}) / "hw.ipynb"
    drawing = f"<svg xmlns='http://www.w3.org/2000/svg' onload='alert(6)'>{PAYLOAD}</svg>"
    forms = dict.fromkeys(("text/html", "text/markdown", "text/latex", "image/png"), PAYLOAD)
    forms |= {"image/svg+xml": drawing, "application/javascript": "alert(7)"}
    outputs = [
        {"output_type": "display_data", "data": {k: v}, "metadata": {}} for k, v in forms.items()
    ]
    outputs.append({"output_type": "stream", "name": "stdout", "text": "saved by me" + PAYLOAD})
    outputs.append({"output_type": "error", "ename": PAYLOAD, "evalue": PAYLOAD, "traceback": []})
    notebook = json.loads(path.read_text())
    notebook["cells"] += [cell("pass") | {"outputs": outputs}, cell(PAYLOAD, "raw"), text(PAYLOAD)]
    path.write_text(json.dumps(notebook))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("class"), CELLS, "c.Deadlines.percent_per_day = 10")
    (root / "source" / "hw.answers.py").write_text(ANSWERS)
    course = Course.load(root)
    release(course, "hw")
    schedule.set_due(course, "hw", datetime(2030, 7, 1))
    for student, answers in CLASS.items():
        hand_in(root, student, RIGHT | answers)
    (root / "submitted/late/hw/timestamp.txt").write_text("2030-07-01 03:00:00 UTC")
    (hand_in(root, "garbled", {}) / "hw.ipynb").write_bytes(b"\x00 not a notebook")
    hand_in_hostile(root)
    enrol(course, [Person("absent", PAYLOAD), Person("prober", PAYLOAD)])
    grade_class(course, "hw", sandbox="if available")
    with database.connect(course, write=True) as connection:
        why = schema.cells.select().filter_by(name="why").with_only_columns(schema.cells.c.id)
        on_why = schema.comments.update().where(schema.comments.c.cell_id.in_(why))
        connection.execute(on_why.values(manual_comment=f"Say **more**. {PAYLOAD}"))
    write_feedback(course, "hw")
    write_report(course, "hw")
    return course


def page_of(course, student):
    return course.folder("feedback", "hw", student) / "hw.html"


def words(path):
    body = path.read_text().split("<main>")[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())


def mistakes(course, student):
    return re.findall("What went wrong</h3><p>(.*?)</p>", page_of(course, student).read_text())


def test_page_explains_the_score(course):
    said = words(page_of(course, "tripler"))
    for expected in ("4 / 15", "3 points still to be marked", "1. Double", "Hint: Think big."):
        assert expected in said
    assert "return sum([n, n, n])" in said
    assert f"Say **more**. {' '.join(PAYLOAD.split())}" in said
    assert "The checks marked below pass once double is right" in said
    assert '<a href="#question-1"><code>double' in page_of(course, "tripler").read_text()
    assert re.search(r"graded is hw.ipynb\. .*This page was written 20\d\d-", said)


@pytest.mark.parametrize(
    ("student", "named"),
    [
        ("right0", []),
        # Their quad and eight give the values of known mistakes, but only through their double.
        ("tripler", ["You tripled."]),
        ("two-slips", ["You tripled.", "You added one."]),
        ("sevens", []),
        ("novel", []),
        ("prober", []),
    ],
)
def test_mistake_is_named_only_beyond_doubt(course, student, named):
    assert mistakes(course, student) == named


def test_nothing_hidden_reaches_a_student(course):
    pages = list(course.root.glob("feedback/*/hw/*"))
    assert len(pages) > len(CLASS)
    assert not [secret for page in pages for secret in SECRETS if secret in page.read_text()]
    assert "TypeError" in words(page_of(course, "prober"))


def test_instructor_may_reveal_hidden_tests(course):
    revealing = Course.load(course.root)
    revealing.config.Grader.reveal_hidden = True
    (page,) = write_feedback(revealing, "hw", ["tripler"])
    said = words(page)
    write_feedback(course, "hw", ["tripler"])
    assert "double(770077)" in said
    assert "1540154" in said


def test_lateness_blanks_and_unreadable_work_are_explained(course):
    said = words(page_of(course, "late"))
    assert "3 hours after your deadline" in said
    assert "late penalty" in said
    assert "The rule: 10% off for each day begun." in said
    assert "You left this unanswered" in said
    assert (page_of(course, "late").parent / "timestamp.txt").exists()
    assert "hw.ipynb could not be read" in words(page_of(course, "garbled"))
    assert not page_of(course, "absent").exists()


def test_report_points_at_people_groups_and_the_unfair_check(course):
    said = words(course.root / "reports" / "hw.html")
    assert re.search("The notebook cannot be read ?garbled", said)
    assert re.search("Nothing handed in ?absent", said)
    assert set(re.findall(r"strongest students fail “.*?” in (\d)", said)) == {"4"}
    assert re.search(r"1\. Double · 4 wrong 2 You tripled\.", said)


def test_blank_written_answer_does_not_make_its_question_the_hardest(course):
    said = words(course.root / "reports" / "hw.html")
    assert re.search(r"5\. Why\? ?3 \d+ not marked yet", said)


def test_report_links_to_the_answer_on_a_page_as_new_as_itself(course):
    report = course.root / "reports" / "hw.html"
    link = re.search(r'The answer of\s*<a href="([^"]+)"><bdi>novel', report.read_text())[1]
    page, anchor = link.split("#")
    assert anchor == "hw/quad-tests"
    shown = (report.parent / page).read_text().partition(f'id="{anchor}"')[2]
    assert "5 * x" in html.unescape(re.sub("<.*?>", "", shown.partition("</section>")[0]))
    for target in set(re.findall(r'href="#([^"]+)"', report.read_text())):
        assert f'id="{target}"' in report.read_text()


def test_grade_report_and_status_give_one_mean_and_one_count(course):
    (status,) = json.loads(run(course.root, "grader", "status", "--json"))["assignments"]
    mean = f"Mean of 11 automatic scores: {status['mean']:g} of {status['points']:g}"
    said = words(course.root / "reports" / "hw.html")
    assert mean in said
    assert re.search(f"Handed in ?{status['submitted']} of", said)
    assert f"{status['submitted']} handed in. {mean}" in run(course.root, "grader", "grade", "hw")


def test_report_shows_the_copy_and_no_other_pair_side_by_side(course):
    said = words(course.root / "reports" / "hw.html")
    assert re.findall(r"%(\w+) and (\w+) have this share", said) == [("right1", "right2")]
    assert "total.append" in said
    assert "parts.append" in said


def test_unnamed_group_becomes_a_named_mistake_by_pasting(course):
    report = (course.root / "reports" / "hw.html").read_text()
    blocks = map(html.unescape, re.findall(r'(?s)<pre class="paste on-screen">(.*?)</pre>', report))
    block = next(block for block in blocks if "5 * x" in block)
    path = course.root / "source" / "hw.answers.py"
    path.write_text(ANSWERS + block.replace(UNWRITTEN, "You multiplied by five."))
    write_feedback(course, "hw", ["novel"])
    assert mistakes(course, "novel") == ["You multiplied by five."]


def test_changed_work_gets_no_page_until_it_is_graded(course):
    hand_in(course.root, "right3", RIGHT | {"why": "Second thoughts."})
    printed = run(course.root, "grader", "feedback", "hw", status=1)
    assert "changed since grading: right3" in printed
    assert not page_of(course, "right3").exists()
    (status,) = json.loads(run(course.root, "grader", "status", "--json"))["assignments"]
    assert (status["submitted"], status["graded"], status["feedback"]) == (12, 11, 11)
    assert (status["late"], status["due"]) == (1, "2030-07-01T00:00:00Z")
    assert "Next: grader grade hw" in run(course.root, "grader", "status")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


# Without the policy too, so that each of the two defences is shown to hold alone.
@pytest.mark.parametrize("bypass_csp", [False, True])
@pytest.mark.slow
def test_hostile_work_runs_no_script_and_makes_no_request(course, browser, bypass_csp):
    page = browser.new_context(offline=True, bypass_csp=bypass_csp).new_page()
    requests, events = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: events.append(message.text))
    paths = [
        page_of(course, "prober"),
        page_of(course, HOSTILE_ID),
        course.root / "reports/hw.html",
    ]
    for path, scripts in zip(paths, (0, 0, 1), strict=True):
        page.goto(path.as_uri())
        assert page.locator("script").count() == scripts
        assert page.locator("[onerror], [onload], [style], iframe, [href^=javascript]").count() == 0
        assert "<script>alert(1)</script>" in page.inner_text("main")
        assert "1337" not in page.inner_text("main")
    assert events == []
    assert requests == [path.as_uri() for path in paths]
    page.locator("#students tr", has_text="#?%41").get_by_role("link").click()
    assert "saved by me" in page.inner_text("main")


@pytest.mark.slow
def test_feedback_fits_a_phone_and_shows_formulas_without_scripts(course, browser):
    phone = browser.new_context(java_script_enabled=False, viewport={"width": 360, "height": 700})
    page = phone.new_page()
    page.goto(page_of(course, "tripler").as_uri())
    above, below = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_table_of_students_sorts(course, browser):
    page = browser.new_page()
    page.goto((course.root / "reports" / "hw.html").as_uri())
    page.locator("#students").get_by_role("button", name="Total").dblclick()
    shown = page.locator("#students td:nth-child(5)").all_inner_texts()
    totals = [float(total) for total in shown if total != "–"]
    assert len(set(totals)) > 3
    assert totals == sorted(totals, reverse=True)
