"""The students' panel in Chromium, on one real hub with a Unix account for everybody.

The tests are one story, in order: each leaves the course as the next one finds it.
"""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from courses import BIN, auto_scores, cell, make_course, run, write_notebook
from hub.lab import Student, browser, log_in
from hub.people import PLUG_IN, accounts, as_user, can, give, home, shared_folder
from hub.real_hub import PASSWORD, running
from playwright.sync_api import expect
from serving import eventually
from student.campus import CELLS, CUBE, DOUBLE, ONLY_FOR_TWO, fill_in, question

from grader.course.clock import now

pytestmark = pytest.mark.slow

CONFIG = f"""
c.CourseDirectory.course_id = "ml"
c.Deadlines.timezone = "Europe/Berlin"
c.Deadlines.percent_per_day = 10
c.Execute.timeout = 22
{PLUG_IN}"""
CALL = """async fields => {
    const config = JSON.parse(document.getElementById("jupyter-config-data").textContent);
    const answer = await fetch(`/user/${fields.server}/grader/jobs`, {
        method: "POST",
        headers: {Authorization: `token ${config.token}`},
        body: JSON.stringify(fields),
    });
    return [answer.status, await answer.text()];
}"""


@dataclass
class Hub:
    root: Path
    account: str
    ann: str
    ben: str
    anns: Student
    bens: Student
    visit_as_staff: Callable

    def staff(self, *arguments):
        return run(self.root, "grader", *arguments, **as_user(self.account))

    def attempts(self, student):
        return len(list(self.root.parent.glob(f"exchange/ml/inbound/{student}+*")))

    def wait_for_points(self, student, points):
        def total():
            return sum(filter(None, auto_scores(self.root).get(student, {}).values()))

        eventually(lambda: total() == points)


@pytest.fixture(scope="module")
def hub():
    with shared_folder() as folder, accounts(folder, "grader", "ta", "ann", "ben") as people:
        account, ta, ann, ben = people
        root = make_course(folder / "ml", CELLS, CONFIG)
        (root / "roster.csv").write_text(f"username\n{ann}\n{ben}\n")
        give(root, account)
        with running(folder, [ta], ann, ben) as url, browser() as chrome:
            students = [Student(log_in(chrome, url, one, PASSWORD)) for one in (ann, ben)]
            yield Hub(
                root,
                account,
                ann,
                ben,
                *students,
                lambda at: log_in(chrome, url + at, ta, PASSWORD),
            )


def test_each_student_sees_their_own_deadline_and_fetches(hub):
    expect(hub.anns.panel).to_contain_text("Nothing is released yet")
    expect(hub.anns.page.locator("#jupyterlab-splash")).to_have_count(0)
    hub.anns.picture("empty")
    hub.staff("release", "hw", "--due", "2036-07-15 23:59")
    hub.staff("extend", "hw", hub.ben, "--days", "2")
    for student, due in ((hub.anns, "Tue 15"), (hub.bens, "Thu 17")):
        student.press("Refresh")
        expect(student.panel).to_contain_text(f"due {due} Jul 2036 23:59 CEST")
        student.picture("released")
        student.fetch()
    expect(hub.anns.panel).to_contain_text("3 of 3 questions not answered")
    hub.anns.press("2. Cube")
    expect(hub.anns.page.locator(".jp-Cell.jp-mod-active")).to_contain_text("def cube")
    hub.anns.picture("fetched")


def test_submit_sends_unsaved_changes_and_says_what_is_missing(hub):
    hub.anns.type_in(hub.anns.cell("def double"), DOUBLE)
    before, after = hub.anns.submit()
    assert "hw.ipynb will be graded" in before and "Not answered yet: 2. Cube; 3. Why" in before
    assert "receipt" in after and "on time" in after
    hub.wait_for_points(hub.ann, 4)


def test_submit_asks_about_a_save_as_copy(hub):
    anns = hub.anns
    anns.page.keyboard.press("Control+Shift+S")
    anns.dialog.locator("input").fill("hw/mine.ipynb")
    anns.answer("Save", "Save")
    expect(anns.page.get_by_role("tab", name="mine.ipynb")).to_be_visible()
    anns.type_in(anns.cell("def cube"), CUBE)
    anns.press("Submit")
    assert "hw.ipynb" in anns.answer("Which file", "Go on")
    said = anns.answer("Submit hw?", "Submit")
    assert "mine.ipynb will be graded" in said and "2 of 2 visible checks pass; 1 did" in said
    anns.answer("Submitted", "Close")
    hub.wait_for_points(hub.ann, 10)
    (home(hub.ann) / "hw/hw.ipynb").unlink()


def test_neither_a_cut_off_nor_an_untouched_notebook_replaces_good_work(hub):
    bens, notebook = hub.bens, home(hub.ben) / "hw/hw.ipynb"
    for name, source in (("double", DOUBLE), ("cube", CUBE)):
        bens.type_in(bens.cell(f"def {name}"), source)
    bens.submit()
    notebook.write_bytes(notebook.read_bytes()[:900])
    bens.press("Submit")
    assert "hw.ipynb cannot be read" in bens.answer("NOT submitted", "Close")
    shutil.copyfile(hub.root / "release/hw/hw.ipynb", notebook)
    bens.press("Submit")
    assert "worse than your earlier attempt" in bens.answer("Submit hw?", "Cancel")
    assert hub.attempts(hub.ben) == 1
    bens.press("Go back to it")
    bens.answer("Go back to this", "Go back")
    bens.answer("Restored", "Close")
    expect(bens.cell("def cube")).to_contain_text("x * x * x")
    bens.press("Check")
    expect(bens.panel).to_contain_text("Checking")
    bens.press("Stop")
    expect(bens.panel).not_to_contain_text("Checking")


def test_check_repairs_and_outlasts_the_proxy_without_freezing_the_server(hub):
    bens, path = hub.bens, home(hub.ben) / "hw/hw.ipynb"
    kept = path.read_bytes()
    fill_in(path, {"double": "", "cube": "def cube(x):\n    while True: pass", "why": ""})
    notebook = json.loads(path.read_text())
    notebook["cells"][3]["cell_type"] = "markdown"
    notebook["cells"].insert(3, cell(DOUBLE))
    path.write_text(json.dumps(notebook))
    bens.press("Check")
    expect(bens.panel).to_contain_text(re.compile(r"Checking… [2-9]\d s"))
    bens.picture("checking")
    expect(bens.panel).to_contain_text("1 of 2 checks pass")
    shown = " ".join(bens.panel.inner_text().split())
    assert "✓ 1. Double" in shown and "22 seconds" in shown and "3. Why Not answered" in shown
    bens.picture("checked")
    path.write_bytes(kept)


def test_a_new_release_is_offered_and_keeps_the_answers(hub):
    anns = hub.anns
    write_notebook(hub.root / "source/hw/hw.ipynb", [*CELLS, *question(4, "half", "x / 2", 1)])
    hub.staff("release", "hw")
    expect(anns.panel).to_contain_text("The staff have changed this assignment")
    anns.picture("outdated")
    anns.press("Update")
    anns.answer("Updated", "Close")
    anns.press("4. Half")
    expect(anns.page.locator(".jp-Cell.jp-mod-active:visible")).to_contain_text("def half")
    expect(anns.cell("def cube")).to_contain_text("x * x * x")


def test_results_come_back_for_ones_own_tries_only(hub):
    anns, bens = hub.anns, hub.bens
    hub.staff("results", "hw", "--tries", "1")
    anns.type_in(anns.cell("def double"), ONLY_FOR_TWO)
    anns.submit()
    expect(anns.panel).to_contain_text("8 of 11 automatic points")
    expect(anns.panel).to_contain_text("Double of another number")
    anns.picture("result")

    asking = {"course": "ml", "assignment": "hw", "student": hub.ann}
    assert bens.page.evaluate(CALL, {**asking, "server": hub.ann, "action": "check"})[0] == 403
    answer = bens.page.evaluate(CALL, {**asking, "server": hub.ben, "action": "results"})[1]
    assert "cannot do that" in answer
    mail = hub.root.parent / "exchange/ml/mail"
    assert not can(hub.ben, "ls", mail) and not can(hub.ben, "ls", home(hub.ann))
    expect(bens.panel).not_to_contain_text("8 of 11")

    (notice,) = mail.glob(f"{hub.ann}+*/due/hw.json")
    assert can(hub.ann, "cat", notice) and not can(hub.ann, "rm", "-f", notice)
    anns.type_in(anns.cell("def double"), "def double(x):\n    return x * 2")
    assert "no tries left" in anns.submit()[0]
    hub.wait_for_points(hub.ann, 10)
    expect(anns.panel).to_contain_text("counts, but gets no result")
    expect(anns.panel).not_to_contain_text("10 of 11")
    anns.picture("tries")


def test_late_work_is_warned_of_but_the_same_work_is_not_late(hub):
    anns = hub.anns
    due = f"{now():%Y-%m-%d %H:%M:%S.%f} UTC"
    run(
        hub.root,
        "nbgrader",
        "db",
        "assignment",
        "add",
        "hw",
        "--duedate",
        due,
        **as_user(hub.account),
    )
    expect(anns.panel).to_contain_text("(past)")
    (home(hub.ann) / "hw/Untitled.ipynb").write_text('{"cells": [], "nbformat": 4}')
    before, after = anns.submit()
    assert "same work" in before and "on time" in after
    anns.type_in(anns.cell("def half"), "def half(x):\n    return x / 2")
    anns.press("Submit")
    assert "replaces an attempt that was on time" in anns.answer("Submit hw?", "Cancel")


def test_feedback_opens_for_a_renamed_notebook_and_a_regrade_is_answered(hub):
    anns = hub.anns
    hub.staff("collect", "hw")
    hub.staff("grade", "hw")
    hub.staff("feedback", "hw", "--publish")
    hub.staff("regrades", "hw", "--until", "2036-08-01")
    expect(anns.open_feedback()).to_contain_text("Cube of another number")
    expect(anns.page.get_by_role("tab", name="mine.html")).to_be_visible()
    anns.press("Ask for a regrade")
    anns.dialog.get_by_label("Question").select_option(label="4. Half")
    anns.dialog.get_by_role("textbox").fill("It came <i>after</i> I had fetched.")
    anns.answer("Ask for a regrade", "Send")
    anns.answer("Request sent", "Close")
    queue = hub.visit_as_staff("/services/ml/a/hw/regrades")
    expect(queue.locator("#request-1")).to_contain_text("It came <i>after</i> I had fetched.")
    queue.get_by_label("Your answer").fill("Agreed.")
    queue.get_by_label("New points").fill("1")
    Student(queue).picture("queue")
    queue.get_by_role("button", name="Answer").click()
    expect(anns.panel).to_contain_text("The score went from 0 to 1.")
    anns.picture("regraded")
    queue.close()


def test_the_terminal_finds_the_commands_and_asks_before_a_worse_attempt(hub):
    page = hub.bens.page
    fill_in(home(hub.ben) / "hw/hw.ipynb", {"cube": ""})
    page.get_by_role("tab", name="Launcher").click()
    with page.expect_websocket(lambda socket: "/terminals/" in socket.url):
        page.locator(".jp-LauncherCard", has_text="Terminal").click()
    page.locator(".jp-Terminal .xterm-screen").click()
    script = "cd; command -v grader >found; nbgrader submit hw --course ml 2>said; echo $? >status"
    page.keyboard.type(f"{script}\nn\n")
    status = home(hub.ben) / "status"
    assert eventually(lambda: status.exists() and status.read_text()) == "1\n"
    assert (home(hub.ben) / "found").read_text() == f"{BIN}/grader\n"
    assert "this does not: 2. Cube" in (home(hub.ben) / "said").read_text()
    assert hub.attempts(hub.ben) == 1
    hub.bens.picture("terminal")
