"""Turn what one student uploaded into the files of their submission."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from grader.file_tree import Refused, digest
from grader.files import RECORD_FILES
from grader.lms.download.archives import (
    SUBMISSION,
    DownloadedFile,
    is_python,
    is_zip,
    may_be_work,
    shared_folders,
    taking_python,
    unzip,
)
from grader.lms.download.layouts import System, Upload
from grader.notebook.parse import is_notebook
from grader.repair.submission import MAX_DEPTH

NESTED_ZIPS = 3
MAX_NAME = 240
REPEAT = {
    "Canvas": re.compile(r"-(\d+|[0-9a-f-]{36})(?=\.[^-]*$)"),
    "ILIAS": re.compile(r"[ _]?[(_](\d+)[)_](?=\.\w+$)"),
}
"""What an LMS adds to the name of a file that is uploaded again."""

Parts = tuple[str, ...]


@dataclass
class UnpackedFiles:
    files: dict[Parts, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Each file that could not be taken, with the reason."""
    takes_python: bool = False

    def is_work(self, name: str) -> bool:
        return is_notebook(name) or (self.takes_python and is_python(name))

    @property
    def has_work(self) -> bool:
        return any(self.is_work(parts[-1]) for parts in self.files)

    @property
    def notebooks(self) -> list[Parts]:
        return [parts for parts in self.files if is_notebook(parts[-1])]

    @property
    def digest(self) -> str:
        files = sorted(self.files.items())
        return digest([f"{parts!r}{len(data)}:".encode(), data] for parts, data in files)

    def add(self, parts: Parts, item: DownloadedFile, place: str = "") -> None:
        """Put a file in. One that had its name before is kept under another."""
        try:
            if len(parts) > MAX_DEPTH or any(len(part.encode()) > MAX_NAME for part in parts):
                raise Refused("has too long a path")
            data = item.read()
        except Refused as reason:
            self.left_out.append(f"{item.path[:200]}{place} {reason}")
            return
        if self.files.get(parts, data) != data:
            aside = (*parts[:-1], f"{parts[-1]}.earlier-{len(self.files)}")
            self.files[aside] = self.files[parts]
            self.notes.append(f"{parts[-1]} was uploaded more than once; the last one counts.")
        self.files[parts] = data


def unpack(uploads: Sequence[Upload], system: System, released: Collection[str]) -> UnpackedFiles:
    """`released` holds the names of the files that students were given."""
    SUBMISSION.check(sum(upload.item.size for upload in uploads), len(uploads))
    unpacked = UnpackedFiles(takes_python=any(upload.item.takes_python for upload in uploads))
    for _, parts, upload in sorted(_versions(uploads, system, released), key=lambda v: v[0]):
        unpacked.add(parts, upload.item)
    for _ in range(NESTED_ZIPS):
        _open_zips(unpacked, released)
    top = shared_folders(list(unpacked.files))
    # With the collector's own files, a student could backdate their work.
    unpacked.files = {
        parts[top:]: data
        for parts, data in unpacked.files.items()
        if parts[top].lower() not in RECORD_FILES
    }
    _name_as_released(unpacked, [name for name in released if name.endswith(".ipynb")])
    return unpacked


def _versions(
    uploads: Sequence[Upload], system: System, released: Collection[str]
) -> list[tuple[tuple[int, bool, int], Parts, Upload]]:
    """Each upload's place in time, and its path without what the LMS added to a repeated name."""
    names = {upload.parts[-1] for upload in uploads}
    versions = []
    for upload in uploads:
        *folders, name = upload.parts
        number = 0
        if name not in released and system in REPEAT and (added := REPEAT[system].search(name)):
            original = name[: added.start()] + name[added.end() :]
            # data-1.csv may well be the student's own name for a file, but no module is called so.
            repeats = may_be_work(upload.item) and original in names
            if original in released or repeats or name.endswith(".py"):
                name, number = original, int(added[1]) if added[1].isdecimal() else 0
        versions.append(((upload.version, upload.late, number), (*folders, name), upload))
    return versions


def _open_zips(unpacked: UnpackedFiles, released: Collection[str]) -> None:
    """Replace the zips that hold work by their files. Any other zip is the notebook's data."""
    for parts in [p for p in unpacked.files if is_zip(p[-1]) and p[-1] not in released]:
        try:
            items = taking_python(unzip(unpacked.files[parts], SUBMISSION), unpacked.takes_python)
            if not any(map(may_be_work, items)):
                continue
            size = sum(item.size for item in items) + sum(map(len, unpacked.files.values()))
            SUBMISSION.check(size, len(items) + len(unpacked.files))
        except Refused as reason:
            if (line := f"{parts[-1]} {reason}") not in unpacked.left_out:
                unpacked.left_out.append(line)
            continue
        del unpacked.files[parts]
        top = shared_folders([item.parts for item in items])
        taken = {one[: len(parts)] for one in unpacked.files}
        clash = any((*parts[:-1], item.parts[top]) in taken for item in items)
        folder = parts if clash else parts[:-1]
        for item in items:
            unpacked.add((*folder, *item.parts[top:]), item, f" in {parts[-1]}")


def _name_as_released(unpacked: UnpackedFiles, notebooks: Sequence[str]) -> None:
    """Rename a lone notebook. Where there are several, grading tells them apart by their cells."""
    if len(notebooks) == 1 and len(unpacked.notebooks) == 1:
        [parts] = unpacked.notebooks
        unpacked.files[*parts[:-1], notebooks[0]] = unpacked.files.pop(parts)
