"""Encodes and decodes domain values. Events are JSON, and blobs that may hold raw output are MessagePack."""

from functools import cache, lru_cache
from typing import Any, TypeVar

import msgspec

from crossver.domain.encoding import encoded
from crossver.domain.targets.versions import Version

T = TypeVar("T")

_cached_version = lru_cache(maxsize=1024)(Version)


def _encode_version(value: object) -> str:
    if isinstance(value, Version):
        return str(value)
    raise TypeError(f"{type(value).__name__} cannot be stored")


def _decode_version(kind: type, value: Any) -> Version:
    return _cached_version(value)


_json_encoder = msgspec.json.Encoder(enc_hook=_encode_version)
_msgpack_encoder = msgspec.msgpack.Encoder(enc_hook=_encode_version)


def to_json(value: object) -> str:
    return _json_encoder.encode(encoded(value)).decode()


@cache
def _json_decoder(kind: type[T]) -> msgspec.json.Decoder[T]:
    return msgspec.json.Decoder(kind, dec_hook=_decode_version)


def from_json(text: str | bytes, kind: type[T]) -> T:
    value: T = _json_decoder(kind).decode(text)  # type: ignore[arg-type]
    return value


def pack(value: object) -> bytes:
    return _msgpack_encoder.encode(encoded(value))


def unpack(content: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_decode_version)
