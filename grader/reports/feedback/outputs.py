"""The outputs that a student saved in their notebook, as HTML."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from markupsafe import Markup

from grader.notebook.html import PICTURE, output_html, picture_address
from grader.reports.markup import markdown, shortened

LONGEST_OUTPUT = 4_000
MOST_OUTPUTS = 50
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
OVERWRITTEN = re.compile(r"^.*\r(?=.)", re.MULTILINE)


def shown(outputs: Iterable[Mapping[str, Any]]) -> list[Markup]:
    parts = [part for output in outputs if (part := _output(output))]
    if len(parts) > MOST_OUTPUTS:
        parts[MOST_OUTPUTS:] = [_text(f"[{len(parts) - MOST_OUTPUTS:,} more outputs left out]")]
    return parts


def _output(output: Mapping[str, Any]) -> Markup:
    match output:
        case {"output_type": "stream", "text": str(text)}:
            return _text(text)
        case {"output_type": "error", "ename": str(kind), "evalue": str(message)}:
            return _text(f"{kind}: {message}".removesuffix(": "), "error")
        case {"data": dict(data)}:
            return _richest({kind: one for kind, one in data.items() if isinstance(one, str)})
    return Markup()


def _richest(data: Mapping[str, str]) -> Markup:
    addresses = [
        picture_address(kind, one)
        for kind, one in data.items()
        if "svg" not in kind and "image" in kind
    ]
    if drawing := data.get("image/svg+xml"):
        # As an image, SVG runs no script and loads nothing.
        addresses.append(picture_address("image/svg+xml", drawing.encode(errors="replace")))
    if address := next(filter(PICTURE.fullmatch, addresses), None):
        return Markup('<img src="{}" alt="A figure from your notebook">').format(address)
    if text := data.get("text/markdown") or data.get("text/latex"):
        return markdown(text)
    if html := output_html(data.get("text/html", ""), offline=True):
        return Markup(html)
    return _text(data.get("text/plain", ""))


def _text(text: str, kind: str = "printed") -> Markup:
    text = OVERWRITTEN.sub("", COLOUR.sub("", shortened(text, LONGEST_OUTPUT))).rstrip()
    return Markup('<pre class="{}">{}</pre>').format(kind, text) if text else Markup()
