from jsonschema import Draft202012Validator

from tests.support.runs import hurried
from tests.support.waiting import wait_for


def test_the_declared_calls_are_the_ones_that_are_sent(duely, api, receiver):
    document = api.read("/openapi.json")
    verdict = {"outcome": "applied", "final": False, "result": {"receipt": 5}}
    http = {
        "url": receiver.url("/run", lambda call: call.reply(500)),
        "reconcile_url": receiver.url("/reconcile", lambda call: call.reply(200, verdict)),
    }
    api.create("/v1/jobs", name="checkout", http=http, retry={"initial_delay": 0})
    run = api.create("/v1/runs", job="checkout")
    api.create("/v1/schedules", job="checkout", external_id="order-17", recurrence={"at": "2020-01-01T00:00:00"})
    api.post("/v1/batches?job=checkout", json=[{"item": 1}]).raise_for_status()
    wait_for(lambda: len(receiver.calls_to("/run")) == 3)
    for call in receiver.calls_to("/run"):
        hurried(duely, api, f"/v1/runs/{call.json['run_id']}")
    assert len(receiver.calls) == 6

    def fields_after_validating(value, declared):
        schema = declared["content"]["application/json"]["schema"]
        Draft202012Validator(document | schema, format_checker=Draft202012Validator.FORMAT_CHECKER).validate(value)
        return document["components"]["schemas"][schema["$ref"].rsplit("/", 1)[1]]["properties"].keys()

    for call in receiver.calls:
        operation = document["webhooks"][call.path[1:]]["post"]
        assert call.json.keys() == fields_after_validating(call.json, operation["requestBody"])
        ours = {name for name in call.headers if name.lower().startswith(("webhook-", "idempotency-"))}
        assert ours == {parameter["name"] for parameter in operation["parameters"]}
    answer = document["webhooks"]["reconcile"]["post"]["responses"]["200"]
    assert verdict.keys() == fields_after_validating(verdict, answer)
    assert api.until(f"/v1/runs/{run['id']}", "done")["result"] == verdict["result"]
