"""Checks where a job points, and works out which secrets it keeps."""

import asyncio

from yarl import URL

from duely.registry import HANDLERS
from duely_contracts.identity import Identity
from duely_outbound.given_headers import HIDDEN
from duely_outbound.guard import Guard, Refused
from duely_outbound.tls import BadTls, context_of
from duely_platform.http.problems import invalid
from duely_runner.calls.built_in import BUILT_IN
from duely_runner.jobs.http_models import Http
from duely_runner.jobs.models import NewJob
from duely_runner.jobs.store import JobSecrets


def check(job: NewJob, partner: Identity, guard: Guard) -> None:
    if job.http:
        _check_urls(job.http, guard.of(partner.id))
    elif job.handler not in BUILT_IN and not (job.handler in HANDLERS and partner.may_use(job.handler)):
        usable = ", ".join(name for name in sorted(HANDLERS) if name in BUILT_IN or partner.may_use(name))
        raise invalid("handler", f"{job.handler} is not installed, or not granted to you; you may use {usable}")


def _check_urls(http: Http, guard: Guard) -> None:
    of_check = "check.url" if http.check else "reconcile_url"
    texts = {
        "url": http.url,
        of_check: http.check_url,
        "oauth2.token_url": http.oauth2.token_url if http.oauth2 else None,
    }
    urls = {}
    for field, text in texts.items():
        try:
            urls[field] = None if text is None else guard.check_url(text).with_fragment(None)
        except Refused as error:
            raise invalid(f"http.{field}", str(error)) from None
    if "{{" in (texts["oauth2.token_url"] or ""):
        raise invalid("http.oauth2.token_url", "may not hold {{…}}, as one token serves all runs")
    if (urls["url"], http.method) == (urls[of_check], http.check.method if http.check else "POST"):
        raise invalid(f"http.{of_check}", "must differ from url, or a check could be taken for an order")


def check_kept_secret(new: Http | None, old: Http | None) -> None:
    """Or whoever may edit the job could have its secret sent to them."""
    if new and old and new.oauth2 and old.oauth2 and new.oauth2.client_secret == HIDDEN:
        urls = URL(new.oauth2.token_url), URL(old.oauth2.token_url)
        if len({(url.scheme, url.raw_host, url.port) for url in urls}) > 1:
            raise invalid("http.oauth2.client_secret", "is not sent to another scheme, host or port unless given again")


async def secrets_of(http: Http | None, old: JobSecrets) -> JobSecrets:
    """A job that is read, changed and sent back keeps the values that it was not shown."""
    if http is None:
        return JobSecrets(old.signing, {})
    headers = {name: old.headers.get(name, value) if value == HIDDEN else value for name, value in http.headers.items()}
    templated = [
        name for name, value in http.headers.items() if "{{" in value or (value == HIDDEN and name in old.templated)
    ]
    client_secret = _kept("oauth2.client_secret", http.oauth2.client_secret if http.oauth2 else None, old.client_secret)
    key = _kept("tls.key", http.tls.key if http.tls else None, old.tls_key)
    if http.tls:
        try:
            await asyncio.to_thread(context_of, http.tls.ca, http.tls.cert, key)
        except BadTls as error:
            raise invalid(f"http.tls.{error.field}", str(error)) from None
    return JobSecrets(old.signing, headers, templated, client_secret, key)


def _kept(field: str, given: str | None, stored: str | None) -> str | None:
    if given == HIDDEN and stored is None:
        raise invalid(f"http.{field}", f"{HIDDEN} only stands in for a stored value, and there is none")
    return stored if given == HIDDEN else given
