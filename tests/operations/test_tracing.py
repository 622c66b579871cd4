import json
from uuid import UUID

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.processes import Cluster
from tests.support.runs import hurried
from tests.support.shop import answer, charge_then
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

EXPECTED = {
    ("duely-scheduler", "dispatch"),
    ("duely-scheduler", "publish activations"),
    ("duely-scheduler", "publish events"),
    ("duely-runner", "receive activations"),
    ("duely-runner", "attempt"),
    ("duely-runner", "check"),
    ("duely-runner", "publish events"),
    ("duely-notifier", "receive events"),
    ("duely-notifier", "deliver"),
}


def test_one_trace_follows_a_run_from_dispatch_to_its_notification(tmp_path, database_url, kafka, shop, receiver):
    def spans():
        requests = [ExportTraceServiceRequest.FromString(call.body) for call in receiver.calls_to("/v1/traces")]
        return {
            (next(a.value.string_value for a in own.resource.attributes if a.key == "service.name"), span.name): span
            for request in requests
            for own in request.resource_spans
            for scope in own.scope_spans
            for span in scope.spans
        }

    otlp = {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url(""), "OTEL_BSP_SCHEDULE_DELAY": "100"}
    with Cluster(tmp_path, database_url, kafka, ["gateway", "scheduler", "runner", "notifier"], **otlp) as cluster:
        api = cluster.partner()
        shop.script = [charge_then(answer(500))]
        shop.job(api, check=True, timeout=30)
        api.create("/v1/subscriptions", events=["run.done"], webhook={"url": receiver.url("/events")})
        api.create("/v1/schedules", job="checkout", recurrence={"at": "2020-01-01"})
        hurried(cluster, api, f"/v1/runs/{wait_for(lambda: shop.ledger)[0]}")
        wait_for(lambda: spans().keys() == EXPECTED)
        logged = [json.loads(line) for line in cluster["runner"].output().splitlines() if "is ambiguous" in line]

    run_id, found = UUID(shop.ledger[0]), spans()
    root = found.pop(("duely-scheduler", "dispatch"))
    assert (root.trace_id, root.parent_span_id) == (run_id.bytes, b"")
    assert {(span.trace_id, span.parent_span_id) for span in found.values()} == {(run_id.bytes, root.span_id)}
    for call, span in [
        (shop.calls[0], ("duely-runner", "attempt")),
        (receiver.calls_to("/events")[0], ("duely-notifier", "deliver")),
    ]:
        assert call.headers["traceparent"] == f"00-{run_id.hex}-{found[span].span_id.hex()}-01"
    assert [(line["trace_id"], line["run_id"], line["partner_id"]) for line in logged] == [
        (run_id.hex, str(run_id), api.id)
    ]
