"""Turn the bytes of a notebook file into a `Notebook`, whatever an editor has made of them."""

import json
import math
import re
from typing import Any

from grader.notebook.document import Cell, CellType, Notebook

MAX_BYTES = 100_000_000
MAX_CELLS = 5_000
MAX_CODE = 5_000_000
MAX_TEXT = 30_000_000
MAX_BRACKETS = 5_000_000
MAX_OUTPUTS = 10_000
MAX_METADATA_DEPTH = 20
MAX_METADATA_ITEMS = 1_000

TOO_LARGE = f"It is larger than {MAX_BYTES // 10**6} MB. Clear its outputs and save it again."
_SAVE = "Hand in the .ipynb file that Jupyter saves."
_OTHER_FORMATS = {
    rb"%PDF": "a PDF",
    rb"PK\x03\x04": "a zip archive or an Office document",
    rb"\x1f\x8b|Rar!|7z\xbc\xaf": "a compressed archive",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "an image",
    rb"\{\\rtf": "a rich text document",
    rb"(?i)<!doctype html|<html": "a web page",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"#|import |from |def ": "a script or plain text",
}
_CELL_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_VERSION_3_TYPES = {
    "text": "text/plain",
    "html": "text/html",
    "latex": "text/latex",
    "svg": "image/svg+xml",
    "png": "image/png",
    "jpeg": "image/jpeg",
}


class Unreadable(Exception):
    """The file is no notebook. The message tells its author why."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def is_notebook(name: str, data: bytes = b"") -> bool:
    """Browsers and mail programs add .txt or .json to the name, or drop its ending."""
    if re.search(r"\.ipynb(\.txt|\.json)?$", name, re.IGNORECASE):
        return True
    return b'"nbformat"' in data[:300] + data[-300:] and b'"cell_type"' in data


def read_notebook(data: bytes) -> Notebook:
    """Read nbformat 3 or 4. Parts that break the format are left out; the text is always kept."""
    document = _parse(data)
    listed = _listed_cells(document)
    if len(listed) > MAX_CELLS:
        raise Unreadable(f"It has more than {MAX_CELLS:,} cells. Remove those you do not need.")
    cells = tuple(_cell(entry) for entry in listed if isinstance(entry, dict))
    if sum(len(cell.source) for cell in cells if cell.cell_type == "code") > MAX_CODE:
        raise Unreadable(f"It has more than {MAX_CODE // 10**6} MB of code. Put data in files.")
    if sum(len(cell.source) for cell in cells) > MAX_TEXT:
        raise Unreadable(f"It has more than {MAX_TEXT // 10**6} MB of text. Put pictures in files.")
    metadata = _metadata(document.get("metadata"))
    for key in metadata.keys() & {"kernelspec", "language_info"}:
        if not isinstance(metadata[key], dict):
            del metadata[key]
    return Notebook(cells, metadata)


def _parse(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    # Each two bytes of "[]" become an object of about 60.
    if len(data) > MAX_BRACKETS and data.count(b"[") + data.count(b"{") > MAX_BRACKETS:
        raise Unreadable("It holds millions of lists. Clear its outputs and save it again.")
    try:
        document = json.loads(data, strict=False)
    except RecursionError:
        raise Unreadable("It is nested too deeply. Clear its outputs and save it again.") from None
    except ValueError as error:
        raise Unreadable(_diagnose(data, error)) from None
    return _mapping(document)


def _diagnose(data: bytes, error: ValueError) -> str:
    start = data[:1000].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not data.strip(b"\0\xef\xbb\xbf \t\r\n"):
        return f"The file is empty. {_SAVE}"
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, start):
            return f"This is {kind}, not a notebook. {_SAVE}"
    if b"\n<<<<<<< " in data or start.startswith(b"<<<<<<< "):
        return "It holds the conflict markers of an unfinished git merge. Finish the merge."
    if not start.startswith(b"{"):
        return f"This is not a notebook. {_SAVE}"
    if not data.rstrip().endswith(b"}"):
        return "The file stops short, as after an interrupted upload. Hand it in again."
    if isinstance(error, UnicodeDecodeError):
        return f"Its text is not saved as UTF-8. {_SAVE}"
    where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
    return f"Its JSON is broken{where}. {_SAVE}"


def _listed_cells(document: dict[str, Any]) -> list[Any]:
    if isinstance(cells := document.get("cells"), list):
        return cells
    if sheets := _list(document.get("worksheets")):
        return [cell for sheet in sheets for cell in _list(_mapping(sheet).get("cells"))]
    raise Unreadable(f"This is JSON, but not a notebook: it has no list of cells. {_SAVE}")


def _cell(entry: dict[str, Any]) -> Cell:
    source = _text(entry.get("source", entry.get("input"))).replace("\r\n", "\n")
    named = entry.get("cell_type")
    kind: CellType = "raw"
    if named == "code" or (named not in ("markdown", "raw") and "outputs" in entry):
        kind = "code"
    elif named in ("markdown", "heading"):
        kind = "markdown"
    metadata = _metadata(entry.get("metadata"))
    tags = _mapping(metadata.get("nbgrader"))
    if "points" in tags and not isinstance(tags["points"], int | float):
        points = _text(tags["points"])
        tags["points"] = float(points) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?", points) else 0
    name = _text(entry.get("id"))
    saved = _list(entry.get("outputs"))[:MAX_OUTPUTS] if kind == "code" else []
    attached = _mapping(entry.get("attachments")) if kind != "code" else {}
    return Cell(
        kind,
        source,
        name if _CELL_ID.fullmatch(name) else "",
        metadata,
        tuple(output for item in saved if (output := _output(_mapping(item)))),
        {_text(key): _bundle(bundle) for key, bundle in attached.items()},
    )


def _output(entry: dict[str, Any]) -> dict[str, Any] | None:
    kind = entry.get("output_type")
    if kind == "stream":
        name = "stderr" if entry.get("name", entry.get("stream")) == "stderr" else "stdout"
        return {"output_type": "stream", "name": name, "text": _text(entry.get("text"))}
    if kind in ("error", "pyerr"):
        return {
            "output_type": "error",
            "ename": _text(entry.get("ename")),
            "evalue": _text(entry.get("evalue")),
            "traceback": [_text(line) for line in _list(entry.get("traceback"))[:MAX_OUTPUTS]],
        }
    if kind not in ("display_data", "execute_result", "pyout"):
        return None
    version_3 = {mime: entry[key] for key, mime in _VERSION_3_TYPES.items() if key in entry}
    data = _bundle(entry.get("data", version_3))
    shown = {"data": data, "metadata": _metadata(entry.get("metadata"))}
    if kind == "display_data":
        return {"output_type": "display_data", **shown}
    return {"output_type": "execute_result", "execution_count": None, **shown}


def _bundle(value: object) -> dict[str, str]:
    """The forms of an output or attachment. Those in JSON are of use only to scripts."""
    forms = _mapping(value).items()
    return {_text(mime): _text(form) for mime, form in forms if not mime.endswith("json")}


def _metadata(value: object) -> dict[str, Any]:
    """Metadata that can be written out again as JSON, cut off at the limits."""
    remaining = MAX_METADATA_ITEMS

    def kept(item: object, depth: int) -> Any:
        nonlocal remaining
        remaining -= 1
        if isinstance(item, str):
            return _text(item)
        if isinstance(item, int | float):
            return item if abs(item) < 2**63 and math.isfinite(item) else None
        if isinstance(item, dict) and depth:
            return {_text(key): kept(item[key], depth - 1) for key in item if remaining > 0}
        if isinstance(item, list) and depth:
            return [kept(part, depth - 1) for part in item if remaining > 0]
        return None

    # What grading needs comes first, so that the limit never cuts it off.
    entries = _mapping(value)
    needed = {key: entries[key] for key in ("nbgrader", "kernelspec") if key in entries}
    return _mapping(kept(needed | entries, MAX_METADATA_DEPTH)) if entries else {}


def _text(value: object) -> str:
    if isinstance(value, list):
        value = "".join([line for line in value if isinstance(line, str)])
    if not isinstance(value, str):
        return ""
    # JSON can spell half a surrogate pair, which no file or database accepts.
    return value if value.isascii() else value.encode(errors="replace").decode()


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
