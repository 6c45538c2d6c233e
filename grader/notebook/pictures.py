"""Which attachments and picture files a cell shows."""

import html
from typing import Any
from urllib.parse import unquote

from grader.notebook.document import Cell

ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".bmp", ".avif", ".heic", ".pdf")


def is_picture(path: str) -> bool:
    return path.lower().endswith(ENDINGS)


def is_named_in(name: str, cell: Cell) -> bool:
    """Whether the cell's text has the name, as it is or escaped for a link."""
    return name in cell.source or name in unquote(html.unescape(cell.source))


def shown_attachments(cell: Cell) -> dict[str, Any]:
    """Jupyter keeps an attachment in the file after the link to it has been deleted."""
    attached = cell.attachments.items()
    return {name: data for name, data in attached if is_named_in(f"attachment:{name}", cell)}
