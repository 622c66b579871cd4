"""Derived ids: what is sent twice has the same id twice."""

from hashlib import sha1
from uuid import UUID

import msgspec


def derive_id(parent: UUID, name: str) -> UUID:
    """`uuid.uuid5` in less than half the time."""
    digest = bytearray(sha1(parent.bytes + name.encode(), usedforsecurity=False).digest()[:16])
    digest[6] = digest[6] & 0x0F | 0x50
    digest[8] = digest[8] & 0x3F | 0x80
    return msgspec.convert(digest, UUID)


def derive_text(parent: str, name: str) -> str:
    """The same from text to text, which is quicker than making the two UUIDs."""
    own = sha1(bytes.fromhex(parent.replace("-", "")) + name.encode(), usedforsecurity=False).hexdigest()
    return f"{own[:8]}-{own[8:12]}-5{own[13:16]}-{'89ab'[int(own[16], 16) & 3]}{own[17:20]}-{own[20:32]}"
