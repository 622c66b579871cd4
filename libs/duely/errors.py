"""What the client and the verifiers raise."""

from collections.abc import Sequence

from duely.results import Caution

# The two problems that a program must tell from others of their status.
NOTHING_CHANGED = "urn:duely:nothing-changed"
KEY_REUSED = "urn:duely:key-reused"


class DuelyError(Exception):
    """With `outcome_unknown` the request may have taken effect.

    Repeat it only with its `idempotency_key`, or if it is `safe_to_repeat` without one.
    """

    outcome_unknown = False
    safe_to_repeat = False
    idempotency_key: str | None = None

    def __str__(self) -> str:
        if not self.outcome_unknown:
            return self._cause()
        advice = "it is safe to repeat" if self.safe_to_repeat else "check before you repeat it"
        if self.idempotency_key:
            advice = f"it is safe to repeat with the idempotency key {self.idempotency_key}"
        return f"{self._cause()} (the outcome is unknown: {advice})"

    def _cause(self) -> str:
        return super().__str__()


class ApiError(DuelyError):
    """Duely, or a proxy before it, answered with an error. `request_id` finds the request in Duely's log."""

    def __init__(
        self,
        status: int,
        detail: str,
        request_id: str | None = None,
        type: str = "about:blank",
        warnings: Sequence[Caution] = (),
    ) -> None:
        super().__init__(status, detail, request_id, type)
        self.status = status
        self.detail = detail
        self.request_id = request_id
        self.type = type
        self.warnings = list(warnings)

    def _cause(self) -> str:
        return f"HTTP {self.status}: {self.detail}"


class Unreachable(DuelyError):
    """No whole reply came."""


class StillRunning(DuelyError, TimeoutError):
    """A wait ran out. The batch goes on."""


class BadSignature(DuelyError):
    """The request is not shown to come from Duely, now. Answer 401."""


class PastDeadline(DuelyError):
    """The call is Duely's, but may no longer take effect. Do nothing, and answer 408."""
