"""Read the files of a submitted folder, and nothing outside it."""

import os
import stat
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from grader.file_tree import MAX_ENTRIES, Refused, digest, is_ordinary, read_tree
from grader.files import RECORD_FILES
from grader.notebook.parse import MAX_BYTES

MAX_TOTAL_BYTES = 500_000_000
MAX_DEPTH = 20
MAX_PATH = 1_000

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
    """Why nothing can be graded. `files` then holds only the record files."""
    digest: str = ""
    oversized: tuple[str, ...] = ()
    """The files that were left out for their size."""


@dataclass(frozen=True)
class Allowance:
    """The course's files. A student who hands them back is not charged for them."""

    sizes: Mapping[str, int] = field(default_factory=dict)
    entries: int = 0
    """How many files and folders they make."""
    is_copy: Callable[[str, Path], bool] = lambda name, path: False
    """Whether the file at the path, of the same size, is the course's file of that name."""

    def name_of(self, path: str) -> str:
        """The course's name for a file, which may have been handed in inside further folders."""
        while path and path not in self.sizes:
            path = path.partition("/")[2]
        return path


NONE = Allowance()


def read_submission(folder: Path, ignore: Sequence[str], given: Allowance = NONE) -> Submission:
    """Raises `OSError` if the machine cannot read a file: that is not the student's fault."""
    files: dict[str, bytes] = {}
    problems: list[str] = []
    oversized: list[str] = []
    refused, size = "", 0

    @cache
    def has_notebook(prefix: str) -> bool:
        return any((folder / prefix).glob("*.ipynb"))

    def wanted(path: str, status: os.stat_result) -> bool:
        nonlocal size
        name = path.rpartition("/")[2]
        if path not in RECORD_FILES and any(fnmatch(name, glob) for glob in (*LITTER, *ignore)):
            return False
        if fault := _fault(status, path):
            problems.append(f"{path[:200]!r} was left out: {fault}.")
            return False
        if stat.S_ISDIR(status.st_mode):
            return True
        original = given.name_of(path)
        # Anywhere but beside the notebook, a copy is the student's own, and may be read there.
        if original and (path == original or has_notebook(path.removesuffix(original))):
            if status.st_size == given.sizes[original] and given.is_copy(original, folder / path):
                return False
            if size + status.st_size > MAX_TOTAL_BYTES - MAX_BYTES:
                problems.append(f"{path!r} was left out: the course's own version is used.")
                return False
        if status.st_size > MAX_BYTES:
            oversized.append(path)
            problems.append(f"{path!r} was left out: it is over {MAX_BYTES // 10**6} MB.")
            return False
        if (size := size + status.st_size) > MAX_TOTAL_BYTES:
            raise Refused(f"is larger than {MAX_TOTAL_BYTES // 10**6} MB", "Leave out large files.")
        return True

    try:
        # The time of handing in counts even if all else is refused.
        most = MAX_ENTRIES + given.entries
        for path, data, _ in read_tree(folder, wanted, first=RECORD_FILES, max_entries=most):
            if data is not None:
                files[path] = data
    except Refused as refusal:
        refused = f"The submission {refusal}. {refusal.advice}".rstrip()
        files = {name: data for name, data in files.items() if name in RECORD_FILES}
        problems.clear()
    entries = ([f"{name}\0{len(data)}\0".encode(), data] for name, data in files.items())
    total = digest([[repr((refused, problems)).encode()], *entries])
    return Submission(files, tuple(problems), refused, total, tuple(oversized))


def _fault(status: os.stat_result, path: str) -> str:
    if stat.S_ISLNK(status.st_mode):
        return "it is a link, and links are never followed"
    if not is_ordinary(status):
        return "it is not an ordinary file"
    if any(char < " " or "\ud800" <= char <= "\udfff" for char in path):
        return "its name has characters that cannot be stored"
    if path.count("/") > MAX_DEPTH or len(path.encode()) > MAX_PATH:
        return f"its path is longer than {MAX_DEPTH} folders or {MAX_PATH:,} bytes"
    return ""
