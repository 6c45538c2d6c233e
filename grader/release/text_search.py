"""Search files of any size for lines of code, however they are indented, quoted or marked up."""

import codecs
import html
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from grader.assignment.data_files import CHUNK, DataFiles

OVERLAP = 1 << 15
"""Characters that one piece of a file shares with the last, so that no line falls between two."""
TAG = re.compile(r"</?(span|div|pre|code)\b[^>]*>")
ESCAPED_SPACE = re.compile(r"\\[nrt]")
LAYOUT = dict.fromkeys([*b"\\\"'", *(code for code in range(0x3001) if chr(code).isspace())])
ASCII_LAYOUT = bytes(code for code in LAYOUT if code < 128)
WIDE_SPACE = re.compile(f"[{''.join(chr(code) for code in LAYOUT if code >= 128)}]")
TEXT_IN_ARCHIVES = (".py", ".ipynb", ".html", ".md", ".txt")


def squeeze(text: str) -> str:
    """The same for code that has been indented, quoted in JSON or exported to HTML."""
    text = ESCAPED_SPACE.sub("", html.unescape(TAG.sub("", text)))
    # Bytes lose characters many times faster than a regular expression takes them out.
    text = text.encode(errors="ignore").translate(None, ASCII_LAYOUT).decode()
    return text if text.isascii() else WIDE_SPACE.sub("", text)


def lines_in(text: str, lines: Iterable[str], alphabet: Iterable[str]) -> set[str]:
    """Which of the squeezed `lines` are in `text`. `alphabet` has all of their characters."""
    squeezed = squeeze(text)
    # Data seldom has both of a line's brackets, say, and one character is quick to look for.
    absent = {char for char in alphabet if char not in squeezed}
    return {line for line in lines if absent.isdisjoint(line) and line in squeezed}


def texts(files: DataFiles, names: Iterable[str]) -> Iterator[tuple[str, Iterator[str]]]:
    """Each file, and each text in a zip, with its pieces. Read those before taking the next."""
    for name in names:
        with files.open(name) as file:
            yield name, _pieces(file)
            if name.lower().endswith(".zip"):
                with suppress(zipfile.BadZipFile, RuntimeError), zipfile.ZipFile(file) as archive:
                    for member in archive.namelist():
                        if member.endswith(TEXT_IN_ARCHIVES):
                            with archive.open(member) as inner:
                                yield f"{member} in {name}", _pieces(inner)


def _pieces(file: IO[bytes]) -> Iterator[str]:
    decoder, piece = codecs.getincrementaldecoder("utf-8")("ignore"), ""
    with suppress(zipfile.BadZipFile, zlib.error, EOFError):
        while chunk := file.read(CHUNK):
            piece = piece[-OVERLAP:] + decoder.decode(chunk)
            yield piece
