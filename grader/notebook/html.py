"""Reduce a student's HTML and markdown to text, tables, links and pictures.

The Formgrader gets HTML that may load pictures. Our own pages get `offline` HTML, which makes no
request and may hold MathML.
"""

import base64
import html
import re
from collections.abc import Callable, Mapping
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt

# Both parsers take quadratic time on some input.
MAX_TAGS = 10_000
MAX_HTML = 200_000
MAX_MARKDOWN = 50_000

PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=\n]*+")
_SOURCE = re.compile(r"""(<img\b[^<>]*?\ssrc=)("[^"<]*"|'[^'<]*'|[^\s<>]+)""", re.IGNORECASE)
# Formulas bypass the markdown parser, so that their `<`, `*` and `\\` reach MathJax.
_VERBATIM = re.compile(
    r"(?P<code>```.{1,5000}?```|`[^`\n]{1,500}`|\\\$)"
    r"|\$\$.{1,5000}?\$\$|\$(?:[^$\\\n]|\\.|\n(?!\n)){1,2000}\$"
    r"|\\\\\(.{1,2000}?\\\\\)|\\\\\[.{1,2000}?\\\\\]"
    r"|\\begin\{(?P<name>[a-z]+\*?)\}.{1,5000}?\\end\{(?P=name)\}"
    rf"|{PICTURE.pattern}",
    re.DOTALL,
)
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])

# HTML reopens these in every later paragraph when they are left open, which turns 30 kB into
# millions of elements. They pass the parser under the prefix "x-", as ordinary elements.
_REOPENED = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_REOPENED_TAG = re.compile(rf"(</?)({_REOPENED})(?=[\s/>])", re.IGNORECASE)
_TAGS = nh3.ALLOWED_TAGS - {"area", "map"} | {"tfoot"} | {f"x-{n}" for n in _REOPENED.split("|")}
_ATTRIBUTES = {
    "x-a": {"href"},
    "img": {"alt", "height", "src", "width"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "ms", "mtext", "mspace", "mfrac", "msqrt", "mroot"),
    *("mstyle", "mpadded", "mphantom", "menclose", "msub", "msup", "msubsup", "munder", "mover"),
    *("munderover", "mtable", "mtr", "mtd"),
}
_MATH_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "largeop"),
    *("movablelimits", "linethickness", "columnalign", "width"),
}
# Our pages' own verdicts are made of these, so a notebook could pass for them.
_PAGE_TAGS = {"aside", "details", "footer", "header", "nav", "summary"}


def _addresses(**patterns: str) -> Callable[[str, str, str], str | None]:
    """A filter that drops each of the named attributes unless its value fits the pattern."""
    allowed = {name: re.compile(pattern) for name, pattern in patterns.items()}
    return lambda _, name, value: (
        value if name not in allowed or allowed[name].fullmatch(value) else None
    )


_ONLINE = nh3.Cleaner(
    tags=_TAGS,
    attributes=_ATTRIBUTES | {"*": {"align", "style", "title"}, "x-font": {"color"}},
    clean_content_tags={"script", "style"},
    # A relative link could open a page that the student handed in, and nbconvert makes a script of
    # "files/javascript:..." by removing its prefix. A picture may be a file beside the notebook.
    attribute_filter=_addresses(
        href=r"(?i)(?:https?://|mailto:|#).*",
        src=r"https?://.*|(?!.*(?:\.\.|%2[eEfF]|//))(?:\./)?\w[\w ./%()-]*",
    ),
    # The Formgrader's style sheet runs the cells of any other table together.
    set_tag_attribute_values={"table": {"class": "table table-bordered table-condensed"}},
    filter_style_properties={"background-color", "color", "font-weight", "text-align"},
)
_OFFLINE = nh3.Cleaner(
    tags=_TAGS - _PAGE_TAGS | _MATH_TAGS,
    attributes=_ATTRIBUTES | dict.fromkeys(_MATH_TAGS, _MATH_ATTRIBUTES),
    clean_content_tags={"script", "style"},
    attribute_filter=_addresses(href=r"https?://.*", src=r"PICTURE[0-9]+PICTURE"),
)


class _Aside:
    """Text that is kept from a parser, with a plain word in its place."""

    def __init__(self, word: str) -> None:
        self.word = word
        self.texts: dict[str, str] = {}

    def take(self, text: str) -> str:
        key = f"{self.word}{len(self.texts)}{self.word}"
        self.texts[key] = text
        return key

    def put_back(self, parsed: str) -> str:
        """Once each: a thousand mentions of a picture must not make a thousand pictures."""
        return re.sub(f"{self.word}[0-9]+{self.word}", lambda m: self.texts.pop(m[0], ""), parsed)


def safe_html(markup: str, *, offline: bool = False) -> str:
    """Well-formed HTML without scripts, forms, frames, ids, positioning or own classes."""
    pictures = _Aside("PICTURE")
    markup = PICTURE.sub(lambda match: pictures.take(match[0]), markup)
    if not fits(markup):
        return "<p>[Not shown: too much HTML.]</p>"
    markup = _REOPENED_TAG.sub(r"\1x-\2", markup).encode(errors="replace").decode()
    clean = (_OFFLINE if offline else _ONLINE).clean(markup)
    return pictures.put_back(clean.replace("<x-", "<").replace("</x-", "</"))


def output_html(markup: str, *, offline: bool = False) -> str:
    """An output's safe HTML. Empty if it is too long, or all script as widgets are."""
    clean = safe_html(markup, offline=offline) if fits(markup) else ""
    return clean if " src=" in clean or re.sub(r"<[^<>]*>", "", clean).strip() else ""


def with_pictures(markup: str, pictures: Mapping[str, str]) -> str:
    """Put each picture's address in the place of its name, at the first mention only."""
    unused = {unquote(name): address for name, address in pictures.items()}

    def resolve(match: re.Match[str]) -> str:
        address = unused.pop(unquote(html.unescape(match[2].strip("\"'"))).removeprefix("./"), "")
        return f'{match[1]}"{address}"' if address else match[0]

    return _SOURCE.sub(resolve, markup)


def picture_address(mime: str, data: bytes | str) -> str:
    """The data address of a picture, given as bytes or as base64."""
    encoded = base64.b64encode(data).decode() if isinstance(data, bytes) else "".join(data.split())
    return f"data:{mime};base64,{encoded}"


def markdown_html(source: str, pictures: Mapping[str, str]) -> str:
    """Safe HTML, with formulas left as TeX. `pictures` has the addresses, by name."""
    if length(source) > MAX_MARKDOWN:
        return f"<pre>{html.escape(source)}</pre>"
    verbatim = _Aside("VERBATIM")

    def set_aside(match: re.Match[str]) -> str:
        text = match[0]
        if match["code"]:
            return text
        # Jupyter's \\( and \\) are MathJax's \( and \).
        return verbatim.take(html.escape(text[1:-3] + text[-2:] if text[:2] == r"\\" else text))

    rendered = verbatim.put_back(_MARKDOWN.render(_VERBATIM.sub(set_aside, source)))
    rendered = with_pictures(rendered, pictures)
    return safe_html(rendered) if fits(rendered) else f"<pre>{html.escape(source)}</pre>"


def fits(markup: str) -> bool:
    return markup.count("<") <= MAX_TAGS and length(markup) <= MAX_HTML


def length(markup: str) -> int:
    """The length without embedded pictures, which no parser sees."""
    return len(PICTURE.sub("-", markup))
