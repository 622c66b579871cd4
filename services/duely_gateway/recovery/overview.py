"""Asks the five services what they have found, and resumes them."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from duely_gateway.proxy.upstream import NO_ANSWER, Upstream
from duely_gateway.recovery import merging, models
from duely_gateway.recovery.asking import Silent, ask
from duely_gateway.recovery.comparison import Comparison
from duely_platform.audit import entries as audit
from duely_platform.http.problems import Problem, unavailable
from duely_platform.recovery import routes as own
from duely_platform.recovery.findings import Report
from duely_platform.recovery.hold import Recovery
from duely_platform.recovery.routes import PATH, Resume

_FRESH_SECONDS = 1.0
_AGAIN_SECONDS = 0.25
# Most recoveries have caught up within this, so that a caller seldom has to ask twice.
_CATCH_UP_SECONDS = 10


class _Doubt(msgspec.Struct):
    runs_in_doubt: int


class Overview:
    def __init__(self, recovery: Recovery, runner: Upstream, others: Sequence[Upstream], comparison: Comparison):
        self._recovery, self._runner, self._others, self._comparison = recovery, runner, others, comparison
        # The runner is told of every service's findings, so its word is enough to know of a hold.
        self._of_runner = Report([], [])
        self._asked_at = -math.inf

    async def is_held(self) -> bool:
        """As of a second ago. While the runner is not answering, its last word stands."""
        if time.monotonic() - self._asked_at > _FRESH_SECONDS:
            self._asked_at = math.inf  # Other callers do not wait for this question.
            try:
                with suppress(Silent):
                    self._of_runner = await ask(self._runner, PATH, Report, _FRESH_SECONDS)
            finally:
                self._asked_at = time.monotonic()
        return self._recovery.held or bool(merging.open_ids([self._of_runner]))

    async def watch(self) -> float:
        """A restored service must hear of the suspensions that it forgot, long before anybody resumes."""
        await self.is_held()
        silent = await self._comparison.after(ids := merging.open_ids([self._of_runner]))
        if ids:
            await self._comparison.release_scheduler(ids)
        if silent and (untold := sorted(silent.intersection(await self._comparison.untold()))):
            raise ConnectionError(f"these services have not been told of a partner's change: {', '.join(untold)}")
        return _FRESH_SECONDS

    async def read(self) -> models.Recovery:
        reports, silent = await self._reports()
        if self._runner.name not in reports and not merging.open_ids(reports.values()):
            detail = f"{silent[0]}, so there is no telling whether calls are held; try again shortly"
            raise unavailable(detail, nothing_changed=True)
        waiting_for = silent
        if (ids := merging.open_ids(reports.values())) and not silent:
            untold = {*await self._comparison.after(ids), *await self._comparison.untold()}
            waiting_for = [f"the {name} has not been told of each partner again yet" for name in sorted(untold)]
            await self._comparison.release_scheduler(ids)
            reports["gateway"] = await own.report(self._recovery)  # The comparison may have made a finding.
        in_doubt = None
        with suppress(Silent):
            if of_runner := reports.get(self._runner.name):
                in_doubt = (await ask(self._runner, f"{PATH}/doubt", _Doubt)).runs_in_doubt if of_runner.findings else 0
        return merging.merged(reports.values(), in_doubt, waiting_for)

    async def resume(self, nothing_lost: bool) -> models.Recovery:
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while (found := _judged(await self.read(), nothing_lost)).waiting_for:
            if time.monotonic() > deadline:
                raise Problem(409, f"not yet: {'; '.join(found.waiting_for)}")
            await asyncio.sleep(_AGAIN_SECONDS)
        if found.state == "normal":
            return found
        wanted = Resume(ids=[one.id for one in found.findings if not one.resumed_at], nothing_lost=nothing_lost)
        for service in self._others:
            await _resume(service, wanted)
        await own.resume(self._recovery, wanted)
        # Before the runner, so that no call goes out without the entry.
        async with self._recovery.db.transaction() as tx:
            about = found.model_dump(include={"services", "since", "until", "runs_in_doubt"})
            await audit.record(tx, "recovery.resume", wanted.ids[-1], after=about | {"nothing_lost": nothing_lost})
        await _resume(self._runner, wanted)
        try:
            return await self.read()
        except Problem:
            raise unavailable("the resume was made, but the runner has stopped answering since") from None

    async def _reports(self) -> tuple[dict[str, Report], list[str]]:
        async def of(service: Upstream) -> Report | Silent:
            try:
                return await ask(service, PATH, Report)
            except Silent as silent:
                return silent

        services = [self._runner, *self._others]
        answers = dict(zip((one.name for one in services), await asyncio.gather(*map(of, services)), strict=True))
        reports = {name: answer for name, answer in answers.items() if isinstance(answer, Report)}
        self._of_runner = reports.get(self._runner.name, self._of_runner)
        silent = [str(answer) for answer in answers.values() if isinstance(answer, Silent)]
        return reports | {"gateway": await own.report(self._recovery)}, silent


def _judged(found: models.Recovery, nothing_lost: bool) -> models.Recovery:
    """Refuses `nothing_lost` before any service has been resumed with it."""
    for finding in found.findings if nothing_lost else ():
        if finding.proves_loss:
            raise Problem(409, f"nothing_lost: something was lost. {finding.message}")
        if finding.resumed_at and not finding.nothing_lost:
            raise Problem(409, "nothing_lost: this recovery has been resumed without it, and its doubt stays")
    return found


async def _resume(service: Upstream, wanted: Resume) -> None:
    headers, body = {"content-type": "application/json"}, wanted.model_dump_json().encode()
    with suppress(*NO_ANSWER):
        async with await service.send("POST", f"{PATH}/resume", headers, body) as reply:
            if reply.status == 204:
                return
            if reply.status == 409:
                raise Problem(409, (await reply.json(content_type=None))["detail"])
    raise unavailable(f"the {service.name} service stopped answering during the resume; it is safe to repeat")
