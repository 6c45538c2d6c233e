"""Make a notebook safe for the stock Formgrader, which shows whatever a notebook holds."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from grader.notebook.document import Cell, Notebook
from grader.notebook.html import fits, length, markdown_html, output_html, picture_address

MAX_MARKUP = 2_000_000
"""The characters of HTML that are rendered for one notebook. Markdown counts tenfold."""

_BITMAPS = ("image/png", "image/jpeg", "image/gif", "image/webp")
_SVG = "image/svg+xml"
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*", re.ASCII)
_GRADE_ID = re.compile(r"[\w-]+")
# Without these, markdown has no way to spell a tag, a link or a picture.
_ACTIVE = re.compile(r"<|\]\(|\]:|&#?\w+;")
_MAX_UNPARSED = 5_000
# As entities, these cannot end an HTML block or start a formula in nbconvert's markdown.
_INERT = str.maketrans({char: f"&#{ord(char)};" for char in "\n\r$\\["})


def make_safe(notebook: Notebook, trusted: Collection[str]) -> Notebook:
    """`trusted` holds the instructor's markdown sources, which stay as they are."""
    page = _Page(trusted)
    # Written answers come first, so that large outputs cannot use up their share.
    cells = [page.text(cell) for cell in notebook.cells]
    cells = [replace(cell, outputs=tuple(page.outputs(cell))) for cell in cells]
    kept = notebook.metadata.keys() & {"kernelspec", "language_info"}
    return Notebook(tuple(cells), {key: notebook.metadata[key] for key in sorted(kept)})


class _Page:
    def __init__(self, trusted: Collection[str]) -> None:
        self.trusted = trusted
        self.remaining = MAX_MARKUP

    def text(self, cell: Cell) -> Cell:
        source = cell.source
        attachments = _attachments(cell)
        if cell.cell_type == "raw" and "<" in source and source not in self.trusted:
            source = html.escape(source)
        elif cell.cell_type == "markdown" and not self._is_instructors(source, attachments):
            source, attachments = self._markdown(source, attachments), {}
        metadata = {"nbgrader": cell.nbgrader} if _GRADE_ID.fullmatch(cell.grade_id) else {}
        return replace(cell, source=source, metadata=metadata, attachments=attachments)

    def outputs(self, cell: Cell) -> Iterator[dict[str, Any]]:
        for output in cell.outputs:
            kind = output.get("output_type")
            if kind in ("stream", "error"):
                yield output
            elif kind in ("display_data", "execute_result"):
                data = self._forms(output.get("data", {}))
                safe = {"output_type": kind, "data": data, "metadata": _sizes(output)}
                yield safe | ({"execution_count": None} if kind == "execute_result" else {})

    def _is_instructors(self, source: str, attachments: dict[str, Any]) -> bool:
        # nbconvert gives up on the whole page if one attachment is missing.
        return source in self.trusted and all(
            any(mention.startswith(name) for name in attachments)
            for mention in source.split("](attachment:")[1:]
        )

    def _affords(self, cost: int) -> bool:
        if cost > self.remaining:
            return False
        self.remaining -= cost
        return True

    def _markdown(self, source: str, attachments: dict[str, dict[str, str]]) -> str:
        """Markdown parsers disagree on what is code, so the result is one line of clean HTML."""
        if len(source) <= _MAX_UNPARSED and not _ACTIVE.search(source):
            return source
        pictures = {
            f"attachment:{name}": picture_address(*min(forms.items()))
            for name, forms in attachments.items()
        }
        if self._affords(10 * length(source)):
            markup = markdown_html(source, pictures)
        else:
            markup = f"<pre>{html.escape(source)}</pre>"
        return f"<div>{markup.strip().translate(_INERT)}</div>"

    def _forms(self, data: dict[str, Any]) -> dict[str, str]:
        texts = {mime: form for mime, form in data.items() if isinstance(form, str)}
        safe = {mime: texts[mime] for mime in _BITMAPS if _BASE64.fullmatch(texts.get(mime, "?"))}
        if "text/latex" in texts:
            safe["text/latex"] = texts["text/latex"].replace("<", r"\lt ")
        if "text/markdown" in texts:
            safe["text/markdown"] = self._markdown(texts["text/markdown"], {})
        if _SVG in texts:
            # A browser runs no script of an SVG that it shows as an image.
            address = picture_address(_SVG, texts[_SVG].encode(errors="replace"))
            safe["text/html"] = f'<img src="{address}">'
        markup = texts.get("text/html", "")
        if (
            markup
            and fits(markup)
            and self._affords(length(markup))
            and (shown := output_html(markup))
        ):
            safe["text/html"] = shown
        if "text/plain" in texts or not safe:
            safe["text/plain"] = texts.get("text/plain", "[This output cannot be shown.]")
        return safe


def _attachments(cell: Cell) -> dict[str, dict[str, str]]:
    return {
        name: {mime: forms[mime]}
        for name, forms in cell.attachments.items()
        for mime in (_SVG, *_BITMAPS)
        if _BASE64.fullmatch(forms.get(mime, "?"))
    }


def _sizes(output: dict[str, Any]) -> dict[str, dict[str, int]]:
    """All that is kept of an output's metadata: how large to show its picture."""
    metadata = output.get("metadata", {})
    return {
        mime: {key: size[key] for key in ("width", "height") if type(size.get(key)) is int}
        for mime in _BITMAPS
        if isinstance(size := metadata.get(mime), dict)
    }
