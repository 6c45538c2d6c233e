"""A large class's overview comes from memory, and is then checked."""

from pathlib import Path

import pytest
from courses import chromium, hand_in
from lms.downloads import grader
from playwright.sync_api import expect, sync_playwright
from serving import serving

from grader.web.views.overview import LARGE_CLASS


@pytest.mark.slow
def test_a_logged_change_shows_at_once_and_any_other_after_the_check(root):
    Path("roster.csv").write_text("id\n" + "\n".join(f"s{n}" for n in range(LARGE_CLASS)))
    grader("collect", "hw", "--roster", "roster.csv")
    with serving(root) as staff, sync_playwright() as playwright:
        grader("mark", "hw", "s1", "--total", 7)
        assert "7 / 8" in staff.page()
        hand_in(root, "s2", {})
        assert "to grade" not in (kept := staff.page()) and "from the last visit" in kept
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.goto(staff.login)
        expect(page.locator("main")).to_contain_text("1 submission to grade", timeout=60_000)
        expect(page.locator("#checking")).to_have_count(0)
        assert "1 submission to grade" in staff.page()
