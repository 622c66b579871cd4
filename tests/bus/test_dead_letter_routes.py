import json
from uuid import uuid4

import msgspec

from tests.support.waiting import wait_for

LETTERS = "/v1/admin/runner/dead-letters"


def test_the_operator_lists_a_dead_letter_and_redrives_it_once_it_can_be_applied(duely, api):
    job = api.create("/v1/jobs", name="late", handler="echo")
    missing, run_id, due = uuid4(), str(uuid4()), "2026-01-01T00:00:00Z"
    ids = {"run_id": run_id, "partner_id": api.id, "job_id": str(missing), "schedule_id": str(uuid4())}
    activation = json.dumps({"type": "run", **ids, "external_id": None, "nominal_at": due, "due_at": due, "payload": 7})
    packed = msgspec.msgpack.encode([(b"key", activation.encode())]).hex()
    duely.query(f"INSERT INTO scheduler.outbox (topic, messages) VALUES ('activations', '\\x{packed}')")

    def ours(queue="activations"):
        return [letter for letter in duely.admin.items(LETTERS, queue=queue) if run_id in letter["message"]]

    (letter,) = wait_for(ours)
    assert f"has no job {missing}" in letter["error"]
    assert ours("records") == []
    refused = duely.admin.call("POST", f"{LETTERS}/{letter['id']}/redrive", expect=409)
    assert f"has no job {missing}" in refused["detail"]

    duely.query(f"UPDATE runner.jobs SET id = '{missing}' WHERE id = '{job['id']}'")
    duely.admin.call("POST", f"{LETTERS}/{letter['id']}/redrive", expect=200)
    assert api.until(f"/v1/runs/{run_id}", "done")["result"] == 7
    assert ours() == []
