"""JupyterLab in Chromium, used as docs/students.md describes."""

import os
import re
from contextlib import contextmanager, suppress
from pathlib import Path

from courses import chromium
from playwright.sync_api import TimeoutError, expect, sync_playwright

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
    page.wait_for_url(lambda address: "/hub/login" not in address, wait_until="commit")
    # The proxy cuts the progress stream after 20 seconds, and that page then waits for good.
    for _ in range(PATIENCE // 15_000):
        with suppress(TimeoutError):
            page.wait_for_url(
                lambda to: "/hub/spawn" not in to, wait_until="commit", timeout=15_000
            )
            break
        page.reload(wait_until="commit")
    return page


class Student:
    def __init__(self, page):
        self.page = page
        self.panel, self.dialog = page.locator("#grader-panel"), page.locator(".jp-Dialog")

    def press(self, button):
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)
        self.panel.get_by_role("button", name=button, exact=True).first.click()

    def fetch(self):
        self.press("Fetch")
        expect(self.page.get_by_text(re.compile(r"\| Idle"))).to_be_visible()

    def answer(self, title, button):
        """Press a button of the dialog with this title, and return what the dialog said."""
        dialog = self.dialog.filter(has=self.page.locator(".jp-Dialog-header", has_text=title))
        said = dialog.inner_text()
        self.picture(title)
        dialog.get_by_role("button", name=button, exact=True).click()
        expect(dialog).to_have_count(0)
        return said

    def submit(self, button="Submit"):
        """Returns what was said before and after."""
        self.press("Submit")
        return self.answer("?", button), self.answer("Submitted", "Close")

    def picture(self, name):
        """For a person to look at, if SCREENSHOTS names a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            number = len(list(Path(folder).glob("*.png")))
            self.page.screenshot(
                path=Path(folder, f"{number:02}-{re.sub(r'[^a-zA-Z]', '', name)}.png")
            )

    def cell(self, text):
        return self.page.locator(".jp-Notebook:visible .jp-Cell", has_text=text).first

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

    def open_feedback(self):
        self.press("Refresh")
        self.press("Read feedback")
        return self.page.frame_locator(".jp-HTMLViewer iframe").locator("body")
