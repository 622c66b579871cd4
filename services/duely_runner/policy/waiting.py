"""Why an unfinished run is not being called, in a sentence."""

from datetime import datetime
from typing import NamedTuple

from duely_runner.policy.health import Health
from duely_runner.policy.run import Run
from duely_runner.policy.states import ENDED


class JobStanding(NamedTuple):
    paused: bool
    health: Health
    concurrency: int
    calls_per_second: float | None
    in_recovery: bool = False


def of_job(job: JobStanding) -> str | None:
    """What holds all of its runs."""
    health = job.health
    if job.in_recovery:
        return "Duely holds every call, because its data may have been restored. Its operator has to resume it."
    if job.paused:
        return "Its job is paused."
    if health.state == "down":
        probe = f" The next probe is due at {_written(health.wait_until)}." if health.wait_until else ""
        return f"Its job is down: {health.reason}.{probe}"
    if health.state == "slowed":
        return f"Its job is slowed to about {health.rate:.3g} calls a second, since {health.reason}."
    return None


def of_run(run: Run, job: JobStanding, now: datetime) -> str | None:
    if run.state in ENDED or run.lease_until:
        return None
    if run.state == "needs_review":
        what = f"step {run.steps.to_undo[-1]} has been undone" if run.steps.is_undoing else "it took effect"
        return f"A person has to say whether {what}."
    if run.state == "waiting" and run.wake_at and run.wait_ends_at:
        sooner = f", or a heartbeat by {_written(run.wake_at)}" if run.wake_at < run.wait_ends_at else ""
        return f"It has been handed over, and needs a report by {_written(run.wait_ends_at)}{sooner}."
    if run.wake_at and run.wake_at <= now and job.in_recovery:
        return of_job(job)
    if run.wake_at and run.schedule_id and run.wake_at <= now:
        return "Its next try is due, once the scheduler has said that its schedule still stands."
    if run.wake_at:
        return f"It was declined, and try {run.try_number + 1} is due at {_written(run.wake_at)}."
    if run.ready_at is None:
        return "An earlier run of its schedule is unfinished."
    if run.ready_at <= now or job.paused or job.in_recovery or job.health.state == "down":
        rate = f", or {job.calls_per_second:g} a second" if job.calls_per_second else ""
        return of_job(job) or f"It is in line: its job makes at most {job.concurrency} calls at once{rate}."
    if run.state == "retrying":
        return f"Its next attempt is due at {_written(run.ready_at)}."
    if run.state == "scheduled":
        return f"It is due at {_written(run.ready_at)}."
    if run.steps.is_undoing:
        return f"Step {run.steps.to_undo[-1]} is to be undone at {_written(run.ready_at)}."
    why = "Its last call may still take effect, so its" if run.deadline and run.deadline > now else "Its"
    return f"{why} check is due at {_written(run.ready_at)}."


def _written(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S} UTC"
