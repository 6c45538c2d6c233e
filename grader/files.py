"""The names of the record files, and writes that leave the old or the new but never a part."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

TIMESTAMP_FILE = "timestamp.txt"
SECRET_FILE = "submission_secret.txt"
NOTES_FILE = "collection-notes.txt"
RECORD_FILES = (TIMESTAMP_FILE, SECRET_FILE, NOTES_FILE)
"""What submitting and collecting write beside the student's own files."""


def write_files(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Returns the names written. Where a file and a folder have one name, the later one is kept."""
    written = []
    for name in reversed(list(files)):
        with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(files[name])
            written.append(name)
    return written


def copy_files(folder: Path, sources: Mapping[str, bytes | Path]) -> None:
    """Write each file from its content, or copy it from its path without reading it whole."""
    for parent in {name.rpartition("/")[0] for name in sources}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for name, source in sources.items():
        if isinstance(source, Path):
            shutil.copyfile(source, folder / name)
        else:
            (folder / name).write_bytes(source)


def write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.draft")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_folder(draft: Path, folder: Path) -> None:
    """Put `draft` in the place of `folder`. Both must be on one file system."""
    old = folder.with_name(f".{folder.name}.old")
    shutil.rmtree(old, ignore_errors=True)
    with suppress(FileNotFoundError):
        folder.rename(old)
    draft.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """An empty folder beside `folder` that nbgrader does not see. A failure removes it."""
    draft = folder.with_name(f".{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise


@contextmanager
def replacing(folder: Path, *, keep_as: Path | None = None) -> Iterator[Path]:
    """An empty folder that takes the place of `folder` when the block ends well.

    What was there before is moved to `keep_as`, or else removed.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        if keep_as and folder.exists():
            keep_as.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder, keep_as)
        replace_folder(draft, folder)
