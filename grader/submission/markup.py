"""Reduce a student's HTML and markdown to text, tables, links and pictures."""

import html
import re
from collections.abc import Mapping
from functools import cache

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

MAX_TAGS = 20_000
MAX_MARKDOWN = 50_000

_PICTURE = r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]*"
# A relative link could open a page that the student handed in, and nbconvert makes a script of
# "files/javascript:..." by removing its prefix. A picture may be a file beside the notebook.
_ADDRESSES = {
    "href": re.compile(r"(?:https?://|mailto:|#).*", re.IGNORECASE),
    "src": re.compile(rf"{_PICTURE}|https?://.*|(?!.*(?:\.\.|%2e|//))(?:\./)?\w[\w ./%()-]*", re.I),
}
_FORMULA = re.compile(
    r"\$\$.+?\$\$|\$(?:[^$\\]|\\.)+\$|\\\\\(.+?\\\\\)|\\\\\[.+?\\\\\]"
    r"|\\begin\{([a-z]+\*?)\}.+?\\end\{\1\}",
    re.DOTALL,
)
_MAX_FORMULA = 2_000
_CLEANER = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS - {"area", "map"}) | {"font", "tfoot"},
    clean_content_tags={"script", "style"},
    attributes={
        "*": {"align", "style", "title"},
        "a": {"href"},
        "font": {"color"},
        "img": {"alt", "height", "src", "width"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
    },
    attribute_filter=lambda _, name, value: (
        value if name not in _ADDRESSES or _ADDRESSES[name].fullmatch(value) else None
    ),
    url_schemes={"http", "https", "mailto", "data"},
    filter_style_properties={"background-color", "color", "font-weight", "text-align"},
)


def safe_html(markup: str) -> str:
    """Well-formed HTML without scripts, forms, frames, ids, classes or positioning."""
    # The HTML parser's time grows with the square of the nesting.
    if markup.count("<") > MAX_TAGS:
        return f"<p>[Not shown: HTML with more than {MAX_TAGS:,} tags.]</p>"
    return _CLEANER.clean(markup)


def markdown_html(source: str, pictures: Mapping[str, str]) -> str:
    """Safe HTML, with formulas left as TeX. `pictures` has the address of each attachment."""
    addresses = {f"attachment:{name}": address for name, address in pictures.items()}

    def set_aside(match: re.Match[str]) -> str:
        name = f"attachment:pasted-{len(addresses)}"
        addresses[name] = match[0]
        return name

    source = re.sub(_PICTURE, set_aside, source)
    if len(source) > MAX_MARKDOWN:
        return f"<pre>{html.escape(source)}</pre>"
    parser = _parser()
    addresses |= {parser.normalizeLink(name): address for name, address in addresses.items()}
    # Each picture is shown once: a thousand mentions must not make a thousand copies.
    rendered = re.sub(
        r'(?<=src=["\'])attachment:[^"\']*',
        lambda match: addresses.pop(html.unescape(match[0]), ""),
        parser.render(source),
    )
    return safe_html(rendered)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.inline.ruler.before("escape", "formula", _formula)
    return parser


def _formula(state: StateInline, silent: bool) -> bool:
    """Keep a formula as text, so that its `<`, `*` and `\\` reach MathJax."""
    match = _FORMULA.match(state.src, state.pos, min(state.posMax, state.pos + _MAX_FORMULA))
    if not match:
        return False
    if not silent:
        formula = match[0]
        if formula.startswith("\\\\"):
            formula = formula[1:-3] + formula[-2:]
        state.push("text", "", 0).content = formula
    state.pos = match.end()
    return True
