"""The folder in which a job runs."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


class CourseFiles:
    """A job's copies of the course's files, which can be put back as they were."""

    def __init__(self, originals: Path, copies: Path, names: Collection[str]) -> None:
        self.originals, self.copies = originals, copies
        self.seen = {name: self._state(name) for name in names}

    def _state(self, name: str) -> tuple[int, ...] | None:
        try:
            status = os.stat(f"{self.copies}/{name}")  # noqa: PTH116
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def copy(self, name: str) -> None:
        (self.copies / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.originals / name, self.copies / name)
        # File times are coarse: without an old one, a change made right away would not show.
        os.utime(self.copies / name, (1e9, 1e9))
        self.seen[name] = self._state(name)

    @contextmanager
    def as_current_folder(self) -> Iterator[None]:
        before = self.copies
        with suppress(OSError):  # Either folder may have been removed.
            before = Path.cwd()
        with suppress(OSError):
            os.chdir(self.copies)
        try:
            yield
        finally:
            with suppress(OSError):
                os.chdir(before)

    def restore(self) -> list[str]:
        """Returns the names of those that had been changed."""
        changed = [name for name, state in self.seen.items() if self._state(name) != state]
        for name in changed:
            with suppress(OSError):
                self.copy(name)
        return changed
