"""Folds the case of the external ids that are not ASCII, which Postgres would do only under some locales."""

from duely_contracts.search import folded
from duely_platform.db.database import Transaction

_SOME = """
    SELECT id, terms[1] AS term FROM search_terms
    WHERE ($1::uuid IS NULL OR id > $1) AND octet_length(terms[1]) > length(terms[1]) ORDER BY id LIMIT 5000"""
_FOLD = """
    UPDATE search_terms SET terms = ARRAY[new.term] FROM unnest($1::uuid[], $2::text[]) AS new (id, term)
    WHERE search_terms.id = new.id AND terms[1] <> new.term"""


async def step(tx: Transaction, position: str | None) -> str | None:
    if not (rows := await tx.call("fetch", _SOME, position)):
        return None
    await tx.call("execute", _FOLD, [row["id"] for row in rows], [folded(row["term"]) for row in rows])
    return str(rows[-1]["id"])
