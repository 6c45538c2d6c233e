"""The templates, and what keeps a page to itself."""

import base64
import hashlib
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from grader.reports.markup import highlighted, inline, markdown, shortened

POLICY = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'"


def render(template: str, **values: Any) -> bytes:
    # A notebook can hold half a surrogate pair, which UTF-8 cannot.
    return _environment().get_template(template).render(values).encode(errors="replace")


def new_environment(package: str) -> jinja2.Environment:
    """For the templates of `package`, with the filters that all our pages share."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"points": points, "percent": "{:.0%}".format, "code": highlighted}
    environment.filters |= {"duration": duration, "markdown": markdown, "inline": inline}
    environment.filters |= {"shortened": shortened}
    environment.globals |= {"counted": counted}
    return environment


@cache
def _environment() -> jinja2.Environment:
    environment = new_environment("grader.reports")
    environment.globals |= {"asset": _asset, "policy": _policy}
    return environment


def points(number: float) -> str:
    return f"{round(number, 2):g}"


def counted(count: float, noun: str) -> str:
    return f"{points(count)} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    """The two largest units, as in "2 days 3 hours"."""
    parts, rest = list[str](), max(1, round(seconds))
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, rest = divmod(rest, length)
        if count or parts:
            parts.append(counted(count, unit) if count else "")
    return " ".join(parts[:2]).strip()


@cache
def _asset(*names: str) -> Markup:
    environment = _environment()
    assert environment.loader
    return Markup("".join(environment.loader.get_source(environment, name)[0] for name in names))


@cache
def _policy(style: str, script: str) -> str:
    """Only our own style sheet and script may run, whatever else gets into the page."""
    return f"{POLICY}; style-src {_digest(style)}; script-src {_digest(script)}"


def _digest(text: str) -> str:
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return f"'sha256-{digest}'" if text else "'none'"
