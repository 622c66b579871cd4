"""The notifier's settings."""

from typing import Annotated, Self

from pydantic import AnyUrl, Field, UrlConstraints, model_validator

from duely_notifier.subscriptions.models import Address
from duely_outbound.settings import OutboundSettings
from duely_platform.settings import ServiceUrl

# Ends the URL of a relay that is trusted with plain text.
TLS_OFF = "tls=off"
SmtpUrl = Annotated[AnyUrl, UrlConstraints(allowed_schemes=["smtp", "smtps"], host_required=True)]


class NotifierSettings(OutboundSettings):
    runner_url: ServiceUrl
    public_url: ServiceUrl | None = None
    smtp_url: SmtpUrl | None = Field(None, repr=False)
    smtp_from: Address | None = None

    @model_validator(mode="after")
    def _mail_is_whole(self) -> Self:
        if (self.smtp_url is None) != (self.smtp_from is None):
            raise ValueError("DUELY_SMTP_URL and DUELY_SMTP_FROM: set both or neither")
        url = self.smtp_url
        if url and (url.path not in (None, "/") or url.query not in (None, "", TLS_OFF) or url.fragment):
            raise ValueError(
                f"DUELY_SMTP_URL: must end with the host, the port or ?{TLS_OFF}; percent-encode the user and password"
            )
        if url and url.query == TLS_OFF and (url.scheme == "smtps" or url.username or url.password):
            raise ValueError(f"DUELY_SMTP_URL: ?{TLS_OFF} is only for smtp:// with no user or password")
        return self
