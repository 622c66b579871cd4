"""A request that is only tried. While one is current, every transaction of its task is rolled back."""

from contextvars import ContextVar
from dataclasses import dataclass, field

from msgspec import Raw


@dataclass
class DryRun:
    # The fields that its audit entries would have held.
    before: dict[str, Raw] = field(default_factory=dict)
    after: dict[str, Raw] = field(default_factory=dict)
    # Whether what it names in another service is taken on trust, as that may be about to be made.
    assumes: bool = False


current_dry_run: ContextVar[DryRun | None] = ContextVar("current_dry_run", default=None)
