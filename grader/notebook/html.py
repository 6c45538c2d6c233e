"""Reduce a student's HTML and markdown to text, tables, links and pictures."""

import html
import re
from collections.abc import Mapping

import nh3
from markdown_it import MarkdownIt

# Both parsers take quadratic time on some input.
MAX_TAGS = 10_000
MAX_HTML = 200_000
MAX_MARKDOWN = 50_000

_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=\n]*+")
# Formulas bypass the markdown parser, so that their `<`, `*` and `\\` reach MathJax.
_VERBATIM = re.compile(
    r"(?P<code>```.{1,5000}?```|`[^`\n]{1,500}`|\\\$)"
    r"|\$\$.{1,5000}?\$\$|\$(?:[^$\\\n]|\\.|\n(?!\n)){1,2000}\$"
    r"|\\\\\(.{1,2000}?\\\\\)|\\\\\[.{1,2000}?\\\\\]"
    r"|\\begin\{(?P<name>[a-z]+\*?)\}.{1,5000}?\\end\{(?P=name)\}"
    rf"|{_PICTURE.pattern}",
    re.DOTALL,
)
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])

# A relative link could open a page that the student handed in, and nbconvert makes a script of
# "files/javascript:..." by removing its prefix. A picture may be a file beside the notebook.
_ADDRESSES = {
    "href": re.compile(r"(?:https?://|mailto:|#).*", re.IGNORECASE),
    "src": re.compile(r"https?://.*|(?!.*(?:\.\.|%2[eEfF]|//))(?:\./)?\w[\w ./%()-]*"),
}
# HTML reopens these in every later paragraph when they are left open, which turns 30 kB into
# millions of elements. They pass the parser under the prefix "x-", as ordinary elements.
_REOPENED = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_REOPENED_TAG = re.compile(rf"(</?)({_REOPENED})(?=[\s/>])", re.IGNORECASE)
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"area", "map"} | {"tfoot"} | {f"x-{n}" for n in _REOPENED.split("|")},
    clean_content_tags={"script", "style"},
    attributes={
        "*": {"align", "style", "title"},
        "x-a": {"href"},
        "x-font": {"color"},
        "img": {"alt", "height", "src", "width"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
    },
    attribute_filter=lambda _, name, value: (
        value if name not in _ADDRESSES or _ADDRESSES[name].fullmatch(value) else None
    ),
    # The Formgrader's style sheet runs the cells of any other table together.
    set_tag_attribute_values={"table": {"class": "table table-bordered table-condensed"}},
    filter_style_properties={"background-color", "color", "font-weight", "text-align"},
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


def safe_html(markup: str) -> str:
    """Well-formed HTML without scripts, forms, frames, ids, positioning or own classes."""
    pictures = _Aside("PICTURE")
    markup = _PICTURE.sub(lambda match: pictures.take(match[0]), markup)
    if not fits(markup):
        return "<p>[Not shown: too much HTML.]</p>"
    clean = _CLEANER.clean(_REOPENED_TAG.sub(r"\1x-\2", markup))
    return pictures.put_back(clean.replace("<x-", "<").replace("</x-", "</"))


def markdown_html(source: str, pictures: Mapping[str, str]) -> str:
    """Safe HTML, with formulas left as TeX. `pictures` has the address of each attachment."""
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
    addresses = {_MARKDOWN.normalizeLink(name): address for name, address in pictures.items()}
    rendered = re.sub(
        r"""(?<=src=["'])attachment:([^"']*)""",
        lambda match: addresses.pop(_MARKDOWN.normalizeLink(html.unescape(match[1])), ""),
        rendered,
    )
    return safe_html(rendered) if fits(rendered) else f"<pre>{html.escape(source)}</pre>"


def fits(markup: str) -> bool:
    return markup.count("<") <= MAX_TAGS and length(markup) <= MAX_HTML


def length(markup: str) -> int:
    """The length without embedded pictures, which no parser sees."""
    return len(_PICTURE.sub("-", markup))
