"""The staff's web app on a real hub, with a Unix account for everybody."""

import csv
import re
from types import SimpleNamespace

import psutil
import pytest
import requests
from courses import essay, hand_in, make_course, run, text
from hub.lab import browser, log_in
from hub.people import PLUG_IN, accounts, as_user, give, shared_folder
from hub.real_hub import PASSWORD, running
from playwright.sync_api import expect
from web.browsing import Marker

from grader.web.routes import ROUTES

pytestmark = pytest.mark.slow

SCHEME = "### BEGIN SOLUTION\nSo.\n\nMarking scheme\n- 2 points: a\n- 1 point: b\n### END SOLUTION"
CONFIG = f'c.CourseDirectory.course_id = "ml"\n{PLUG_IN}'
CLASS = 8


@pytest.fixture(scope="module")
def hub():
    with shared_folder() as folder, accounts(folder, "grader", "ta", "tb", "ann") as people:
        account, ta, tb, ann = people
        root = make_course(folder / "ml", [text("## Why"), essay("why", 3, SCHEME)], CONFIG)
        (root / "roster.csv").write_text(f"username\n{ann}\n")
        give(root, account)
        run(root, "grader", "release", "hw", **as_user(account))
        for number in range(CLASS):
            hand_in(root, f"s{number}", {"why": f"Reason number {number}."})
        give(root, account)
        with running(folder, [ta, tb], ann) as url, browser() as chrome:
            service = f"{url}/services/ml/"
            yield SimpleNamespace(**locals())


def visit(hub, user, path=""):
    return log_in(hub.chrome, hub.service + path, user, PASSWORD)


def kill_service(hub):
    """The hub starts it again."""
    for process in psutil.Process().children(recursive=True):
        if process.status() != "zombie" and "grader.hub.web_service" in process.cmdline():
            assert process.username() == hub.account
            return process.kill()
    pytest.fail("the service is not running")


def test_two_tas_split_a_question_and_a_killed_server_loses_no_mark(hub, tmp_path):
    first = visit(hub, hub.ta)
    first.get_by_role("button", name="Grade all").click()
    first.get_by_role("main").get_by_role("link", name="Mark", exact=True).click()
    one = Marker(first)
    two = Marker(visit(hub, hub.tb, "a/hw/mark"))
    given = {}

    def mark(marker, key, score):
        number = re.search(r"\d", marker.answer.inner_text())[0]
        assert f"s{number}" not in given
        given[f"s{number}"] = score
        marker.press(key)

    for turn in range(CLASS // 2):
        mark(one, "1", 2)
        one.saved(2)
        if turn == 1:
            kill_service(hub)
        mark(two, "2", 1)
        if turn == 1:
            expect(two.alarm).to_contain_text("NOT SAVED")
        two.saved(1)
        if len(given) < CLASS:
            one.go_on()
            two.go_on()
    one.press("Enter")
    expect(first.locator("#finished")).to_contain_text("Every answer to this question is marked")

    first.goto(f"{hub.service}a/hw/students")
    rows = [row.split("\t") for row in first.locator("#class tbody tr").all_inner_texts()]
    shown = {row[0]: float(row[5]) for row in rows if row[5]}
    first.goto(f"{hub.service}a/hw")
    expect(first.locator(".lead")).to_contain_text("1.5 of 3")
    first.get_by_role("button", name="Export CSV").click()
    with first.expect_download() as download:
        first.get_by_role("link", name="Download").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        table = {r["student"]: float(r["total"]) for r in csv.DictReader(file) if r["total"]}
    assert shown == table == given
    log = run(hub.root, "grader", "log", **as_user(hub.account))
    for ta, score in ((hub.ta, 2), (hub.tb, 1)):
        assert len(re.findall(f"{ta} .* why mark: none → {score}", log)) == CLASS // 2


def test_a_student_and_a_stranger_are_refused_on_every_route(hub):
    student = visit(hub, hub.ann)
    expect(student.locator("body")).to_contain_text("403")
    student.goto(f"{hub.url}/hub/token")
    student.get_by_role("button", name="Request new API token").click()
    expect(student.locator("#token-result")).to_have_text(re.compile(r"\w{20}"))
    token = {"Authorization": f"token {student.locator('#token-result').inner_text()}"}
    with requests.Session() as stranger:
        stranger.trust_env = False
        assert stranger.get(f"{hub.url}/hub/api/user", headers=token).json()["name"] == hub.ann
        for path, views in {
            **ROUTES,
            "uploads": ["PUT"],
            "../ml-lab/api/contents": ["GET"],
        }.items():
            address = hub.service + re.sub(r"\{\w+\}", "hw", path)
            for method in views:
                assert student.request.fetch(address, method=method).status == 403, path
                assert stranger.request(method, address, headers=token).status_code == 403, path
                answer = stranger.request(method, address)
                assert answer.status_code == 403 or "/hub/login" in answer.url, path


def test_jupyterlab_is_one_click_away_and_its_terminal_has_grader(hub):
    page = visit(hub, hub.ta, "lab?formgrader=true")
    page.get_by_role("link", name="JupyterLab").click()
    page.locator(".jp-LauncherCard", has_text="Terminal").click()
    page.locator(".xterm-helper-textarea").focus()
    with page.expect_response(lambda answer: "/api/" in answer.url):
        page.keyboard.type("grader status > seen.part; mv seen.part seen.txt\n")
    expect(page.locator(".jp-DirListing-item", has_text="seen.txt")).to_be_visible()
    assert "hw has no due date" in (hub.root / "seen.txt").read_text()
