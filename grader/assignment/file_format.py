"""The format of our files under `.grader/`: MessagePack of a version number and a value."""

from pathlib import Path
from typing import TypeVar

import msgspec

from grader.errors import GraderError

FORMAT = 1
Value = TypeVar("Value")


def dumps(value: object) -> bytes:
    return msgspec.msgpack.encode((FORMAT, value))


def load(path: Path, kind: type[Value]) -> Value | None:
    """None if the file is absent or damaged: all of them can be made again."""
    try:
        version, value = msgspec.msgpack.decode(path.read_bytes(), type=tuple[int, msgspec.Raw])
        if version > FORMAT:
            raise GraderError(f"{path} was written by a newer grader.\nUpgrade this one.")
        return msgspec.msgpack.decode(value, type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
