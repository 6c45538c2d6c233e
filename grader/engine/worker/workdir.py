"""The folder in which a job runs."""

import filecmp
import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ORIGINALS = "course"
"""The folder, beside those of the jobs, with the course's files. Jobs can only read it."""


def remove_tree(top: Path) -> None:
    """Remove whatever a submission has left at `top`, however deep and whatever its modes.

    shutil.rmtree needs a stack frame and a descriptor for each level. Here every folder is first
    moved up to `top`, so that no path grows long.
    """
    with suppress(OSError):
        top.unlink()
    with suppress(OSError):
        top.chmod(0o700)
    folders = [top]
    for folder in folders:
        with suppress(OSError):
            for entry in list(os.scandir(folder)):
                path = Path(entry.path)
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        path.chmod(0o700)
                        folders.append(path.rename(top / uuid.uuid4().hex))
                    else:
                        path.unlink()
    for folder in reversed(folders):
        with suppress(OSError):
            folder.rmdir()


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

    def notice_earlier_changes(self) -> None:
        """Have `restore` also undo what an earlier notebook of the job did."""
        _, differing, unreadable = filecmp.cmpfiles(self.originals, self.copies, self.seen)
        self.seen |= dict.fromkeys([*differing, *unreadable], ())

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

    def changed(self) -> list[str]:
        return [name for name, state in self.seen.items() if self._state(name) != state]

    def look_again(self, changed: Collection[str]) -> None:
        """After the folder was filled anew, with the same files as before `changed`."""
        self.seen |= {name: self._state(name) for name in self.seen} | dict.fromkeys(changed, ())

    def restore(self) -> list[str]:
        """Returns the names of those that had been changed."""
        changed = self.changed()
        for name in changed:
            with suppress(OSError):
                self.copy(name)
        return changed
