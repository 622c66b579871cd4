"""Where things are in the object store. Partners write `input/` and read `output/`; the rest is Duely's own."""

import hashlib
from uuid import UUID, uuid4

INPUT = "input/"
MANIFESTS = "manifests"
SUMMARIES = "summaries"


def owner_of(key: str) -> str:
    """The part of a key under `input/` that should be a partner's id."""
    return key.split("/", 2)[1]


def partner_of(key: str) -> UUID | None:
    try:
        return UUID(owner_of(key))
    except ValueError:
        return None


def folders_of(partner: str) -> list[str]:
    return [f"{kind}/{partner}" for kind in ("input", "output", "uploads", SUMMARIES, MANIFESTS)]


def output_key(key: str) -> str:
    return "output/" + key.removeprefix(INPUT)


def drafts_prefix(key: str) -> str:
    """Where the output of this input is written before it is moved into place."""
    return f"drafts/{hashlib.sha256(key.encode()).hexdigest()[:32]}/"


def upload_key(partner_id: UUID, batch_id: UUID) -> str:
    return f"uploads/{partner_id}/{batch_id}"


def manifest_key(partner_id: UUID, batch_id: UUID) -> str:
    return f"{MANIFESTS}/{partner_id}/{batch_id}"


def summaries_prefix(partner_id: UUID, batch_id: UUID) -> str:
    return f"{SUMMARIES}/{partner_id}/{batch_id}"


def new_summary_key(partner_id: UUID, batch_id: UUID) -> str:
    """Never used before, so a gather that lost its lease cannot write over a summary that was published."""
    return f"{summaries_prefix(partner_id, batch_id)}/{uuid4()}.json"
