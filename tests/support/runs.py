"""Starting runs and waiting on them, through the API."""

from uuid import uuid4

from tests.support.waiting import PATIENCE, wait_for

QUICK = {"initial_delay": 0.05, "max_delay": 0.2}
# For a job whose deadline a test has to sit out. Any shorter, and a stalled machine would fail a call that is sound.
SHORT_TIMEOUT = 4
AT_REST = ("done", "failed", "needs_review", "cancelled", "skipped", "reversed")


def handler_job(api, handler, name="checkout", max_attempts=3, **fields):
    usual = {"handler": handler, "retry": {**QUICK, "max_attempts": max_attempts}}
    return api.create("/v1/jobs", name=name, **{**usual, **fields})


def start(api, job="checkout", payload=None):
    """The path of a new run."""
    return "/v1/runs/" + api.create("/v1/runs", job=job, payload=payload)["id"]


def at_rest(api, path, timeout=PATIENCE):
    return api.until(path, *AT_REST, timeout=timeout)


def hurried(duely, api, path):
    """`at_rest`, with no wait for the deadline of a call that has ended: each is brought forward to now."""
    skip_deadline = f"""
        UPDATE runner.live_runs SET deadline = now(), ready_at = ready_at - (deadline - now())
        WHERE id = '{path.rpartition("/")[2]}' AND lease_until IS NULL AND deadline > now()"""

    def rested():
        run = api.read(path)
        duely.query(skip_deadline)
        return run["state"] in AT_REST and run

    return wait_for(rested)


def a_claim_has_passed(api):
    """A later run has ended, so the workers have had the chance to take an earlier one."""
    at_rest(api, start(api, api.create("/v1/jobs", name=f"marker-{uuid4()}", handler="noop")["name"]))


def resolve(api, path, outcome, **fields):
    """Waits until the call in doubt can no longer take effect."""
    body = {"outcome": outcome, **fields}
    return wait_for(lambda: (reply := api.post(f"{path}/resolve", json=body)).is_success and reply.json())


def in_review_cheaply(duely, job, count, **columns):
    """The ids of new runs whose first attempt is in doubt, with no call made. `columns` are SQL, and may use `n`."""
    doubt = {"state": "'needs_review'", "attempt": "1", "unsettled": "true", "priority": "0", "payload": "n"}
    ids = [str(uuid4()) for _ in range(count)]
    columns = {**doubt, "id": "made.id", "due_at": "now()", "started_at": "now()", **columns}
    duely.query(
        put_in_place(f"""
        INSERT INTO runner.live_runs (partner_id, job_id, {", ".join(columns)})
        SELECT partner_id, jobs.id, {", ".join(columns.values())}
        FROM runner.jobs, unnest('{{{",".join(ids)}}}'::uuid[]) WITH ORDINALITY AS made (id, position),
            CAST(position AS int) AS n
        WHERE jobs.id = '{job["id"]}'""")
    )
    return ids


def put_in_place(change="NULL"):
    """SQL that makes a change to `live_runs`, and then keeps each run as Duely would."""
    ended = "FROM runner.live_runs WHERE state IN ('done', 'failed', 'cancelled', 'skipped', 'reversed')"
    return f"""DO $do$ BEGIN
        {change};
        DELETE FROM runner.ended_runs WHERE id IN (SELECT id {ended});
        INSERT INTO runner.ended_runs SELECT * {ended};
        DELETE {ended};
        INSERT INTO runner.ended_runs (id, schedule_id, cycle) SELECT id, schedule_id, cycle FROM runner.live_runs
        WHERE NOT EXISTS (SELECT FROM runner.ended_runs WHERE id = live_runs.id);
    END $do$"""
