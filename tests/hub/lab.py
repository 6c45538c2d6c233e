"""JupyterLab and the Formgrader in Chromium, used as docs/students.md and docs/tas.md describe."""

import re
from contextlib import contextmanager

from courses import chromium
from playwright.sync_api import expect, sync_playwright

PATIENCE = 240_000
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium(), args=[*OFFLINE, "--disable-gpu"]
        )


def log_in(chrome, url, user, password):
    page = chrome.new_context(viewport={"width": 1400, "height": 800}).new_page()
    page.set_default_timeout(PATIENCE)
    page.goto(url)
    page.fill("#username_input", user)
    page.fill("#password_input", password)
    page.click("#login_submit")
    return page


class Student:
    def __init__(self, page):
        self.page = page
        self.panel = page.locator("#assignments")

    def open_assignment_list(self):
        """Returns what the Nbgrader menu offers."""
        # The Launcher comes last, and would take the focus from a menu opened earlier.
        expect(self.page.locator(".jp-Launcher")).to_be_visible()
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        self.page.get_by_role("menuitem", name="Nbgrader").click()
        items = self.page.locator(".lm-Menu-itemLabel")
        expect(items.first).to_be_visible()
        offered = [label for label in items.all_inner_texts() if label]
        items.get_by_text("Assignment List").click()
        return offered

    def press(self, button):
        self.page.get_by_role("tab", name="Assignments").click()
        self.panel.get_by_role("button", name=button, exact=True).click()

    def open_notebook(self, name):
        self.panel.locator(".assignment-notebooks-link").click()
        self.panel.get_by_role("link", name=name, exact=True).click()
        expect(self.page.get_by_text(re.compile(r"\| Idle"))).to_be_visible()

    def cell(self, text):
        return self.page.locator(".jp-Notebook .jp-Cell", has_text=text).first

    def enter(self, cell):
        editor = cell.locator(".cm-content")
        # Cells are laid out as they scroll into view, and can move from under the pointer.
        for _ in range(50):
            cell.locator(".jp-InputArea").dblclick()
            if editor.evaluate("element => element === document.activeElement"):
                break
        expect(editor).to_be_focused()

    def type_in(self, cell, text):
        self.enter(cell)
        self.page.keyboard.press("Control+A")
        self.page.keyboard.insert_text(text)

    def run(self, cell):
        self.enter(cell)
        self.page.keyboard.press("Control+Enter")
        expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\[\d+\]"))
        return cell.locator(".jp-OutputArea")

    def save(self):
        with self.page.expect_response(
            lambda answer: answer.request.method == "PUT" and "/api/contents/" in answer.url
        ):
            self.page.keyboard.press("Control+S")

    def validate(self):
        self.press("Validate")
        dialog = self.page.locator(".jp-Dialog")
        text = dialog.inner_text()
        dialog.get_by_role("button", name="Ok").click()
        return text

    def open_feedback(self, name):
        self.press("Fetch Feedback")
        self.panel.get_by_text("(view feedback)").click()
        self.page.locator(".jp-DirListing-item", has_text=f"{name}.html").dblclick()
        return self.page.frame_locator(".jp-HTMLViewer iframe").locator("body")


class Formgrader:
    def __init__(self, page):
        self.page = page
        self.frame = page.frame_locator("iframe")

    def go(self, *links):
        for link in links:
            self.frame.get_by_role("link", name=link, exact=True).first.click()

    def open(self, row):
        self.frame.locator("tr", has_text=row).get_by_role("link").first.click()

    def click(self, row, column):
        button = self.frame.locator("tr", has_text=row).locator(f"td.{column} a")
        button.wait_for()
        self.frame.locator("body").evaluate(STILL)
        button.click()

    def set_due(self, row, time):
        self.click(row, "edit")
        self.frame.locator(".modal-duedate").fill(time.replace(" ", "T"))
        self.frame.get_by_role("button", name="Save").click()
        expect(self.frame.locator(".modal-backdrop")).to_have_count(0)
        expect(self.frame.locator("td.duedate")).to_contain_text(time)

    def press(self, row, column):
        """Press a button in a table, and return the message that comes up."""
        self.click(row, column)
        message = self.frame.locator(".modal.in")
        text = message.inner_text()
        message.get_by_role("button", name="OK").click()
        expect(self.frame.locator(".modal-backdrop")).to_have_count(0)
        return text

    def mark(self, grade_id, points, comment):
        for field, value in ((f"#{grade_id}", str(points)), (f"#{grade_id}-comment", comment)):
            # The page listens to a field only once it has loaded the saved values.
            self.frame.locator("body").evaluate(LOADED)
            with self.page.expect_response(
                lambda answer: answer.request.method == "PUT" and "/formgrader/api/" in answer.url
            ):
                self.frame.locator(field).fill(value)
                self.frame.locator(field).blur()


# A message that is closed while it still slides in leaves the page covered.
STILL = """body => {
    $.support.transition = false;
    body.insertAdjacentHTML("beforeend", "<style>* { transition: none !important }</style>");
}"""
LOADED = """async () => {
    while (!(window.formgrader?.grades?.loaded && window.formgrader?.comments?.loaded))
        await new Promise(resolve => setTimeout(resolve, 50));
}"""
