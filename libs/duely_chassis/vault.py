"""Encrypts the secrets that a service has to read again."""

import base64
import hashlib
from collections.abc import Sequence

from cryptography.fernet import Fernet, InvalidToken, MultiFernet


class SealedWithAnotherKey(Exception):
    def __init__(self) -> None:
        super().__init__("a stored secret was encrypted with a key that is not in DUELY_SECRET_KEY")


class Vault:
    """Seals with the first key, and opens with any."""

    def __init__(self, keys: Sequence[str]) -> None:
        digests = (hashlib.sha256(b"duely.vault:" + key.encode()).digest() for key in keys)
        self._fernet = MultiFernet([Fernet(base64.urlsafe_b64encode(digest)) for digest in digests])

    def seal(self, secret: bytes) -> bytes:
        return self._fernet.encrypt(secret)

    def open(self, sealed: bytes) -> bytes:
        try:
            return self._fernet.decrypt(sealed)
        except InvalidToken:
            raise SealedWithAnotherKey from None
