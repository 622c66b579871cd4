"""A subscription's signing secrets, as its `secret` column holds them."""

import msgspec

from duely_chassis.vault import Vault
from duely_outbound.signing import SigningSecrets


def seal_secrets(vault: Vault, secrets: SigningSecrets) -> bytes:
    return vault.seal(msgspec.json.encode(secrets))


def open_secrets(vault: Vault, sealed: bytes) -> SigningSecrets:
    return msgspec.json.decode(vault.open(sealed), type=SigningSecrets)
