"""The format of our files under `.grader/`: MessagePack of a version number and a value."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from grader.errors import GraderError

FORMAT = 2
Value = TypeVar("Value")


def dumps(value: object, describe: Callable[[Any], object] | None = None) -> bytes:
    """`describe` turns an object that is no dataclass into plain data."""
    return msgspec.msgpack.encode((FORMAT, value), enc_hook=describe)


def load(
    path: Path, kind: type[Value], rebuild: Callable[[type, Any], object] | None = None
) -> Value | None:
    """None if the file is absent or damaged: all of them can be made again."""
    try:
        version, value = msgspec.msgpack.decode(path.read_bytes(), type=tuple[int, msgspec.Raw])
        if version > FORMAT:
            raise GraderError(f"{path} was written by a newer grader.\nUpgrade this one.")
        return msgspec.msgpack.decode(value, type=kind, dec_hook=rebuild)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
