"""Read the files of a submitted folder, and nothing outside it."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from grader.submission.reading import MAX_BYTES

MAX_FILES = 10_000
MAX_TOTAL_BYTES = 500_000_000
MAX_DEPTH = 20
MAX_PATH = 1_000

RECORDS = ("timestamp.txt", "submission_secret.txt", "collection-notes.txt")
"""Files that the collector writes beside the student's own."""

_LITTER = (
    *("__MACOSX", "._*", ".DS_Store", "Thumbs.db", "desktop.ini", "*:Zone.Identifier"),
    *(".ipynb_checkpoints", ".virtual_documents", ".~*", ".Trash*", "__pycache__"),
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
    reader = _Reader((*_LITTER, *ignore))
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
            for entry in self._entries(folder):
                path = prefix + entry.name
                if fault := _fault(entry, path):
                    self.problems.append(f"{path[:200]!r} was left out: {fault}.")
                elif entry.is_dir(follow_symlinks=False):
                    self._folder(entry.name, folder, f"{path}/")
                else:
                    self._file(entry, folder, path)
        finally:
            os.close(folder)

    def _entries(self, folder: int) -> Iterator[os.DirEntry[str]]:
        with os.scandir(folder) as listing:
            entries = list(islice(listing, MAX_FILES + 1))
        self.entries += len(entries)
        if self.entries > MAX_FILES:
            raise _Refused(f"The submission has more than {MAX_FILES:,} files. Hand in fewer.")
        for entry in sorted(entries, key=lambda entry: (entry.name not in RECORDS, entry.name)):
            if not any(fnmatch(entry.name, pattern) for pattern in self.ignore):
                yield entry

    def _file(self, entry: os.DirEntry[str], folder: int, path: str) -> None:
        size = entry.stat(follow_symlinks=False).st_size
        if size > MAX_BYTES:
            self.oversized.append(path)
            self.problems.append(f"{path!r} was left out: it is over {MAX_BYTES // 10**6} MB.")
            return
        self.size += size
        if self.size > MAX_TOTAL_BYTES:
            limit = MAX_TOTAL_BYTES // 10**6
            raise _Refused(f"The submission is larger than {limit} MB. Leave out large files.")
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with os.fdopen(os.open(entry.name, flags, dir_fd=folder), "rb") as file:
            self.files[path] = file.read(size)


def _fault(entry: os.DirEntry[str], path: str) -> str:
    if entry.is_symlink():
        return "it is a link, and links are never followed"
    if not (entry.is_file(follow_symlinks=False) or entry.is_dir(follow_symlinks=False)):
        return "it is not an ordinary file"
    if any(char < " " or "\ud800" <= char <= "\udfff" for char in entry.name):
        return "its name has characters that cannot be stored"
    if path.count("/") > MAX_DEPTH or len(path.encode()) > MAX_PATH:
        return f"its path is longer than {MAX_DEPTH} folders or {MAX_PATH:,} bytes"
    return ""
