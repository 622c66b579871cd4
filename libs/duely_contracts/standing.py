"""What the gateway tells each service of a partner. A service keeps the highest `version` that it has been told."""

from datetime import datetime

from pydantic import BaseModel

# Each service takes `PUT PATH/{id}`, and answers 204 once the standing applies to all work that starts from then on.
PATH = "/internal/partners"
MOST_SUSPENSIONS = 100


class Suspension(BaseModel):
    since: datetime
    until: datetime | None


class Standing(BaseModel):
    version: int
    suspended: bool  # a closed partner is, too
    handlers: list[str]
    # A gateway that has not been upgraded yet tells only the runner, and none of these.
    email_recipients: list[str] = []
    suspensions: list[Suspension] = []  # the latest, in order, since a service may have been away for a whole one
    closed_at: datetime | None = None
