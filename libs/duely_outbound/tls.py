"""TLS with a private authority or a client certificate."""

import secrets
import ssl
import tempfile
from functools import lru_cache

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

_REFUSALS = (
    "CERTIFICATE_REQUIRED",
    "UNKNOWN_CA",
    "BAD_CERTIFICATE",
    "CERTIFICATE_EXPIRED",
    "CERTIFICATE_REVOKED",
    "CERTIFICATE_UNKNOWN",
    "UNSUPPORTED_CERTIFICATE",
)


class BadTls(ValueError):
    def __init__(self, field: str, cause: str) -> None:
        super().__init__(cause)
        self.field = field


@lru_cache(maxsize=128)
def context_of(ca: str | None, cert: str | None, key: str | None) -> ssl.SSLContext:
    """Takes PEM. `ca` is trusted beside the system's authorities. It blocks for some milliseconds."""
    context = ssl.create_default_context()
    try:
        if ca:
            context.load_verify_locations(cadata=ca[max(ca.find("-----BEGIN"), 0) :])
    except (ssl.SSLError, ValueError, TypeError):
        raise BadTls("ca", "must be one or more certificates in PEM") from None
    if cert and key:
        _load_certificate(context, cert, key)
    return context


def _load_certificate(context: ssl.SSLContext, cert: str, key: str) -> None:
    try:
        private = serialization.load_pem_private_key(key.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise BadTls("key", "must be a private key in PEM, with no passphrase") from None
    # `ssl` reads a key only from a file, so it is written under a passphrase that is then forgotten.
    passphrase = secrets.token_hex(32).encode()
    encryption = serialization.BestAvailableEncryption(passphrase)
    with tempfile.NamedTemporaryFile() as file:
        file.write(f"{cert}\n".encode())
        file.write(private.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption))
        file.flush()
        try:
            context.load_cert_chain(file.name, password=passphrase)
        except ssl.SSLError:
            raise BadTls("cert", "must be a certificate in PEM that belongs to the key") from None


def is_refused_certificate(error: BaseException | None) -> bool:
    """In TLS 1.3 a request leaves before the server judges the certificate. Such an alert shows that it went unread."""
    while error and not (isinstance(error, ssl.SSLError) and getattr(error, "reason", None)):
        error = error.__cause__
    return isinstance(error, ssl.SSLError) and error.reason.partition("_ALERT_")[2] in _REFUSALS
