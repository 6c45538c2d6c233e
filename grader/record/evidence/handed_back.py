"""Recognise the course's own data in a submission, where there is too much of it to hold."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from grader.assignment.data_files import DataFiles
from grader.assignment.snapshot import SNAPSHOT, read_snapshot
from grader.course.config import Course
from grader.errors import GraderError
from grader.notebook.pictures import is_picture
from grader.repair.submission import Allowance

BULKY_BYTES, BULKY_FILES = 50_000_000, 1_000
MOST_PICTURES, LARGEST_PICTURE = 50, 2_000_000


def allowance(course: Course, name: str) -> Allowance:
    """What a submission may hold on top of its limits. Little data needs no allowance."""
    folders = [course.folder(step, name) for step in ("source", "release")]
    for path in (course.root / ".grader" / name / SNAPSHOT, *folders):
        with suppress(FileNotFoundError):
            status = path.stat()
            version = status.st_ino, status.st_ctime_ns
            return _allowance(path, tuple(course.ignore), version)
    return Allowance()


@lru_cache(maxsize=8)
def _allowance(path: Path, ignore: tuple[str, ...], version: object) -> Allowance:
    if path.is_dir():
        files = DataFiles.scan(path, ignore)
    else:
        snapshot = read_snapshot(path)
        files = snapshot.files if snapshot else DataFiles()
    # What is held in memory already came from a snapshot in format 1, whose digests covered it.
    on_disk = {name: size for name, size in files.sizes.items() if name not in files.held}
    if sum(on_disk.values()) < BULKY_BYTES and len(on_disk) < BULKY_FILES:
        return Allowance()

    def is_copy(name: str, path: Path) -> bool:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0))
        with os.fdopen(descriptor, "rb") as file, suppress(GraderError):
            return all(file.read(len(chunk)) == chunk for chunk in files.chunks(name))
        return False

    entries = len(on_disk) + len(files.folders)
    for name in _illustrations(on_disk):  # Feedback shows them from the student's own files.
        del on_disk[name]
    return Allowance(on_disk, entries, is_copy)


def _illustrations(sizes: Mapping[str, int]) -> list[str]:
    """The pictures that a notebook is likeliest to show: those with few others beside them."""
    pictures = [name for name in sizes if is_picture(name) and sizes[name] < LARGEST_PICTURE]
    company = Counter(name.rpartition("/")[0] for name in pictures)
    return sorted(pictures, key=lambda name: company[name.rpartition("/")[0]])[:MOST_PICTURES]
