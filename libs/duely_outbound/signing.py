"""Signatures, as Standard Webhooks describes them."""

import base64
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, Self

from msgspec import Struct
from pydantic import AfterValidator, Field
from standardwebhooks import Webhook

OVERLAP = timedelta(days=1)
_MOST_RETIRING = 5


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _check_secret(secret: str) -> str:
    with suppress(ValueError):
        if secret.startswith("whsec_") and 24 <= len(base64.b64decode(secret[6:], validate=True)) <= 64:
            return secret
    raise ValueError('must be "whsec_" and then 24 to 64 random bytes in base64, as from `openssl rand -base64 32`')


GivenSecret = Annotated[
    Annotated[str, AfterValidator(_check_secret)] | None,
    Field(description="Your own, in place of one that Duely makes. In an edit, a new one rotates the secret."),
]


class SigningSecrets(Struct):
    current: str
    # Each earlier secret, with the time until which it also signs.
    retiring: list[tuple[str, datetime]] = []

    @classmethod
    def new(cls, given: str | None = None) -> Self:
        return cls(given or new_secret())

    def rotated(self, given: str | None = None) -> Self:
        """To be given the current secret changes nothing."""
        if given == self.current:
            return self
        now = datetime.now(UTC)
        earlier = [(self.current, now + OVERLAP), *(old for old in self.retiring if old[1] > now)]
        return type(self)(given or new_secret(), earlier[:_MOST_RETIRING])

    def in_use(self) -> list[str]:
        return [self.current, *(secret for secret, until in self.retiring if until > datetime.now(UTC))]


def signature_headers(signing_secrets: Sequence[str], message_id: str, body: bytes) -> dict[str, str]:
    """One signature for each secret, so that a receiver can verify with the old or the new one in a rotation."""
    now = datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(message_id, now, body) for secret in signing_secrets),
    }
