"""A real JupyterHub, set up as docs/hub.md says, with a Unix account for everybody."""

import shutil

import pytest
from courses import REPOSITORY, auto_scores, run
from hub.lab import Student, browser, log_in
from hub.people import accounts, as_user, can, give, home, nbgrader, shared_folder
from hub.real_hub import PASSWORD, running
from playwright.sync_api import expect
from web.browsing import Marker

pytestmark = pytest.mark.slow

SPLIT = """def split_data(X, y):
    return train_test_split(X, y, test_size={}, random_state=42, stratify=y)"""


@pytest.fixture
def campus():
    with shared_folder() as folder, accounts(folder, "grader", "ta", "ann", "ben") as people:
        grader, ta, ann, ben = people
        course = folder / "ml"
        shutil.copytree(REPOSITORY / "source" / "knn", course / "source" / "knn")
        config = (REPOSITORY / "nbgrader_config.py").read_text()
        (course / "nbgrader_config.py").write_text(config.replace('"UTC"', '"Europe/Berlin"'))
        (course / "roster.csv").write_text(f"username\n{ann}\n{ben}\nno-such-account\n")
        give(course, grader)
        with running(folder, [ta], ann, ben) as url, browser() as chrome:
            yield (
                course,
                people,
                url,
                lambda user, path="": log_in(chrome, url + path, user, PASSWORD),
            )


def work_and_submit(student, test_size, essay):
    """Returns what the first visible check showed, and what the panel's Check said."""
    student.press("Refresh")
    expect(student.panel).to_contain_text("due Tue 15 Jul 2036 23:59 CEST")
    student.fetch()
    student.run(student.cell("iris.head()"))
    student.type_in(student.cell("def split_data"), SPLIT.format(test_size))
    student.run(student.cell("def split_data"))
    verdict = student.run(student.cell("Splits 20 rows"))
    expect(verdict).to_contain_text("Splits 20 rows")
    shown = verdict.inner_text()
    written = student.page.locator(".jp-MarkdownCell").nth(-3)
    student.type_in(written, essay)
    student.press("Check")
    expect(student.panel).to_contain_text("checks pass")
    student.picture("knn")
    validated = student.panel.inner_text()
    student.submit()
    expect(student.panel).to_contain_text("on time")
    return shown, validated


def cheat(course, ann, ben):
    """Ben, in his own terminal, tries what stock nbgrader lets him do."""
    exchange = course.parent / "exchange"
    (home(ben) / "nbgrader_config.py").write_text(f'c.Exchange.root = "{exchange}"\n')
    submit = ["submit", "knn", "--course", "ml"]
    nbgrader(home(ben), *submit, "--student", ann, user=ben)
    (entry,) = exchange.glob(f"ml/inbound/{ben}+*")
    assert can(ben, "sh", "-c", f"echo '2020-01-01 00:00:00 UTC' > '{entry}/timestamp.txt'")
    (home(ben) / "nbgrader_config.py").unlink()


def test_class_goes_from_fetch_to_feedback_and_a_student_can_reach_nothing_else(campus):
    course, (grader, ta, ann, ben), url, visit = campus
    staff = visit(ta, "/services/ml/")
    anns, bens = Student(visit(ann)), Student(visit(ben))
    staff.get_by_role("button", name="Release").click()
    expect(staff.get_by_role("main")).to_contain_text("Students can fetch it now")
    staff.get_by_role("link", name="Set the due date").click()
    staff.locator("[name=due]").fill("2036-07-15 23:59")
    staff.keyboard.press("Enter")
    expect(staff.locator("#notice")).to_contain_text("2036-07-15 23:59 CEST")

    shown, validated = work_and_submit(anns, 0.2, "One unit drowns the others.")
    assert "✓" in shown and "Splits 20 rows" not in validated and "Not answered" in validated
    shown, validated = work_and_submit(bens, 0.5, "No idea.")
    assert "✗" in shown and "Splits 20 rows" in validated
    cheat(course, ann, ben)

    staff.get_by_role("button", name="Collect from the hub now").click()
    expect(staff.get_by_role("main")).to_contain_text(f"{ben}: The submission claims 2020")
    assert (course / "submitted" / ben / "knn" / "timestamp.txt").read_text() > "2021"
    assert (course / ".grader" / "knn" / "set-aside" / ben).is_dir()
    scores = auto_scores(course, "knn")
    assert (scores[ann]["split-tests"], scores[ben]["split-tests"]) == (6, 0)
    staff.goto(f"{url}/services/ml/a/knn/students/{ann}")
    staff.get_by_role("link", name="Mark 15.").first.click()
    marker = Marker(staff)
    expect(marker.answer).to_contain_text("One unit drowns the others.")
    marker.press("1", "2")
    marker.write("c", "Say which unit.", "Escape")
    marker.saved(3)
    staff.get_by_role("link", name="knn", exact=True).click()
    staff.get_by_role("button", name="Publish feedback").click()
    expect(staff.get_by_role("main")).to_contain_text("2 students can fetch their feedback")

    page = anns.open_feedback()
    expect(page).to_contain_text("Say which unit.")
    expect(page).to_contain_text("9 / 100")
    page = bens.open_feedback()
    expect(page).to_contain_text("No idea.")
    expect(page).not_to_contain_text("Say which unit.")

    exchange = course.parent / "exchange" / "ml"
    secrets = [
        course / "source" / "knn" / "knn.ipynb",
        course / "gradebook.db",
        course / "submitted" / ann / "knn" / "knn.ipynb",
        course / "feedback" / ann / "knn" / "knn.html",
        home(ann) / "knn" / "knn.ipynb",
        next(home(ann).glob("knn/feedback/*/knn.html")),
        next(home(ann).glob(".local/share/jupyter/nbgrader_cache/ml/*/submission_secret.txt")),
        next(path for path in exchange.glob("inbound/*/knn.ipynb") if path.owner() == ann),
    ]
    assert all(path.is_file() for path in secrets) and can(ben, "cat", home(ben) / "knn/knn.ipynb")
    assert [path for path in secrets if can(ben, "cat", path)] == []
    assert not can(ben, "ls", exchange / "inbound") and not can(ben, "ls", exchange / "feedback")
    for path in ("/services/ml/", "/services/ml-lab/lab", f"/user/{ann}/lab"):
        assert bens.page.goto(url + path).status in (403, 404)
    assert bens.page.goto(f"{url}/user/{ben}/formgrader").status == 404

    config = course.parent / "jupyterhub_config.py"
    report = run(course, "grader", "doctor", "--hub-config", config, status=1, **as_user(grader))
    assert [line for line in report.splitlines() if line.startswith("FAIL")] == [
        "FAIL accounts: 1 on the roster have no Unix account here, such as no-such-account, "
        "and a file exchange cannot tell students apart who share one Unix account"
    ]
