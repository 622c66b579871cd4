"""`client.subscriptions` and `client.deliveries`. A subscription's name may stand for its id."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Unpack, cast
from uuid import UUID

from duely._connection import Resource, route
from duely.inputs import AnyOf, Id, SubscriptionChanges, SubscriptionOptions
from duely.results import (
    Delivery,
    DeliveryState,
    DeliveryWithEvent,
    RetriedDeliveries,
    SentTest,
    Subscription,
    SubscriptionWithSecret,
)


class Subscriptions(Resource):
    def create(
        self, events: list[str], *, idempotency_key: str | None = None, **options: Unpack[SubscriptionOptions]
    ) -> SubscriptionWithSecret:
        """Give one of `webhook`, `email` and `listener`. Keep the `signing_secret`: it is shown once."""
        body = {"events": events, **options}
        return cast(SubscriptionWithSecret, self._api.create(route("subscriptions"), body, idempotency_key))

    def get(self, id: Id) -> Subscription:
        return cast(Subscription, self._api.get(route("subscriptions", id)))

    def list(self, *, name: AnyOf[str] = None, owner: AnyOf[str] = None) -> Iterator[Subscription]:
        return self._api.pages(route("subscriptions"), {"name": name, "owner": owner})

    def test(self, id: Id) -> SentTest:
        """Send a test event now. A receiver's failure is not raised: look at `delivered`."""
        return cast(SentTest, self._api.send("POST", route("subscriptions", id, "test")))

    def update(self, id: Id, *, if_match: str | None = None, **changes: Unpack[SubscriptionChanges]) -> Subscription:
        """Each field given is replaced whole. With the `etag` as `if_match`, an edit since then makes it a 412."""
        return cast(Subscription, self._api.edit(route("subscriptions", id), changes, if_match))

    def dry_run(self, fields: Mapping[str, Any], id: Id | None = None, *, assume_job: bool = False) -> dict[str, Any]:
        """Try `create` with these fields, or `update` if `id` is given. The reply's `dry_run` has the difference."""
        return self._api.dry_run("subscriptions", id, fields, assume_job)

    def delete(self, id: Id) -> None:
        self._api.send("DELETE", route("subscriptions", id))

    def rotate_secret(self, id: Id) -> SubscriptionWithSecret:
        """Webhooks are signed with the old secret too, for a day."""
        return cast(SubscriptionWithSecret, self._api.send("POST", route("subscriptions", id, "rotate-secret")))


class Deliveries(Resource):
    def get(self, id: Id) -> DeliveryWithEvent:
        return cast(DeliveryWithEvent, self._api.get(route("deliveries", id)))

    def list(self, *, subscription_id: AnyOf[Id] = None, state: AnyOf[DeliveryState] = None) -> Iterator[Delivery]:
        return self._api.pages(route("deliveries"), {"subscription_id": subscription_id, "state": state})

    def retry(self, id: Id) -> DeliveryWithEvent:
        """Send it now, even if it was delivered."""
        return cast(DeliveryWithEvent, self._api.send("POST", route("deliveries", id, "retry")))

    def retry_many(
        self,
        *,
        id: AnyOf[Id] = None,
        subscription_id: AnyOf[Id] = None,
        state: AnyOf[Literal["failed", "retrying"]] = None,
    ) -> RetriedDeliveries:
        """Send up to 10,000 now. Unless you give `state`, only the failed ones."""
        given = {"id": id, "subscription_id": subscription_id, "state": state}
        which = {
            name: [one] if isinstance(one, str | UUID) else [*one] for name, one in given.items() if one is not None
        }
        return cast(RetriedDeliveries, self._api.send("POST", route("deliveries", "retry"), which))
