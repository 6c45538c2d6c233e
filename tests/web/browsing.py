"""The marking screen in Chromium, used by its keys."""

import re

from playwright.sync_api import expect

ANY = re.compile(".")


class Marker:
    def __init__(self, page):
        self.page, self.answer, self.alarm = page, page.locator("#answer"), page.locator("#alarm")
        expect(self.answer).to_have_attribute("data-id", ANY)

    @property
    def id(self):
        return self.answer.get_attribute("data-id")

    def press(self, *keys):
        expect(self.answer).not_to_have_attribute("aria-busy", "true")
        for key in keys:
            self.page.keyboard.press(key)

    def write(self, key, text, end="Enter"):
        self.press(key)
        self.page.keyboard.type(text)
        self.page.keyboard.press(end)

    def saved(self, score=None):
        expect(self.page.locator("#saved")).to_have_text("Saved")
        if score is not None:
            expect(self.page.locator("#score")).to_have_value(str(score))

    def go_on(self, key="Enter"):
        before = self.id
        self.press(key)
        expect(self.answer).not_to_have_attribute("data-id", before)
