"""Computes the SHA-256 digests that identify content. Stores hold them, so the encoding must never change."""

import hashlib
import json
from typing import TypeAlias

Digest: TypeAlias = str


def canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def digest_of(content: bytes) -> Digest:
    return hashlib.sha256(content).hexdigest()
