"""The templates. Every page extends `base.html`, and can use the macros in `parts.html`."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from grader.course.clock import show_time
from grader.record.holds import describe
from grader.reports import markup
from grader.reports.pages import new_environment

STATIC = Path(__file__).with_name("static")
# Other messages may start with the name of a file or a student, which must stay as it is.
OPENINGS = {"the", "this", "there", "a", "an", "no", "nobody", "nothing", "on", "several", "only"}


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def segment(text: str) -> str:
    """As one part of an address."""
    return quote(text, safe="", errors="surrogateescape")


def sentence(text: object) -> Markup:
    """A message of ours, with a capital letter, its lines apart and its `code` set off."""
    html = str(escape(markup.shortened(str(text))))
    first = html.partition(" ")[0]
    html = html.capitalize()[:1] + html[1:] if first in OPENINGS else html
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html).replace("\n", "<br>"))


@cache
def static_version() -> str:
    """Part of each file's address, so that browsers may keep the files for good."""
    data = b"".join(path.read_bytes() for path in sorted(STATIC.iterdir()))
    return hashlib.sha256(data).hexdigest()[:10]


@cache
def _environment() -> jinja2.Environment:
    environment = new_environment("grader.web")
    environment.filters |= {"sentence": sentence, "segment": segment}
    environment.globals |= {"show_time": show_time, "version": static_version()}
    environment.globals |= {"describe": describe}
    return environment
