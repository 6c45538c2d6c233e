"""What a view is given, and the answers that it can give."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from grader.assignment.snapshot import Assignment
from grader.course.config import Course
from grader.errors import GraderError
from grader.web.jobs import job_process
from grader.web.layout import render, segment
from grader.web.server_state import Site

LONGEST_TEXT = 10_000
NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)")


class NotFound(GraderError):
    """An address that names nothing."""


@dataclass(frozen=True)
class Response:
    body: bytes | Path
    kind: str = "text/html; charset=utf-8"
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


def as_json(data: object, status: int = 200) -> Response:
    return Response(json.dumps(data).encode(), "application/json", status)


@dataclass
class Request:
    site: Site
    user: str
    """Who is logged in. Pass it on as the author of every change."""
    path: str
    parts: Mapping[str, str]
    """The parts of the address that the route has in braces."""
    fields: Mapping[str, list[str]]
    """Of the query or the form."""
    token: str = ""

    @cached_property
    def course(self) -> Course:
        return Course.load(self.site.root)

    @cached_property
    def name(self) -> str:
        """The assignment in the address."""
        course = self.course
        try:
            return course.require(self.parts["name"])
        except GraderError as error:
            raise NotFound(str(error)) from None

    @property
    def course_if_sound(self) -> Course | None:
        """For the layout, which must be able to show an error about the configuration."""
        with suppress(GraderError, OSError):
            return self.course
        return None

    @property
    def name_if_known(self) -> str:
        with suppress(GraderError, OSError):
            return self.name if "name" in self.parts else ""
        return ""

    @cached_property
    def assignment(self) -> Assignment:
        return self.site.assignment(self.course, self.name)

    def text(self, key: str) -> str:
        value = self.fields.get(key, [""])[-1].replace("\r\n", "\n").replace("\0", "").strip()
        if len(value) > LONGEST_TEXT:
            raise GraderError(f"the text is too long.\nKeep it to {LONGEST_TEXT:,} characters.")
        return value

    def flag(self, key: str) -> bool:
        return bool(self.text(key))

    def number(self, key: str) -> float | None:
        """With a decimal point or a decimal comma. None if the field is empty."""
        text = self.text(key).replace("−", "-")
        if not text:
            return None
        if not NUMBER.fullmatch(text) or not isfinite(value := float(text.replace(",", "."))):
            raise GraderError(f"{text[:40]!r} is not a number.\nWrite it like 2, 3.5 or -0.5.")
        return value

    def upload(self, key: str) -> Path | None:
        """The file that was chosen in an `<input type=file>`, under its own name."""
        if not (ticket := self.text(key)):
            return None
        is_ticket = re.fullmatch("[0-9a-f]{32}", ticket)
        if is_ticket and (found := list((self.site.place("uploads") / ticket).glob("*"))):
            return found[0]
        raise GraderError("the uploaded file is gone.\nChoose it again.")

    def url(self, *parts: str, **query: object) -> str:
        path = "/".join(map(segment, parts))
        given = {key: value for key, value in query.items() if value}
        return self.site.prefix + path + (f"?{urlencode(given)}" if given else "")

    def html(self, template: str, **values: Any) -> str:
        return render(template, request=self, url=self.url, **values)

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        # A notebook can hold half a surrogate pair, which UTF-8 cannot.
        return Response(self.html(template, **values).encode(errors="replace"), status=status)

    def done(self, notice: str = "", location: str = "") -> Response:
        """The answer to a form: go to `location`, or else reload, and show `notice` there."""
        return as_json({"notice": notice, "location": location})

    def start(self, title: str, task: job_process.Task) -> Response:
        """The answer to a form whose work takes long, or needs an assignment's lock."""
        name = self.name if "name" in self.parts else ""
        started = job_process.start(self.site, title, name, self.user, task)
        return self.done(location=self.url("jobs", started.id))


View = Callable[[Request], Response]
