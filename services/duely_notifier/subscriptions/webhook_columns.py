"""A webhook that was given, as it is stored: what was hidden is kept, and what is secret is sealed."""

from typing import NamedTuple
from uuid import uuid4

from yarl import URL

from duely_notifier.subscriptions.models import Format, Webhook
from duely_notifier.subscriptions.sealed_secrets import Credentials, open_credentials, seal_credentials
from duely_notifier.subscriptions.store import StoredSubscription
from duely_notifier.subscriptions.views import only_origin
from duely_outbound.given_headers import HIDDEN
from duely_platform.http.problems import invalid
from duely_platform.secrets.vault import SealedWithAnotherKey, Vault


class WebhookColumns(NamedTuple):
    url: str | None = None
    format: Format = "cloudevents"
    header_names: tuple[str, ...] = ()
    credentials: bytes | None = None

    @classmethod
    def of(cls, row: StoredSubscription) -> "WebhookColumns":
        return cls(row.url, row.format, tuple(row.header_names), row.credentials)


def store_webhook(vault: Vault, given: Webhook | None, old: WebhookColumns) -> tuple[WebhookColumns, list[str]]:
    """The columns, and the names of the headers that get another value. The guard has checked the URL's form."""
    if given is None:
        return WebhookColumns(), []
    try:
        kept = open_credentials(vault, old.credentials)
    except SealedWithAnotherKey:
        kept = Credentials()
    url = _whole_url(given, old, kept)
    headers = _whole_headers(given, old, kept)
    new = Credentials(headers, url if given.format == "slack" else None)
    if new.url:
        # Each URL has its own stand-in, so that the old one's failures and 410 do not count against a new one.
        url = old.url if old.url and new.url == kept.url else only_origin(url, uuid4().hex)
    sealed = old.credentials if new == kept != Credentials() else seal_credentials(vault, new)
    changed = [name for name in old.header_names if name in headers and headers[name] != kept.headers.get(name)]
    return WebhookColumns(url, given.format, tuple(sorted(headers)), sealed), changed


def _whole_url(given: Webhook, old: WebhookColumns, kept: Credentials) -> str:
    if not given.url.endswith(f"/{HIDDEN}"):
        return given.url
    stored = kept.url if old.format == "slack" else old.url
    if stored is None or given.url != only_origin(stored):
        raise invalid("webhook.url", f"{HIDDEN} stands for a stored URL, and there is none at this host; give it whole")
    if kept.url and given.format != "slack":
        raise invalid("webhook.url", 'is secret, and this format would show it; give it whole, or "format": "slack"')
    return stored


def _whole_headers(given: Webhook, old: WebhookColumns, kept: Credentials) -> dict[str, str]:
    for name in (name for name, value in given.headers.items() if value == HIDDEN):
        if not old.url or name not in kept.headers:
            raise invalid(f"webhook.headers.{name}", f"{HIDDEN} stands for a stored value, and there is none; give it")
        if _origin(given.url) != _origin(old.url):
            raise invalid(f"webhook.headers.{name}", "is not sent to another scheme, host or port unless given again")
    return {name: kept.headers[name] if value == HIDDEN else value for name, value in given.headers.items()}


def _origin(text: str) -> tuple[str, str | None, int | None]:
    url = URL(text)
    return url.scheme, url.raw_host, url.port
