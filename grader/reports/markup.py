"""Markdown, formulas and code as HTML that needs no script and makes no request.

The caches make the instructor's cells, which are on every student's page, cost only once.
"""

import mimetypes
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pygments
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from grader.notebook.html import PICTURE, fits, picture_address, safe_html, with_pictures

LONGEST_TEXT = 40_000
LONGEST_FORMULA = 2_000
MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")
SYNONYMS = {
    r"(\\(?:begin|end))\{(?:aligned|eqnarray\*?)\}": r"\1{align*}",
    r"(\\(?:begin|end))\{(?:gathered|gather\*?)\}": r"\1{matrix}",
    r"\\arg\s*(?:\\[,!;]\s*)?\\(max|min)(?![A-Za-z])": r"\\arg\1",
    r"\\arg(?![A-Za-z])": r"\\operatorname{arg}",
    r"\\operatorname\*": r"\\operatorname",
    r"(\\operatorname\{\w+)\\,(\w+\})": r"\1\2",
}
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
        for number, line in enumerate(coloured_lines(shortened(code.rstrip())), start=1)
    )
    return Markup(f'<pre class="code">{"".join(lines)}</pre>')


@lru_cache(maxsize=256)
def coloured_lines(code: str) -> list[str]:
    return pygments.highlight(code, LEXER, FORMATTER).split("\n")[:-1]


def markdown(text: str, images: Mapping[str, str] | None = None) -> Markup:
    """`images` gives the data address for each image that the text may name."""
    named = dict(images or {})

    def set_aside(pasted: re.Match[str]) -> str:
        name = f"attachment:pasted-{len(named)}"
        named[name] = pasted[0]
        return name

    html, is_clean = _rendered(shortened(PICTURE.sub(set_aside, text)))
    return Markup(html if is_clean else safe_html(with_pictures(html, named), offline=True))


@lru_cache(maxsize=256)
def _rendered(text: str) -> tuple[str, bool]:
    """The HTML, and whether it is clean already. Pictures have to be put in before cleaning."""
    html = MARKDOWN.render(text)
    if not fits(html):
        return f"<pre>{escape(text)}</pre>", True
    return (html, False) if "<img" in html.lower() else (safe_html(html, offline=True), True)


@lru_cache(maxsize=1024)
def inline(text: str) -> Markup:
    """One line of the instructor's: formulas and `code` render, and all else stays as typed."""
    return Markup(safe_html(SENTENCE.renderInline(text), offline=True))


def image_address(name: str, data: bytes) -> str:
    return picture_address(str(mimetypes.guess_type(name)[0]), data)


def _formula(latex: str, options: Mapping[str, Any] | None = None) -> str:
    display = "block" if options is None or options["display_mode"] else "inline"
    # A macro can expand without end.
    if len(latex) <= LONGEST_FORMULA and not MACRO.search(latex):
        with suppress(Exception):  # The converter's errors have no common base.
            return str(convert(_known_words(latex), display=display))
    return f"<code>{escape(latex)}</code>"


def _known_words(latex: str) -> str:
    """What MathJax renders and the converter does not, in words that it does."""
    for pattern, known in SYNONYMS.items():
        latex = re.sub(pattern, known, latex)
    return latex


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
