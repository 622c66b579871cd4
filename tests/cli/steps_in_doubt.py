"""Runs in review over a handler's steps, stored as a worker that was killed leaves them."""

import json

from tests.support.runs import handler_job, in_review_cheaply


def with_an_undo_in_doubt(duely, api):
    state = {"phase": "undo_begun", "to_undo": ["reserve"]}
    return _stored(duely, api, "undo", state, {"reserve": "now()"}, unsettled="false")


def with_two_steps_in_doubt(duely, api):
    state = {"phase": "running", "open": [{"name": "debit"}, {"name": "credit"}]}
    return _stored(duely, api, "two", state, {"debit": "NULL", "credit": "NULL"})


def _stored(duely, api, job, state, finished_at, **columns):
    [id] = in_review_cheaply(duely, handler_job(api, "noop", job), 1, step_state=f"'{json.dumps(state)}'", **columns)
    rows = ", ".join(f"('{id}', '{name}', false, false, 1, {at})" for name, at in finished_at.items())
    duely.query(f"INSERT INTO runner.steps (run_id, name, once, repeatable, attempt, finished_at) VALUES {rows}")
    return id


def step_states(api, id):
    return {step["name"]: step["state"] for step in api.read(f"/v1/runs/{id}")["steps"]}
