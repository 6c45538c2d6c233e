"""Read the files of a submitted folder, and nothing outside it."""

import hashlib
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from grader.notebook.parse import MAX_BYTES

MAX_FILES = 10_000
MAX_TOTAL_BYTES = 500_000_000
MAX_DEPTH = 20
MAX_PATH = 1_000

RECORDS = ("timestamp.txt", "submission_secret.txt", "collection-notes.txt")
"""Files that the collector writes beside the student's own."""

LITTER = (
    *("__MACOSX", "._*", ".DS_Store", "Thumbs.db", "desktop.ini", "*:Zone.Identifier"),
    *(".ipynb_checkpoints", ".virtual_documents", ".~*", "~$*", ".Trash*", "__pycache__"),
    *(".git", ".idea", ".vscode", ".*_cache", ".venv", "site-packages", "node_modules"),
)


@dataclass(frozen=True)
class Submission:
    files: dict[str, bytes]
    """Contents by relative POSIX path."""
    problems: tuple[str, ...] = ()
    """What was left out, and why."""
    refused: str = ""
    """Why nothing can be graded. `files` then holds only the `RECORDS`."""
    digest: str = ""
    oversized: tuple[str, ...] = ()
    """The files that were left out for their size."""


class _Refused(Exception):
    pass


def read_submission(folder: Path, ignore: Sequence[str]) -> Submission:
    """Raises `OSError` if the machine cannot read a file: that is not the student's fault."""
    reader = _Reader((*LITTER, *ignore))
    refused = ""
    try:
        reader.read(folder)
    except _Refused as refusal:
        refused = str(refusal)
        reader.files = {name: data for name, data in reader.files.items() if name in RECORDS}
        reader.problems.clear()
    digest = hashlib.sha256(repr((refused, reader.problems)).encode())
    for name, data in reader.files.items():
        digest.update(f"{name}\0{len(data)}\0".encode())
        digest.update(data)
    return Submission(
        reader.files, tuple(reader.problems), refused, digest.hexdigest(), tuple(reader.oversized)
    )


class _Reader:
    """Opens everything relative to its open folder, so that no link can be swapped in."""

    def __init__(self, ignore: Sequence[str]) -> None:
        self.ignore = ignore
        self.files: dict[str, bytes] = {}
        self.problems: list[str] = []
        self.oversized: list[str] = []
        self.entries = 0
        self.size = 0

    def read(self, folder: Path) -> None:
        if folder.is_symlink():
            raise _Refused("The submission is a link to another folder. Hand in the files.")
        self._folder(str(folder), None, "")

    def _folder(self, name: str, parent: int | None, prefix: str) -> None:
        folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        try:
            # The time of handing in counts even if all else is refused.
            first = RECORDS if parent is None else ()
            for record in first:
                with suppress(FileNotFoundError):
                    self._entry(record, folder, record)
            for entry in self._names(folder):
                if entry not in first and not any(fnmatch(entry, glob) for glob in self.ignore):
                    self._entry(entry, folder, prefix + entry)
        finally:
            os.close(folder)

    def _names(self, folder: int) -> list[str]:
        with os.scandir(folder) as listing:
            names = sorted(entry.name for entry in islice(listing, MAX_FILES + 1))
        self.entries += len(names)
        if self.entries > MAX_FILES:
            raise _Refused(f"The submission has more than {MAX_FILES:,} files. Hand in fewer.")
        return names

    def _entry(self, name: str, folder: int, path: str) -> None:
        status = os.lstat(name, dir_fd=folder)
        if fault := _fault(status, path):
            self.problems.append(f"{path[:200]!r} was left out: {fault}.")
        elif stat.S_ISDIR(status.st_mode):
            self._folder(name, folder, f"{path}/")
        elif status.st_size > MAX_BYTES:
            self.oversized.append(path)
            self.problems.append(f"{path!r} was left out: it is over {MAX_BYTES // 10**6} MB.")
        else:
            self._file(name, folder, path, status.st_size)

    def _file(self, name: str, folder: int, path: str, size: int) -> None:
        self.size += size
        if self.size > MAX_TOTAL_BYTES:
            limit = MAX_TOTAL_BYTES // 10**6
            raise _Refused(f"The submission is larger than {limit} MB. Leave out large files.")
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with os.fdopen(os.open(name, flags, dir_fd=folder), "rb") as file:
            self.files[path] = file.read(size)


def _fault(status: os.stat_result, path: str) -> str:
    if stat.S_ISLNK(status.st_mode):
        return "it is a link, and links are never followed"
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return "it is not an ordinary file"
    if any(char < " " or "\ud800" <= char <= "\udfff" for char in path):
        return "its name has characters that cannot be stored"
    if path.count("/") > MAX_DEPTH or len(path.encode()) > MAX_PATH:
        return f"its path is longer than {MAX_DEPTH} folders or {MAX_PATH:,} bytes"
    return ""
