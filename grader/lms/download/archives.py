"""The files of a download, be it a zip or a folder, read one at a time and within limits."""

import fnmatch
import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from grader.errors import GraderError
from grader.file_tree import MAX_ENTRIES, MAX_NESTING, Refused, read_tree
from grader.notebook.parse import is_notebook
from grader.repair import submission

LITTER = re.compile("|".join(map(fnmatch.translate, submission.LITTER)))
UTF8_NAMES, ENCRYPTED = 0x800, 0x1
# zipfile inflates the other methods without a bound.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError)


@dataclass(frozen=True)
class Limit:
    size: int
    files: int

    def check(self, size: int, files: int) -> None:
        if size > self.size:
            raise Refused(f"unpacks to more than {self.size // 10**6:,} MB")
        if files > self.files:
            raise Refused(f"holds more than {self.files:,} files")


DOWNLOAD = Limit(size=10 * 10**9, files=200_000)
SUBMISSION = Limit(submission.MAX_TOTAL_BYTES, MAX_ENTRIES)


@dataclass(frozen=True, slots=True)
class DownloadedFile:
    parts: tuple[str, ...]
    size: int
    read: Callable[[], bytes]
    takes_python: bool = False
    """Whether the assignment has answers in Python files, so that those are work too."""

    @property
    def path(self) -> str:
        return "/".join(self.parts)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def may_be_work(item: DownloadedFile) -> bool:
    name = item.parts[-1]
    return is_notebook(name) or is_zip(name) or (item.takes_python and is_python(name))


def is_python(name: str) -> bool:
    return name.lower().endswith((".py", ".py.txt"))


def taking_python(items: list[DownloadedFile], takes_python: bool) -> list[DownloadedFile]:
    return [replace(item, takes_python=True) for item in items] if takes_python else items


def shared_folders(paths: Sequence[tuple[str, ...]]) -> int:
    """How many folders, from the top, hold every one of `paths`."""
    levels = zip(*(parts[:-1] for parts in paths), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


@contextmanager
def open_download(path: Path) -> Iterator[list[DownloadedFile]]:
    if not path.exists():
        raise GraderError(f"there is no file or folder {path}.\nGive the path of the download.")
    try:
        if path.is_dir():
            yield _within(DOWNLOAD, _folder_items(path.resolve()))
        else:
            with path.open("rb") as file:
                yield _within(DOWNLOAD, _zip_items(file))
    except Refused as error:
        raise GraderError(
            f"{path} {error}.\nNothing was collected. Download the submissions again as a zip."
        ) from error


def unzip(data: bytes, limit: Limit) -> list[DownloadedFile]:
    # An index of millions is not worth parsing. The margin is for litter, which does not count.
    limit.check(0, data.count(b"PK\x01\x02") // 50)
    return _within(limit, _zip_items(io.BytesIO(data)))


def _within(limit: Limit, items: Iterable[DownloadedFile]) -> list[DownloadedFile]:
    kept, size = [], 0
    for item in items:
        if not any(map(LITTER.fullmatch, item.parts)):
            kept.append(item)
            size += item.size
            limit.check(size, len(kept))
    return kept


def _parts(name: str) -> tuple[str, ...]:
    # Windows zips can hold backslashes, and macOS writes ü as u and two dots.
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
        raise Refused(f"holds the path {name[:200]!r}, which leaves its folder")
    return tuple(part for part in parts if part not in ("", "."))


def _zip_items(file: io.BufferedIOBase) -> Iterator[DownloadedFile]:
    try:
        archive = zipfile.ZipFile(file)
    except DAMAGE as error:
        raise Refused("is not a zip, or not a whole one") from error
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & UTF8_NAMES and not name.isascii():
            # macOS writes UTF-8 without saying so, and Windows its OEM code page.
            raw = name.encode("cp437")
            try:
                name = raw.decode()
            except UnicodeDecodeError:
                name = raw.decode("cp850")
        if (parts := _parts(name)) and not name.endswith(("/", "\\")):
            yield DownloadedFile(parts, member.file_size, partial(_read_member, archive, member))


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if stat.S_ISLNK(member.external_attr >> 16):
        raise Refused("is a link")
    if member.flag_bits & ENCRYPTED:
        raise Refused("is protected by a password")
    if member.compress_type not in METHODS:
        raise Refused("is compressed by another method than deflate")
    try:
        with archive.open(member) as file:
            # Without a size, zipfile inflates all that there is, whatever the index states.
            return file.read(member.file_size + 1)
    except DAMAGE as error:
        raise Refused("is damaged") from error


def _folder_items(top: Path) -> list[DownloadedFile]:
    """Only folders are opened here: a file is read when its student's turn comes."""
    items = []

    def wanted(path: str, status: os.stat_result) -> bool:
        if stat.S_ISDIR(status.st_mode) and path.count("/") + 1 < MAX_NESTING:
            return not LITTER.fullmatch(path.rpartition("/")[2])
        name = os.fsencode(path).decode(errors="replace")
        items.append(DownloadedFile(_parts(name), status.st_size, partial(_read_file, top / path)))
        return False

    # The margin is for folders and litter, which do not count as files.
    list(read_tree(top, wanted, max_entries=5 * DOWNLOAD.files))
    return items


def _read_file(path: Path) -> bytes:
    if path.is_symlink() or not path.is_file():
        raise Refused("is a link or a device")
    return path.read_bytes()
