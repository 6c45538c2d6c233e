"""What the feedback page says of slips, rubrics and late work, and how it works in JupyterLab."""

import html
import os
import re
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import pytest
from courses import BIN, answer, essay, graded, hand_in, make_course, run, text
from hub.lab import browser
from playwright.sync_api import expect

from grader.assignment.snapshot import released
from grader.course.config import Course
from grader.gradebook.entries import read_entries
from grader.gradebook.outline import read_outline
from grader.record.marking.marking_sheet import LineComment, Marking
from grader.record.marking.question import Question
from grader.record.marking.rubric import Item
from grader.record.transactions import transaction
from grader.reports.markup import markdown

BODIES = {"one": "x + 1", "two": "one(x) + 1", "three": "two(one(x))"}
TEST = """
from grader import check, expect
### BEGIN HIDDEN TESTS
@check("Large", uses={uses})
def _():
    expect({name}(7007)).equal()
### END HIDDEN TESTS
"""


def function(name, body):
    return f"def {name}(x):\n    return {body}"


def question(number, name):
    return [
        text(f"## {number + 1}. {name}\n" + "A long task.\n\n" * 30),
        answer(name, function(name, BODIES[name])),
        graded(f"{name}-test", 2, TEST.format(name=name, uses=list(BODIES)[:number])),
    ]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    cells = [cell for each in enumerate(BODIES) for cell in question(*each)]
    cells += [text("## Why"), essay("why", 3, "Because.")]
    root = make_course(tmp_path_factory.mktemp("page"), cells, "c.Deadlines.cutoff_days = 1")
    run(root, "grader", "release", "hw", "--due", "2030-07-01 12:00")
    right = {name: function(name, body) for name, body in BODIES.items()} | {"why": "So it is."}
    hand_in(root, "slip", right | {"one": function("one", "x - 1")})
    hand_in(root, "typo", right | {"three": "def three(x):\n    y = 3\n    return x + yy"})
    (hand_in(root, "late", right) / "timestamp.txt").write_text("2030-07-09 12:00:00 UTC")
    run(root, "grader", "grade", "hw")
    mark_with_rubric(Course.load(root), "slip")
    run(root, "grader", "feedback", "hw")
    return root


def mark_with_rubric(course, student):
    assignment = released(course, "hw")
    why = Question(course, assignment, assignment.graded_cells[-1])
    why.put_item(None, Item("a", 2, "Names the <cause>"), "ta")
    why.put_item(None, Item("b", 1, "Gives an example"), "ta")
    with transaction(course) as connection:
        outline = read_outline(connection, "hw")
        entry = read_entries(connection, outline, [student])[student]
        seen = why.answered(connection, outline, entry).version
    why.save(student, seen, Marking(True, ("a",), lines=(LineComment(1, "Is it?"),)), "ta")


def words(root, student):
    body = (root / "feedback" / student / "hw/hw.html").read_text().split("<main>")[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())


def test_follow_through_blames_only_the_slip(root):
    assert re.findall("pass once (.*?) right", words(root, "slip")) == ["one is"] * 2


def test_rubric_items_and_line_comments_are_shown(root):
    said = words(root, "slip")
    assert "+2 Names the <cause> 0 / 1 Gives an example" in said
    assert "On line 1, So it is.: Is it?" in said


def test_a_misspelt_name_gets_its_line(root):
    said = words(root, "typo")
    assert "line 3 of your cell: return x + yy Nothing in your notebook defines yy." in said


def test_work_past_the_cut_off_is_promised_no_points(root):
    said = words(root, "late")
    assert "Work that late earns no points. The rule: no points after 1 day" in said
    assert "still to be marked" not in said


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (r"\begin{aligned} a &= b \\ c &= d \end{aligned}", "<mtable"),
        (r"\begin{gathered} a \\ c \end{gathered}", "<mtable"),
        (r"\arg\max_k x", "arg\u2009max"),
        (r"\operatorname*{arg\,min}_k \arg z", "argmin"),
    ],
)
def test_formulas_that_jupyter_renders_render(formula, expected):
    page = markdown(f"$${formula}$$")
    assert expected in page
    assert not re.search(r"\\|&amp;|\*", page)


@pytest.mark.slow
def test_links_within_the_page_work_inside_jupyterlab(root, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{(port := free.getsockname()[1])}"
    command = [BIN / "jupyter-lab", f"--port={port}", "--no-browser", "--allow-root"]
    command += ["--IdentityProvider.token=t", "--LabApp.news_url=None"]
    environment = {**os.environ, "HOME": str(tmp_path)}
    with subprocess.Popen(command, cwd=root / "feedback/slip/hw", env=environment) as server:
        try:
            for _ in range(300):
                with suppress(OSError), urllib.request.urlopen(f"{url}/api"):
                    break
                time.sleep(0.2)
            with browser() as chrome:
                page = chrome.new_page()
                page.goto(f"{url}/lab/tree/hw.html?token=t")
                inside = page.frame_locator(".jp-HTMLViewer iframe")
                inside.locator("nav a").last.click()
                expect(inside.locator("#question-4")).to_be_in_viewport()
                inside.locator(".back a").last.click()
                expect(inside.locator("h1")).to_be_in_viewport()
        finally:
            server.terminate()
