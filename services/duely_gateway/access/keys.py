"""API keys. Only their digests are stored."""

import hashlib
import secrets
from uuid import UUID

from duely_gateway.access import partners, store
from duely_gateway.access.models import CreatedKey, Key, NewKey
from duely_platform.audit import entries as audit
from duely_platform.db.database import Database, Transaction
from duely_platform.http.problems import Problem, invalid, not_found

MOST_KEYS = 1000
FIRST = NewKey(role="admin")


async def issue(tx: Transaction, partner_id: UUID, new: NewKey) -> CreatedKey:
    key = f"duely_{secrets.token_hex(24)}"
    row = await store.add_key(tx, partner_id=partner_id, digest=_digest(key), last_four=key[-4:], **dict(new))
    return CreatedKey(**dict(shown(row)), api_key=key)


async def add(tx: Transaction, partner_id: UUID, new: NewKey) -> CreatedKey:
    await partners.lock_open(tx, partner_id)
    if new.expires_at and new.expires_at <= await store.sql.now(tx):
        raise invalid("expires_at", "is in the past")
    if await store.sql.count_live_keys(tx, partner_id=partner_id) >= MOST_KEYS:
        raise Problem(409, f"a partner may have at most {MOST_KEYS:,} keys that work; revoke one first")
    made = await issue(tx, partner_id, new)
    await audit.record(tx, "key.create", made.id, after={"partner_id": partner_id, **dict(new)})
    return made


async def revoke(tx: Transaction, partner_id: UUID, id_: UUID, even_the_last: bool) -> None:
    partner = await store.lock_partner(tx, id=partner_id)
    if partner is None or (key := await store.find_key(tx, partner_id=partner_id, id=id_)) is None:
        raise not_found("key", id_)
    if key.revoked_at:
        return
    if not even_the_last and await store.sql.is_last_admin_key(tx, id=id_):
        raise Problem(
            409, "no other admin key lasts as long as this one, so you would lock yourself out; add one first"
        )
    await store.sql.revoke_keys(tx, partner_id=partner_id, id=id_)
    await partners.save_next_version(tx, partner)
    await audit.record(tx, "key.revoke", id_, before={"partner_id": partner_id, "name": key.name, "role": key.role})


def shown(row: store.StoredKey) -> Key:
    return Key.model_validate(row, from_attributes=True)


async def authenticate(db: Database, key: str) -> store.CallingPartner | None:
    """Finds the key's partner, and counts one request against the partner's rate.

    Nothing is cached, so that a revocation or a rate applies on every replica at once.
    """
    return await store.authenticate(db, digest=_digest(key))


def _digest(key: str) -> bytes:
    # 192 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).digest()
