"""Compares a whole file with what Duely has. Every request is tried before any is made."""

from dataclasses import dataclass, field

import msgspec

from duely import ApiError
from duely_cli.applying.exporting import is_stopped, with_job_name
from duely_cli.applying.manifest import JOB, KINDS, SCHEDULE, SUBSCRIPTION, Item, Kind, Manifest
from duely_cli.applying.server import Server
from duely_cli.applying.steps import Planner, Refused, Step
from duely_cli.applying.values import Fields
from duely_contracts.payload_schema import check_payload_blocking
from duely_platform.http.problems import Problem

# The answers that are about an item. Any other would be the same for all of them.
_OF_THE_ITEM = (409, 412, 413, 422)


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)  # in the order of doing
    faults: list[tuple[int, str]] = field(default_factory=list)  # with their lines
    remarks: list[str] = field(default_factory=list)
    owned: int = 0


def make(server: Server, manifest: Manifest, prune: bool) -> Plan:
    plan = Plan()
    named = list(server.schedules_named(manifest.names(SCHEDULE)))
    deleted = {one["external_id"] for one in named if one["state"] == "deleted"}
    jobs = {one["name"]: one for one in server.listed(JOB)}
    job_names = {one["id"]: name for name, one in jobs.items()}
    existing = {
        JOB: jobs,
        SUBSCRIPTION: {one["name"]: one for one in server.listed(SUBSCRIPTION)},
        SCHEDULE: {one["external_id"]: one for one in named if one["state"] != "deleted"},
    }
    # The payload schema of each job that the file makes or changes.
    coming: dict[str, str | None] = {}
    for item in manifest.items:
        current = existing[item.kind].get(item.name)
        job = given if item.kind != JOB and isinstance(given := item.fields.get("job"), str) else ""
        planner = Planner(server, item, assume_job=job in coming)
        step = None
        try:
            if current is None:
                step = planner.create(was_deleted=item.kind == SCHEDULE and item.name in deleted)
            else:
                step = planner.edit(
                    with_job_name(current, job_names), _has_other_job(current, job, jobs, job in coming)
                )
            if item.kind == SCHEDULE and job in coming and not (current and current["state"] == "done"):
                check_payload_blocking(coming[job], msgspec.json.encode(item.fields.get("payload")))
            plan.steps.append(step)
        except (ApiError, Problem, Refused) as error:
            if isinstance(error, ApiError) and error.status not in _OF_THE_ITEM:
                raise
            plan.faults.append(_fault(item, str(error) if isinstance(error, Refused) else error.detail))
        if item.kind == JOB and not (step and step.action == "keep"):
            schema = step and step.tried["payload_schema"]
            coming[item.name] = None if schema is None else msgspec.json.encode(schema).decode()
        if current and is_stopped(current):
            plan.remarks.append(f"{item.kind.noun} {item.name} stays paused or disabled, until a person resumes it")
    if manifest.owner:
        _add_removals(plan, server, manifest, prune)
    return plan


def _has_other_job(current: Fields, job: str, jobs: dict[str, Fields], is_coming: bool) -> bool:
    if current.get("job") != job or current.get("state") == "done":
        return False
    return bool(jobs[job]["id"] != current["job_id"]) if job in jobs else is_coming


def _fault(item: Item, cause: str) -> tuple[int, str]:
    return item.line_of(cause), f"{item.kind.noun} {item.name}: {cause}"


def _add_removals(plan: Plan, server: Server, manifest: Manifest, prune: bool) -> None:
    gone: dict[Kind, list[Step]] = {}
    for kind in KINDS:
        owned, names = list(server.listed(kind, owner=manifest.owner)), set(manifest.names(kind))
        plan.owned += len(owned)
        gone[kind] = [
            Step("delete", kind, one[kind.key] or one["id"], one) for one in owned if one[kind.key] not in names
        ]
    removals = [step for steps in gone.values() for step in steps]
    if not prune:
        plan.remarks += [f"{one.kind.noun} {one.name} is no longer in the file; --prune deletes it" for one in removals]
        return
    ended = {step.current["id"] for step in gone[SCHEDULE] if step.current}
    for job in gone[JOB]:
        _check_unused(plan, server, manifest, job, [*plan.steps, *removals])
        _check_finished(server, job, ended)
    # Schedules go first, so that one that was renamed never runs under both names. A job goes once nothing names it.
    plan.steps = gone[SCHEDULE] + plan.steps + gone[SUBSCRIPTION] + gone[JOB]


def _check_finished(server: Server, job: Step, ended_schedules: set[str]) -> None:
    """A run stays with its job when its schedule moves to another, as it does when a job is renamed in the file."""
    assert job.current
    runs = (one for one in server.unfinished_runs(job.current["id"]) if one["schedule_id"] not in ended_schedules)
    if run := next(runs, None):
        job.stop_for("ends_runs", f"It has unfinished runs, such as {run['id']}, which would get no further attempt.")


def _check_unused(plan: Plan, server: Server, manifest: Manifest, job: Step, steps: list[Step]) -> None:
    assert job.current
    job_id = job.current["id"]
    for item in manifest.items:
        if item.kind != JOB and item.fields.get("job") in (job.name, job_id):
            plan.faults.append(_fault(item, f"job: {job.name} is no longer in the file, so --prune would delete it"))
    handled = {step.current["id"] for step in steps if step.current}
    users = {SCHEDULE: {"job": job_id, "state": ["active", "paused"]}, SUBSCRIPTION: {}}
    for kind, filters in users.items():
        others = (one for one in server.listed(kind, **filters) if one["job_id"] == job_id and one["id"] not in handled)
        if user := next(others, None):
            cause = f"--prune cannot delete it, as the {kind.noun} {user[kind.key] or user['id']} names it"
            plan.faults.append((1, f"job {job.name}: {cause}"))
