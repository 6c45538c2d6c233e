"""Read a folder that a student made and may still be changing, and nothing outside it."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

MAX_ENTRIES = 10_000
MAX_NESTING = 32

Found = tuple[str, bytes | None, os.stat_result]
"""A relative POSIX path, the content (None for a folder), and the status after reading."""


class Refused(Exception):
    """Why files cannot be taken, as a clause that can follow their name."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.advice = advice


def read_tree(
    top: Path,
    wanted: Callable[[str, os.stat_result], bool],
    *,
    first: Sequence[str] = (),
    max_entries: int = MAX_ENTRIES,
) -> Iterator[Found]:
    """Each file and folder that is `wanted`, by name, and each folder after what it holds.

    `wanted` is asked about every entry, but links and devices are never opened. The names in
    `first` are read before `top` is listed, so that no refusal can come before them.
    """
    entries = 0

    def listed(folder: int | str) -> list[str]:
        nonlocal entries
        with os.scandir(folder) as listing:
            names = sorted(entry.name for entry in islice(listing, max_entries + 1))
        if (entries := entries + len(names)) > max_entries:
            raise Refused(f"has more than {max_entries:,} files", "Hand in fewer.")
        return names

    def children(folder: int | str, prefix: str) -> Iterator[Found]:
        if prefix.count("/") > MAX_NESTING:
            raise Refused(f"has folders more than {MAX_NESTING} deep")
        early = () if prefix else first
        for name in early:
            with suppress(FileNotFoundError):
                yield from child(folder, name, name)
        for name in listed(folder):
            if name not in early:
                yield from child(folder, name, prefix + name)

    def child(folder: int | str, name: str, path: str) -> Iterator[Found]:
        place, parent = (name, folder) if isinstance(folder, int) else (f"{folder}/{name}", None)
        status = os.lstat(place, dir_fd=parent)
        if wanted(path, status) and is_ordinary(status):
            yield from read(place, parent, path, status)

    def read(place: str, parent: int | None, path: str, status: os.stat_result) -> Iterator[Found]:
        is_folder, prefix = stat.S_ISDIR(status.st_mode), path and f"{path}/"
        if os.open not in os.supports_dir_fd:  # Windows, which serves no exchange.
            yield from children(place, prefix) if is_folder else ()
            yield path, None if is_folder else Path(place).read_bytes(), status
            return
        # Opened relative to its open folder, so that no link can be swapped in on the way.
        opened = os.open(place, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        try:
            if not os.path.samestat(status, os.fstat(opened)):
                raise OSError(f"{path!r} was replaced while it was being read")
            data = None
            if is_folder:
                yield from children(opened, prefix)
            else:
                with open(opened, "rb", closefd=False) as file:
                    data = file.read(status.st_size)
            yield path, data, os.fstat(opened)
        finally:
            os.close(opened)

    status = top.lstat()
    if stat.S_ISLNK(status.st_mode):
        raise Refused("is a link to another folder", "Hand in the files.")
    if not stat.S_ISDIR(status.st_mode):
        raise Refused("is not a folder")
    yield from read(str(top), None, "", status)


def is_ordinary(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)


def digest(entries: Iterable[Iterable[bytes]]) -> str:
    """SHA-256 of a set of files, each given as the bytes that stand for it.

    Submissions, receipts and the ledger each spell a file differently, and must go on doing so:
    their digests are stored, and students have noted down their receipts.
    """
    total = hashlib.sha256()
    for part in chain.from_iterable(entries):
        total.update(part)
    return total.hexdigest()
