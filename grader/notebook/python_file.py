"""Read a Python file as text, and cut it at its top-level definitions."""

import ast
import codecs
import io
import re
import tokenize
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from grader.notebook.names import DEFINITIONS, parse, statement_facts

_COOKIE = re.compile(r"\A((?:.*\n)?[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")
_DEFINES = re.compile(r"(?:async\s+def|def|class)\s+(\w+)")
_GOES_ON = re.compile(r"$|[\s#)\]}]")


class Piece(NamedTuple):
    name: str
    """The definition that it is. Empty for what lies between them."""
    text: str


def read_source(data: bytes) -> str:
    """The text with plain line ends, as it can be saved in UTF-8, whatever the editor wrote."""
    encodings = ["utf-16"] * data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with suppress(SyntaxError):
        encodings.append(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    text = data.decode("cp1252", errors="replace")
    for encoding in encodings:
        with suppress(UnicodeError, LookupError):
            text = data.decode(encoding).encode(errors="replace").decode()
            break
    text = _COOKIE.sub(r"\1utf-8", re.sub(r"\r\n?", "\n", text).replace("\0", ""))
    return text.rstrip("\n\x1a")


def definitions(text: str) -> set[str]:
    return {name for name, _ in _spans(text) if name}


def cut(text: str, names: Collection[str]) -> list[Piece]:
    """Cut out the last definition of each name. Joined by line ends, the pieces are the text."""
    lines, pieces, done = text.split("\n"), list[Piece](), 0
    spans = {name: span for name, span in _spans(text) if name in names}
    for name, span in sorted(spans.items(), key=lambda item: item[1].start):
        if span.start < done:  # It shares a line with the one before.
            continue
        if between := lines[done : span.start]:
            pieces.append(Piece("", "\n".join(between)))
        pieces.append(Piece(name, "\n".join(lines[span])))
        done = span.stop
    return pieces + [Piece("", "\n".join(lines[done:]))] * bool(lines[done:])


def first_line(node: ast.stmt) -> int:
    """Counted from 0, and with the decorators."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1


def _spans(text: str) -> Iterator[tuple[str, slice]]:
    """The lines of each top-level statement that binds a name. Definitions come last."""
    lines, tree = text.split("\n"), parse(text)
    if tree is None:
        yield from _guessed_spans(lines)
        return
    for node in sorted(tree.body, key=lambda node: isinstance(node, DEFINITIONS)):
        end = node.end_lineno or node.lineno
        # An indented comment below the last statement, such as a closing marker, belongs to it.
        while end < len(lines) and re.match(r"\s+#", lines[end]):
            end += 1
        if isinstance(node, DEFINITIONS):
            yield node.name, slice(first_line(node), end)
        elif isinstance(node, ast.Assign) and not any(
            ";" in lines[n - 1] for n in (node.lineno, end)
        ):
            yield from (
                (name, slice(node.lineno - 1, end)) for name in statement_facts([node]).names
            )


def _spans_from(lines: list[str], start: int, header: int) -> slice:
    end = next(
        (n for n in range(header + 1, len(lines)) if not _GOES_ON.match(lines[n])), len(lines)
    )
    while end > header + 1 and (not lines[end - 1].strip() or lines[end - 1].startswith("#")):
        end -= 1
    return slice(start, end)


def _guessed_spans(lines: list[str]) -> Iterator[tuple[str, slice]]:
    """In a file with a syntax error, indentation shows where each definition ends."""
    for number, line in enumerate(lines):
        if found := _DEFINES.match(line):
            start = number
            while start and lines[start - 1].startswith("@"):
                start -= 1
            yield found[1], _spans_from(lines, start, number)


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
