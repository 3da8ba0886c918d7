"""Domain values as bytes: JSON for events, MessagePack for the blobs that hold raw output."""

from functools import cache, lru_cache
from typing import Any, TypeVar

import msgspec

from crossver.domain.encoding import encoded
from crossver.domain.targets.versions import Version

T = TypeVar("T")

_version = lru_cache(maxsize=1024)(Version)


def _plain(value: object) -> str:
    if isinstance(value, Version):
        return str(value)
    raise TypeError(f"{type(value).__name__} cannot be stored")


def _typed(kind: type, value: Any) -> Version:
    return _version(value)


_json = msgspec.json.Encoder(enc_hook=_plain)
_packed = msgspec.msgpack.Encoder(enc_hook=_plain)


def to_json(value: object) -> str:
    return _json.encode(encoded(value)).decode()


@cache
def _json_decoder(kind: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(kind, dec_hook=_typed)


def from_json(text: str | bytes, kind: type[T]) -> T:
    value: T = _json_decoder(kind).decode(text)  # type: ignore[arg-type]
    return value


def pack(value: object) -> bytes:
    return _packed.encode(encoded(value))


def unpack(content: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_typed)
