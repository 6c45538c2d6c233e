"""The files that are handed out beside the notebooks. They are read only when asked for."""

import io
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from grader.errors import GraderError
from grader.file_tree import digest
from grader.files import copy_files, drafting, replace_folder

CHUNK = 1 << 20
STORE = "files"
"""The folder under `.grader/<assignment>/` for the copies that a snapshot refers to."""


class DataFiles(Mapping[str, bytes]):
    """By relative POSIX path. Most lie in `folder`, and those in `held` are in memory."""

    def __init__(
        self, held: Mapping[str, bytes] = {}, folder: Path = Path(), sizes: Mapping[str, int] = {}
    ) -> None:
        self.held, self.folder = dict(held), folder
        self.sizes = {**sizes, **{name: len(data) for name, data in held.items()}}

    @classmethod
    def scan(cls, folder: Path, ignore: Sequence[str]) -> "DataFiles":
        """The files in `folder` that nbgrader hands out with the notebooks."""

        def wanted(names: list[str]) -> list[str]:
            patterns = (*ignore, "*.ipynb")
            return [name for name in sorted(names) if not any(fnmatch(name, p) for p in patterns)]

        sizes: dict[str, int] = {}
        for parent, folders, names in os.walk(folder):
            folders[:] = wanted(folders)
            prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
            sizes |= {prefix + name: Path(parent, name).stat().st_size for name in wanted(names)}
        return cls(folder=folder, sizes=sizes)

    def __getitem__(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def __contains__(self, name: object) -> bool:
        return name in self.sizes

    def __iter__(self) -> Iterator[str]:
        return iter(self.sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def folders(self) -> set[str]:
        """Those that the files lie in, at any depth."""
        homes = {name.rpartition("/")[0] for name in self.sizes} - {""}
        return {home.rsplit("/", up)[0] for home in homes for up in range(home.count("/") + 1)}

    @cached_property
    def size(self) -> int:
        return sum(self.sizes.values())

    def with_files(self, files: Mapping[str, bytes]) -> "DataFiles":
        return DataFiles({**self.held, **files}, self.folder, self.sizes)

    def sources(self) -> dict[str, bytes | Path]:
        """The content of each file, or else where it lies."""
        return {name: self.held.get(name, self.folder / name) for name in self.sizes}

    def open(self, name: str) -> BinaryIO:
        if name in self.held:
            return io.BytesIO(self.held[name])
        if name not in self.sizes:
            raise KeyError(name)
        try:
            return (self.folder / name).open("rb")
        except FileNotFoundError as error:
            raise _lost(self.folder / name) from error

    def chunks(self, name: str) -> Iterator[bytes]:
        with self.open(name) as file:
            while chunk := file.read(CHUNK):
                yield chunk

    def has(self, name: str, data: bytes) -> bool:
        return self.sizes.get(name) == len(data) and self[name] == data

    def require_whole(self) -> None:
        for name in self.sizes.keys() - self.held.keys():
            path = self.folder / name
            if not path.is_file() or path.stat().st_size != self.sizes[name]:
                raise _lost(path)

    def packed(self) -> Iterator[bytes]:
        """The bytes that MessagePack makes of the files, sorted, without holding them all."""
        count = len(self.sizes)
        yield _header(count, b"\xde\xdf", 2) if count > 15 else bytes([0x80 | count])
        for name in sorted(self.sizes):
            size = len(text := name.encode(errors="surrogateescape"))
            yield (_header(size, b"\xd9\xda\xdb") if size > 31 else bytes([0xA0 | size])) + text
            yield _header(self.sizes[name], b"\xc4\xc5\xc6")
            yield from self.chunks(name)

    def digest(self, *, without: Sequence[str]) -> str:
        rest = self._without(without)
        return (
            self.folder.name if self._is_stored and not rest.held else digest([rest.packed()])[:16]
        )

    @property
    def _is_stored(self) -> bool:
        return self.folder.match(f".grader/*/{STORE}/*")

    def _without(self, names: Sequence[str]) -> "DataFiles":
        sizes = {name: size for name, size in self.sizes.items() if name not in names}
        return DataFiles({n: d for n, d in self.held.items() if n in sizes}, self.folder, sizes)

    def stored(self, store: Path, *, held: Sequence[str] = ()) -> "DataFiles":
        """The same files, with all but `held` in a folder of `store` that is named by content."""
        if self.folder.parent == store:
            return self
        moved = self._without(held)
        sizes = moved.sizes
        folder = store / self.digest(without=held)
        kept = DataFiles({name: self[name] for name in held if name in self}, folder, sizes)
        try:
            kept.require_whole()
        except GraderError:
            with drafting(folder) as draft:
                copy_files(draft, moved.sources())
                for name in sizes:  # `autograded/` links to them.
                    (draft / name).chmod(0o444)
            replace_folder(draft, folder)
        return kept

    def remove_other_copies(self) -> None:
        """Of files that are `stored`, remove what earlier releases left beside them."""
        for other in self.folder.parent.glob("*") if self._is_stored else ():
            if other != self.folder:
                shutil.rmtree(other, ignore_errors=True)


def _header(length: int, codes: bytes, width: int = 1) -> bytes:
    """Each of `codes` announces a length that is twice as wide as that of the one before."""
    while len(codes) > 1 and length >= 256**width:
        codes, width = codes[1:], 2 * width
    return codes[:1] + (length % (1 << 8 * width)).to_bytes(width)


def _lost(path: Path) -> GraderError:
    return GraderError(
        f"{path} is missing or has changed since the release.\nRelease the assignment again."
    )
