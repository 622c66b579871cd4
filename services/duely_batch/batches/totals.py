"""A batch's amounts, added up exactly for each currency."""

from dataclasses import dataclass, field
from decimal import Context, Decimal, Inexact
from typing import Self

import msgspec

_ZERO = Decimal(0)
# An amount has at most 30 digits on each side of its mark, so no sum of them is rounded.
_add = Context(prec=100, traps=[Inexact]).add

_Sums = dict[str, dict[str, Decimal]]


@dataclass
class Totals:
    """For each currency, the sum of all records as `total`, and of those in each count."""

    sums: _Sums = field(default_factory=dict)

    @classmethod
    def read(cls, text: str) -> Self:
        return cls(msgspec.json.decode(text, type=_Sums))

    def text(self) -> str:
        return msgspec.json.encode(self.sums).decode()

    def add(self, currency: str, amount: Decimal, count: str) -> None:
        sums = self.sums.setdefault(currency, {})
        sums[count] = _add(sums.get(count, _ZERO), amount)

    def move(self, currency: str, amount: str, old: str, new: str) -> None:
        self.add(currency, Decimal(amount).copy_negate(), old)
        self.add(currency, Decimal(amount), new)

    def redriven(self) -> Self:
        for sums in self.sums.values():
            sums["failed"] = sums["not_run"] = _ZERO
        return self

    def of_all_currencies(self) -> Decimal:
        return _sum(*(sums["total"] for sums in self.sums.values()))

    def shown(self, is_at_rest: bool) -> list[dict[str, str | None]]:
        """A stop fails whole chunks without adding them up, so at rest `failed` is what remains."""
        found: list[dict[str, str | None]] = []
        for currency, sums in sorted(self.sums.items()):
            total, succeeded, review = (sums.get(count, _ZERO) for count in ("total", "succeeded", "needs_review"))
            if is_at_rest:
                failed = _sum(total, succeeded.copy_negate(), review.copy_negate())
            else:
                failed = _sum(*(sums.get(count, _ZERO) for count in ("failed", "not_run", "duplicates", "reversed")))
            # Each with as many decimals as the total.
            zero = _add(total, total.copy_negate())
            figures = {"total": total, "succeeded": succeeded, "failed": failed, "needs_review": review}
            found.append({"currency": currency or None} | {name: f"{_add(zero, x):f}" for name, x in figures.items()})
        return found


def _sum(*amounts: Decimal) -> Decimal:
    total = _ZERO
    for amount in amounts:
        total = _add(total, amount)
    return total
