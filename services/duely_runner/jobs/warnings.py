"""What is allowed in a job, and probably not meant."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta

from yarl import URL

from duely_outbound.given_headers import HIDDEN
from duely_outbound.guard import Guard
from duely_platform.db.database import Database, Transaction
from duely_platform.http.warnings import Caution
from duely_runner.jobs.store import LockedJob, StoredJob, rules_of, sql
from duely_runner.requests.shape import read_shape

# An order passes through two services, each of which may be about to poll, before it starts.
_SHORTEST_EXPIRY = timedelta(seconds=5)
_202_NOTED_EVERY = timedelta(hours=1)
# A monthly job must keep its warning from one month to the next.
_202_SHOWN_FOR = timedelta(days=45)


def of_settings(job: StoredJob, headers: Mapping[str, str], guard: Guard) -> list[Caution]:
    found, oauth2 = {}, read_shape(job.shape).oauth2
    urls = [URL(url) for url in (job.url, job.reconcile_url, oauth2 and oauth2.token_url) if url]
    exposed = [url.host for url in urls if url.scheme == "http" and guard.looks_public(url.raw_host or "")]
    if (headers or oauth2) and exposed:
        found["plain_http"] = (
            f"Calls to {exposed[0]} are not encrypted, so others can read the job's headers, and any password in them. "
            "Use an address that starts with https://."
        )
    if copied := [name for name, value in headers.items() if value == HIDDEN]:
        found["hidden_header"] = (
            f"The header {copied[0]} is sent as the word {HIDDEN}, which only stands in for a stored value. "
            "Give its real value."
        )
    if job.expires_after is not None and job.expires_after < _SHORTEST_EXPIRY:
        found["expires_at_once"] = (
            f"Runs expire less than {_SHORTEST_EXPIRY.seconds} seconds after they are due. "
            "Starting one can take that long, so some or all would be skipped."
        )
    declines = rules_of(job).declines
    if declines and job.expires_after is not None and sum(declines.retry_after, timedelta(0)) >= job.expires_after:
        found["expires_before_last_try"] = (
            "Runs expire before the last try that declines.retry_after asks for, so that try would never be made."
        )
    return [Caution(code=code, detail=detail) for code, detail in found.items()]


def of_replies(job: StoredJob) -> list[Caution]:
    if job.got_202_at is None or job.got_202_at < datetime.now(UTC) - _202_SHOWN_FOR:
        return []
    detail = (
        f"The endpoint answered 202 on {job.got_202_at:%Y-%m-%d}, and such a run counts as done, though 202 usually "
        'means that the work has only begun. With "wait" on the job, the run would wait for your report of its outcome.'
    )
    return [Caution(code="gets_202", detail=detail)]


async def note_202(db: Database, jobs: Iterable[LockedJob]) -> None:
    """Takes each job, as it was claimed, whose 202 has been taken to mean done."""
    for id_ in {job.id for job in jobs if job.got_202_at is None or job.got_202_at < job.now - _202_NOTED_EVERY}:
        await sql.note_202(db, id=id_)


async def of_edit(tx: Transaction, before: StoredJob, after: StoredJob) -> list[Caution]:
    moved = (before.url, before.call_mark, before.handler) != (after.url, after.call_mark, after.handler)
    if not (moved and await sql.has_runs_in_doubt(tx, partner_id=after.partner_id, id=after.id)):
        return []
    detail = (
        "Some unfinished runs may already have taken effect as the job called before. A new place or reference "
        "may show nothing of them, so they need review unless their old check can still be asked."
    )
    return [Caution(code="runs_in_doubt", detail=detail)]
