"""The client of Duely's API."""

import os
from collections.abc import Callable
from typing import Self, cast

import httpx

from duely._connection import Connection, route
from duely._waits import BlockingWaits, Waits
from duely.errors import DuelyError
from duely.resources.account import Audit, Keys
from duely.resources.batches import Batches
from duely.resources.jobs import Jobs
from duely.resources.notifications import Deliveries, Subscriptions
from duely.resources.operator import DeadLetters, Partners, Recoveries
from duely.resources.runs import Runs
from duely.resources.schedules import Schedules
from duely.results import Me
from duely.search import Found, find

DEFAULT_URL = "http://127.0.0.1:8080"


class Client:
    """`url` and `key` default to DUELY_URL and DUELY_KEY.

    `partners`, `dead_letters`, `recovery` and `operator_audit` need the admin token as `key`.
    `timeout` bounds each silence, in seconds. `retries` bounds the repeats of a request that is safe to repeat.
    """

    _waits: Callable[..., Waits] = BlockingWaits

    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout: float = 60, retries: int = 4
    ) -> None:
        # An empty address or key is a mistake, and must not act where, or as whom, the environment says.
        self.url = (os.environ.get("DUELY_URL") or DEFAULT_URL) if url is None else url
        key = (os.environ.get("DUELY_KEY", "") if key is None else key).strip()
        if not key:
            raise DuelyError("there is no key: give one, or set DUELY_KEY")
        if not (key.isascii() and key.isprintable()):
            raise DuelyError("the key holds a character that is not printable ASCII")
        waits = self._waits(
            _address(self.url),
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
        )
        self._api = Connection(waits, retries)
        self.jobs = Jobs(self._api)
        self.schedules = Schedules(self._api)
        self.runs = Runs(self._api)
        self.batches = Batches(self._api)
        self.subscriptions = Subscriptions(self._api)
        self.deliveries = Deliveries(self._api)
        self.keys = Keys(self._api)
        self.audit = Audit(self._api, route("audit"))
        self.operator_audit = Audit(self._api, route("admin", "audit"))
        self.partners = Partners(self._api)
        self.dead_letters = DeadLetters(self._api)
        self.recovery = Recoveries(self._api)

    def me(self) -> Me:
        """The partner whose key this is, and the key's role."""
        return cast(Me, self._api.get(route("me")))

    def find(self, text: str, *, limit: int = 20, batches: int = 10) -> Found:
        """The schedules, deleted ones too, the runs and the records that an id, a reference or a label's value finds.

        It gives up to `limit` of each. The newest `batches` are also read for records that hold the text.
        """
        return find(self.schedules, self.runs, self.batches, text, limit, batches)

    def close(self) -> None:
        self._api.waits.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _address(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        url.host.encode("idna")  # as the socket will
    except (httpx.InvalidURL, UnicodeError) as error:
        raise DuelyError(f"Duely's address is not a URL: {error}") from None
    # httpx would send a user and password in place of the key.
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise DuelyError(f"Duely's address must look like {DEFAULT_URL}")
    # The socket would wrap it round, and the key would go to another port.
    if url.port is not None and not 0 < url.port < 2**16:
        raise DuelyError(f"Duely's address has the port {url.port}, which must be from 1 to 65535")
    # Every request would be a 404, which reads as "there is no such job".
    if (last := url.path.rstrip("/").rpartition("/")[2]) in ("v1", "console", "docs"):
        raise DuelyError(f"Duely's address must end before /{last}")
    return url
