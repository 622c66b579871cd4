"""Signatures, as Standard Webhooks describes them."""

import base64
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from standardwebhooks import Webhook


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def signature_headers(signing_secrets: Sequence[str], message_id: str, body: bytes) -> dict[str, str]:
    """One signature for each secret, so that a receiver with either passes during a rotation."""
    now = datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(message_id, now, body) for secret in signing_secrets),
    }
