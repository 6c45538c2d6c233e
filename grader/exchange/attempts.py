"""One press of Submit, read from a folder that its student may be changing at this moment."""

import hashlib
import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

SECRET = "submission_secret.txt"
MAX_ENTRIES = 10_000
MAX_DEPTH = 32


class Refused(Exception):
    """Why a folder cannot be taken as an attempt."""


@dataclass
class Attempt:
    owner: int
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    changed: datetime = datetime.min

    @property
    def receipt(self) -> str:
        """A code for exactly these files, the same for the student and for the staff."""
        digest = hashlib.sha256()
        for name, data in sorted(self.files.items()):
            digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(data).digest())
        return digest.hexdigest()[:12]


def read_attempt(folder: Path, max_bytes: int) -> Attempt:
    """The ordinary files that belong to the folder's owner, and when anything last changed."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    entries, room = 0, max_bytes

    def take(descriptor: int, path: Path) -> None:
        nonlocal entries, room
        status = os.fstat(descriptor)
        if status.st_uid != attempt.owner:
            attempt.left_out.append(str(path))
        elif stat.S_ISREG(status.st_mode):
            if (room := room - status.st_size) < 0:
                raise Refused(f"it is larger than {max_bytes / 1e6:g} MB")
            with open(descriptor, "rb", closefd=False) as file:
                attempt.files[str(path)] = file.read(status.st_size)
        elif len(path.parts) > MAX_DEPTH:
            raise Refused(f"its folders are more than {MAX_DEPTH} deep")
        else:
            with os.scandir(descriptor) as children:
                for child in children:
                    if (entries := entries + 1) > MAX_ENTRIES:
                        raise Refused(f"it has more than {MAX_ENTRIES} files")
                    if child.is_symlink() or not (child.is_file() or child.is_dir()):
                        attempt.left_out.append(str(path / child.name))
                        continue
                    opened = os.open(child.name, flags, dir_fd=descriptor)
                    try:
                        take(opened, path / child.name)
                    finally:
                        os.close(opened)
        # Asked again, so that a change during the reading counts.
        attempt.changed = max(attempt.changed, change_time(os.fstat(descriptor)))

    try:
        top = os.open(folder, flags | os.O_DIRECTORY)
        try:
            attempt = Attempt(os.fstat(top).st_uid)
            take(top, Path())
        finally:
            os.close(top)
    except OSError as error:
        raise Refused(f"it cannot be read ({error.strerror})") from error
    return attempt


def change_time(status: os.stat_result) -> datetime:
    """In naive UTC. A file's owner can set its other times, but not this one."""
    return datetime.fromtimestamp(status.st_ctime, UTC).replace(tzinfo=None)


def flush(paths: Iterable[Path]) -> None:
    """Wait until they are on the disk. A network file system may report a full quota only now."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def set_modes(folder: Path, *, files: int, folders: int) -> None:
    for path in [*folder.rglob("*"), folder]:
        path.chmod(folders if path.is_dir() else files)
