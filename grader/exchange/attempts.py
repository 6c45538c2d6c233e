"""One press of Submit, read from a folder that its student may be changing at this moment."""

import hashlib
import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from grader.file_tree import Refused, digest, is_ordinary, read_tree


@dataclass
class Attempt:
    owner: int
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    changed: datetime = datetime.min

    @property
    def receipt(self) -> str:
        """A code for exactly these files, the same for the student and for the staff."""
        return digest(
            [os.fsencode(name), b"\0", hashlib.sha256(data).digest()]
            for name, data in sorted(self.files.items())
        )[:12]


def read_attempt(folder: Path, max_bytes: int) -> Attempt:
    """The ordinary files that belong to the folder's owner, and when anything last changed."""
    size = 0

    def wanted(path: str, status: os.stat_result) -> bool:
        nonlocal size
        if status.st_uid != attempt.owner or not is_ordinary(status):
            attempt.left_out.append(path)
            return False
        if stat.S_ISREG(status.st_mode) and (size := size + status.st_size) > max_bytes:
            raise Refused(f"is larger than {max_bytes / 1e6:g} MB")
        return True

    try:
        attempt = Attempt(folder.lstat().st_uid)
        for path, data, status in read_tree(folder, wanted):
            attempt.changed = max(attempt.changed, change_time(status))
            if data is not None:
                attempt.files[path] = data
    except OSError as error:
        raise Refused(f"cannot be read ({error.strerror or error})") from error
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
