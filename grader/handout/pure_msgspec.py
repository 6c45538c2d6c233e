"""The little of msgspec that `checks` uses, in pure Python, since a hand-out can install nothing.

It reads only what a release or its own process wrote, so it checks just enough to tell types apart.
"""

import base64
import dataclasses
import json as _json
import typing
from functools import cache
from types import SimpleNamespace, UnionType
from typing import Any, ClassVar, Literal, Union


class DecodeError(ValueError):
    pass


class Raw(bytes):
    """JSON that is left as it is."""


class Struct:
    _array_like: ClassVar[bool] = False
    _tag: ClassVar[str | bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        cls._array_like = options.get("array_like", cls._array_like)
        cls._tag = options.get("tag", cls._tag)
        for name, default in list(vars(cls).items()):
            if isinstance(default, list | dict) and not name.startswith("_"):
                setattr(cls, name, dataclasses.field(default_factory=default.copy))
        dataclasses.dataclass(frozen=options.get("frozen", False))(cls)


def _tag(kind: type[Struct]) -> list[str]:
    return [kind.__name__ if kind._tag is True else kind._tag] if kind._tag else []


@cache
def _fields(kind: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return _json.loads(value) if isinstance(value, Raw) else base64.b64encode(value).decode()
    kind: Any = type(value)
    fields = {name: getattr(value, name) for name in _fields(kind)}
    if kind._array_like:
        return [*_tag(kind), *fields.values()]
    return dict(zip(["type"], _tag(kind), strict=False)) | fields


def _fits(data: Any, kind: Any) -> bool:
    """Whether JSON data is meant for this member of a union."""
    if isinstance(kind, type) and issubclass(kind, Struct):
        if kind._array_like:
            return isinstance(data, list) and data[: len(_tag(kind))] == _tag(kind)
        return isinstance(data, dict) and _tag(kind) in ([], [data.get("type")])
    return type(data) is kind


def _convert(data: Any, kind: Any) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (Union, UnionType):
        [member] = [part for part in parts if _fits(data, part)]
        return _convert(data, member)
    if origin is dict:
        return {key: _convert(item, parts[1]) for key, item in data.items()}
    if origin is list or (origin is tuple and parts[-1] is Ellipsis):
        return origin(_convert(item, parts[0]) for item in data)
    if origin is tuple:
        return tuple(map(_convert, data, parts))
    if origin is Literal:
        return data
    if issubclass(kind, bytes):
        return Raw(encode(data)) if kind is Raw else base64.b64decode(data)
    if issubclass(kind, Struct):
        fields = _fields(kind)
        if kind._array_like:
            data = dict(zip(fields, data[len(_tag(kind)) :], strict=False))
        return kind(**{name: _convert(data[name], fields[name]) for name in fields if name in data})
    return float(data) if kind is float else data


def encode(value: object) -> bytes:
    return _json.dumps(value, default=_as_json, separators=(",", ":"), ensure_ascii=False).encode()


def decode(data: bytes, *, type: Any) -> Any:
    try:
        return _convert(_json.loads(data), type)
    except (AttributeError, TypeError, ValueError) as error:
        raise DecodeError(str(error)) from error


def _decoder(kind: Any) -> SimpleNamespace:
    return SimpleNamespace(decode=lambda data: decode(data, type=kind))


json = SimpleNamespace(encode=encode, decode=decode, Decoder=_decoder)
structs = SimpleNamespace(replace=dataclasses.replace)
