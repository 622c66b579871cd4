"""Which headers a partner may have sent with its calls and webhooks."""

import re

_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,200}")
_OURS = re.compile(
    r"host|connection|content-(length|type|encoding)|accept-encoding|transfer-encoding|te|trailer|upgrade|expect"
    r"|keep-alive|idempotency-key|webhook-.*|proxy-.*",
    re.IGNORECASE,
)


def check_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _NAME.fullmatch(name) or _OURS.fullmatch(name):
            raise ValueError(f"{name[:50]!r} is not a header that a job may set")
        if len(value) > 8000 or not (value.isascii() and value.isprintable()):
            raise ValueError(f"the value of {name} must be printable ASCII, of at most 8,000 characters")
    return headers
