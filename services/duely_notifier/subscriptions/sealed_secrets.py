"""A subscription's secrets, as its `secret` and `credentials` columns hold them."""

import msgspec

from duely_outbound.signing import SigningSecrets
from duely_platform.secrets.vault import Vault


def seal_secrets(vault: Vault, secrets: SigningSecrets) -> bytes:
    return vault.seal(msgspec.json.encode(secrets))


def open_secrets(vault: Vault, sealed: bytes) -> SigningSecrets:
    return msgspec.json.decode(vault.open(sealed), type=SigningSecrets)


class Credentials(msgspec.Struct):
    headers: dict[str, str] = {}
    url: str | None = None  # if it is itself a secret


def seal_credentials(vault: Vault, credentials: Credentials) -> bytes | None:
    return None if credentials == Credentials() else vault.seal(msgspec.json.encode(credentials))


def open_credentials(vault: Vault, sealed: bytes | None) -> Credentials:
    return msgspec.json.decode(vault.open(sealed), type=Credentials) if sealed else Credentials()
