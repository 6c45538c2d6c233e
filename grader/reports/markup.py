"""Markdown, formulas and code as HTML that needs no script and makes no request.

The caches make the instructor's cells, which are on every student's page, cost only once.
"""

import base64
import mimetypes
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import nh3
import pygments
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

LONGEST_TEXT = 40_000
LONGEST_FORMULA = 2_000
MOST_TAGS = 20_000
MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "ms", "mtext", "mspace", "mfrac", "msqrt", "mroot"),
    *("mstyle", "mpadded", "mphantom", "menclose", "msub", "msup", "msubsup", "munder", "mover"),
    *("munderover", "mtable", "mtr", "mtd"),
}
MATH_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "largeop"),
    *("movablelimits", "linethickness", "columnalign", "width"),
}
# The page's own verdicts are made of these, so a notebook could pass for them.
PAGE_TAGS = {"aside", "details", "footer", "header", "nav", "summary"}
ATTRIBUTES = dict.fromkeys(MATH_TAGS, MATH_ATTRIBUTES) | {
    "a": {"href"},
    "img": {"src", "alt", "width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")
IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=\n]*")
LEXER = PythonLexer(stripnl=False)
FORMATTER: "HtmlFormatter[str]" = HtmlFormatter(nowrap=True)


def shortened(text: str, longest: int = LONGEST_TEXT) -> str:
    """At most about `longest` characters, without the half pairs that UTF-8 cannot hold."""
    if len(text) > longest:
        half = longest // 2
        text = f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
    return text.encode(errors="replace").decode()


def highlighted(code: str, marked: Collection[int] = ()) -> Markup:
    """Numbered lines of Python, of which the `marked` ones stand out."""
    lines = (
        f"<mark>{line}</mark>" if number in marked else f"<span>{line}</span>"
        for number, line in enumerate(_coloured_lines(shortened(code.rstrip())), start=1)
    )
    return Markup(f'<pre class="code">{"".join(lines)}</pre>')


@lru_cache(maxsize=256)
def _coloured_lines(code: str) -> list[str]:
    return pygments.highlight(code, LEXER, FORMATTER).split("\n")[:-1]


def markdown(text: str, images: Mapping[str, str] | None = None) -> Markup:
    """`images` gives the data address for each image that the text may name."""
    named = dict(images or {})

    def set_aside(pasted: re.Match[str]) -> str:
        name = f"attachment:pasted-{len(named)}"
        named[name] = pasted[0]
        return name

    html, is_clean = _rendered(shortened(IMAGE.sub(set_aside, text)))
    return Markup(html) if is_clean else cleaned(html, named)


@lru_cache(maxsize=256)
def _rendered(text: str) -> tuple[str, bool]:
    html = MARKDOWN.render(text)
    return (html, False) if "<img" in html.lower() else (cleaned(html), True)


@lru_cache(maxsize=1024)
def inline(text: str) -> Markup:
    """One line of the instructor's: formulas and `code` render, and all else stays as typed."""
    return cleaned(SENTENCE.renderInline(text))


def cleaned(html: str, images: Mapping[str, str] | None = None) -> Markup:
    # Each image goes in once, or a thousand mentions would make a thousand copies.
    unused = dict(images or {})

    def allowed(_tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            address = unused.pop(unquote(value).removeprefix("./"), value)
            return address if IMAGE.fullmatch(address) else None
        is_dead_link = attribute == "href" and not value.startswith(("https://", "http://"))
        return None if is_dead_link else value

    # The time to parse HTML grows with the square of its nesting.
    if html.count("<") > MOST_TAGS:
        return Markup(f"<p>[HTML with more than {MOST_TAGS:,} tags is left out]</p>")
    safe = nh3.clean(
        html.encode(errors="replace").decode(),
        tags=(nh3.ALLOWED_TAGS | MATH_TAGS) - PAGE_TAGS,
        attributes=ATTRIBUTES,
        attribute_filter=allowed,
        url_schemes={"https", "http", "data", "attachment"},
    )
    return Markup(safe)


def image_address(name: str, data: bytes) -> str:
    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(data).decode()}"


def _formula(latex: str, options: Mapping[str, Any] | None = None) -> str:
    display = "block" if options is None or options["display_mode"] else "inline"
    # A macro can expand without end.
    if len(latex) <= LONGEST_FORMULA and not MACRO.search(latex):
        with suppress(Exception):  # The converter's errors have no common base.
            return str(convert(latex, display=display))
    return f"<code>{escape(latex)}</code>"


MARKDOWN = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, renderer=_formula, double_inline=True, allow_labels=False)
    .use(amsmath_plugin, renderer=_formula)
)
SENTENCE = (
    MarkdownIt("zero")
    .enable("backticks")
    .use(dollarmath_plugin, renderer=_formula, allow_space=False, allow_digits=False)
)
