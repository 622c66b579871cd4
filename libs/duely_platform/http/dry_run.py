"""`?dry_run=true`, for a route that has `dependencies=[DRY_RUN]` and does all its work in its database."""

from typing import Annotated, Any

import msgspec
from fastapi import Depends, Query, Response
from msgspec import Raw

from duely_platform.db.dry_run import DryRun, current_dry_run

_MEANING = (
    "Check the request and change nothing. The reply is the usual one, with an empty `etag`, and with "
    "`dry_run.before` and `dry_run.after`: the fields that would differ, as the audit log shows them."
)


async def _begin(dry_run: Annotated[bool, Query(description=_MEANING)] = False) -> None:
    current_dry_run.set(DryRun() if dry_run else None)


DRY_RUN = Depends(_begin)


def answer(tried: DryRun, usual: Response) -> Response:
    fields: dict[str, Any] = msgspec.json.decode(usual.body, type=dict[str, Raw])
    # The secret was never stored, and the tag would fit the next real edit, whoever makes it.
    fields |= {name: blank for name, blank in (("signing_secret", "(hidden)"), ("etag", "")) if name in fields}
    fields["dry_run"] = {"before": tried.before, "after": tried.after}
    return Response(msgspec.json.encode(fields), usual.status_code, media_type="application/json")
