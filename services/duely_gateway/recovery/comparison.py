"""Compares the gateway's partners with the copies that the services keep.

A service whose copy is earlier is told again. A later copy shows that the gateway has gone back, and is taken over.
"""

import asyncio
from collections.abc import Collection, Sequence
from uuid import UUID

from msgspec.structs import replace

from duely_contracts.recovery import TOLD_PATH, Told
from duely_gateway.access import partners, store
from duely_gateway.access.copies import PartnerCopy
from duely_gateway.access.partner_sync import PartnerSync, put
from duely_gateway.access.store import StoredPartner
from duely_gateway.proxy.upstream import Upstream
from duely_gateway.recovery.asking import Silent, ask
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_platform.recovery import partner_copies
from duely_platform.recovery.findings import Finding, add_to_do
from duely_platform.recovery.hold import Recovery
from duely_platform.recovery.partner_copies import KeptCopy

sql = load_sql(__file__, "comparison")
_all_partners = sql.rows("all_partners", StoredPartner)

_BEHIND = "The gateway's database has gone back in time: other services know of later changes to partners or keys."
_CHANGES = (
    "Revoke keys, suspend or close partners and change their grants again, where that was done in the forgotten "
    "stretch. Duely has redone only what a service that was not restored had heard of. "
    "Keys that were made in that stretch no longer work."
)
_NO_KEYS = "These partners were made in the forgotten stretch. They are back, but have no key: give each a new one."

_Copies = dict[UUID, PartnerCopy]


class Comparison:
    def __init__(self, recovery: Recovery, services: Sequence[Upstream], sync: PartnerSync) -> None:
        self._recovery, self._db, self._services, self._sync = recovery, recovery.db, services, sync
        self._findings: set[UUID] = set()
        self._due = {service.name for service in services}
        self._turn = asyncio.Lock()

    async def after(self, findings: Collection[UUID]) -> set[str]:
        """Compares, unless that was done since the start and since these findings. Returns the services left out."""
        async with self._turn:
            if not self._findings.issuperset(findings):
                self._findings.update(findings)
                self._due = {service.name for service in self._services}
            if self._due:
                self._due -= await self._compare([service for service in self._services if service.name in self._due])
            return set(self._due)

    async def untold(self) -> list[str]:
        return list(await sql.untold_services(self._db))

    async def release_scheduler(self, findings: Collection[UUID]) -> None:
        """After a restore it dispatches nothing until it hears that it knows every partner's standing."""
        for service in self._services:
            if service.name == "scheduler" and service.name not in {*await self.after(findings), *await self.untold()}:
                await put(service, TOLD_PATH, Told(ids=list(findings)))

    async def catch_up(self, finding: Finding) -> None:
        if silent := await self.after([finding.id]):
            raise ConnectionError(f"these services have not given their copies back: {', '.join(sorted(silent))}")
        await add_to_do(self._db, finding, "partner_changes", _CHANGES)
        if keyless := await sql.without_keys(self._db):
            await add_to_do(self._db, finding, "partners_without_keys", _NO_KEYS, keyless)

    async def _compare(self, services: Sequence[Upstream]) -> set[str]:
        answers = zip(services, await asyncio.gather(*map(_copies_in, services)), strict=True)
        kept = {service.name: copies for service, copies in answers if copies is not None}
        if not kept:
            return set()
        # Read after the copies, so that a change in between cannot make a copy look later.
        own = {row.id: row for row in await _all_partners(self._db)}
        revoked = {key for copies in kept.values() for copy in copies.values() for key in copy.revoked_keys}
        live = set(await sql.live_keys_among(self._db, ids=list(revoked)))
        later = {
            id_: max(((name, kept[name][id_]) for name in kept if id_ in kept[name]), key=_version)
            for id_ in {
                id_ for copies in kept.values() for id_, copy in copies.items() if _is_later(copy, own.get(id_), live)
            }
        }
        async with self._db.transaction() as tx:
            if later:
                await self._recovery.declare_in(tx, "behind", _BEHIND, proves_loss=True)
            for id_, (name, copy) in sorted(later.items()):
                await _take_over(tx, id_, name, copy, live)
            for name, copies in kept.items():
                ids = [
                    id_ for id_, row in own.items() if id_ not in copies or copies[id_].standing.version < row.version
                ]
                await sql.tell_again(tx, service=name, ids=ids)
            tx.wake(partners.SIGNAL)
        self._sync.compared.update(kept)
        await self._recovery.refresh()
        return set(kept)


async def _copies_in(service: Upstream) -> _Copies | None:
    copies: _Copies = {}
    after = UUID(int=0)
    try:
        while page := await ask(service, f"{partner_copies.PATH}?after={after}", list[KeptCopy]):
            copies |= {one.id: PartnerCopy.model_validate_json(one.content) for one in page}
            if len(page) < partner_copies.PAGE:
                break
            after = page[-1].id
    except Silent as silent:
        return {} if silent.is_older_release else None
    return copies


def _version(kept: tuple[str, PartnerCopy]) -> int:
    return kept[1].standing.version


def _is_later(copy: PartnerCopy, row: StoredPartner | None, live_keys: set[UUID]) -> bool:
    theirs = copy.standing
    if row is None:
        return theirs.closed_at is None  # Retention removes a closed one.
    if theirs.version > row.version or not live_keys.isdisjoint(copy.revoked_keys):
        return True
    # A change made since the restore can take the version of a forgotten one.
    return theirs.version == row.version and not row.closed_at and theirs != partners.standing_of(row)


async def _take_over(tx: Transaction, id_: UUID, service: str, copy: PartnerCopy, live_keys: set[UUID]) -> None:
    await sql.make_again(tx, id=id_, created_at=copy.created_at)
    row = partners.found(await store.lock_partner(tx, id=id_), id_)
    theirs = copy.standing
    taken = replace(
        row,
        name=copy.name if not (theirs.closed_at and row.name) else row.name,
        requests_per_second=copy.requests_per_second,
        suspensions=partners.SUSPENSIONS.dump_json(theirs.suspensions).decode(),
        version=max(row.version, theirs.version),
        **{name: getattr(theirs, name) for name in partners.TOLD},
    )
    if row.closed_at or row.version >= theirs.version or await sql.has_untold_change(tx, id=id_, service=service):
        # Each side may have a change that the other lacks, so the stricter holds.
        taken = replace(
            taken,
            closed_at=row.closed_at or taken.closed_at,
            handlers=_granted_by_both(row.handlers, taken.handlers),
            email_recipients=[one for one in taken.email_recipients if one in row.email_recipients],
        )
        if row.suspended and not taken.suspended:
            taken.suspended = True
            taken.suspensions = partners.after_change(taken.suspensions, True, await store.sql.now(tx))
    await sql.revoke_again(tx, partner_id=id_, all=taken.closed_at is not None, ids=list(live_keys))
    await partners.save_next_version(tx, taken)


def _granted_by_both(ours: list[str], theirs: list[str]) -> list[str]:
    return theirs if "*" in ours else [name for name in ours if name in theirs or "*" in theirs]
