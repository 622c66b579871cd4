"""The email channel: the event as plain text, through the operator's SMTP server."""

import asyncio
import ssl
from email.message import EmailMessage
from email.utils import format_datetime
from ipaddress import ip_address
from urllib.parse import unquote

import aiosmtplib
import msgspec
from pydantic import AnyUrl

from duely_contracts.events import Event
from duely_notifier.channels.words import link_to, words_of
from duely_notifier.deliveries.attempt import TIMEOUT_SECONDS, Attempt, Outcome, failure
from duely_notifier.settings import TLS_OFF


class _NoTls(Exception):
    pass


class Mail:
    def __init__(self, url: AnyUrl | None, sender: str | None, public_url: str | None = None) -> None:
        self._url = url
        self._sender = sender
        self._public_url = public_url

    async def send(self, delivery: Attempt, to: list[str]) -> Outcome:
        """Errors give codes and never the server's words, which may repeat the credentials."""
        if not (self._url and self._sender):
            return failure(delivery.attempt, "the operator has not set DUELY_SMTP_URL")
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                refused = await _submit(self._url, _compose(delivery, self._sender, to, self._public_url), to)
        except _NoTls:
            return failure(delivery.attempt, "the mail server offers no STARTTLS, which DUELY_SMTP_URL requires")
        except aiosmtplib.SMTPRecipientsRefused as error:
            return failure(delivery.attempt, _refusal({one.recipient: one.code for one in error.recipients}))
        except aiosmtplib.SMTPResponseException as error:
            return failure(delivery.attempt, f"the mail server answered {error.code}", error.code)
        except (aiosmtplib.SMTPException, OSError, ValueError) as error:
            return failure(delivery.attempt, _no_session(error))
        if any(code < 500 for code in refused.values()):
            return failure(delivery.attempt, _refusal(refused))
        # One mailbox that is gone for good must not make the other recipients get the mail again and again.
        return Outcome("delivered", 250, _refusal(refused) if refused else None)


async def _submit(url: AnyUrl, message: EmailMessage, to: list[str]) -> dict[str, int]:
    """Returns the recipients that were refused."""
    host, tls = (url.host or "").strip("[]"), url.scheme == "smtps"
    port = url.port or (465 if tls else 587)
    async with aiosmtplib.SMTP(hostname=host, port=port, use_tls=tls, start_tls=False) as server:
        if not tls and url.query != TLS_OFF:
            await server.ehlo()
            if server.supports_extension("starttls"):
                await server.starttls()
            elif url.username or not _is_loopback(host):
                raise _NoTls
        if url.username:
            await server.login(unquote(url.username), unquote(url.password or ""))
        refused, _ = await server.send_message(message, recipients=to)
    return {address: reply.code for address, reply in refused.items()}


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _no_session(error: Exception) -> str:
    cause = error.__cause__ or error
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"the mail server's certificate is not trusted: {cause.verify_message}"
    return f"no mail session could be completed: {type(error).__name__}"


def _refusal(codes: dict[str, int]) -> str:
    return "the mail server refused " + ", ".join(f"{address} ({code})" for address, code in codes.items())


def _compose(delivery: Attempt, sender: str, to: list[str], public_url: str | None) -> EmailMessage:
    """Users' text goes only into the body."""
    event = msgspec.json.decode(delivery.body, type=Event)
    message = EmailMessage()
    message["From"] = sender
    message["To"] = ", ".join(to)
    message["Subject"] = f"[Duely] {event.type} {event.subject}"
    message["Date"] = format_datetime(event.time)
    message["Message-ID"] = f"<{delivery.id}@{sender.partition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    facts = {"type": event.type, "time": event.time, **msgspec.to_builtins(event.data)}
    facts |= {"event_id": event.id, "subscription_id": delivery.subscription_id}
    # As JSON, so that a line break in a value cannot pass for another fact.
    lines = (f"{name}: {msgspec.json.encode(value).decode()}\n" for name, value in facts.items())
    opening = "\n".join(filter(None, (*words_of(event), link_to(event, public_url))))
    message.set_content(f"{opening}\n\n" + "".join(lines), cte="quoted-printable")
    return message
