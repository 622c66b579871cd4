import json
import re
from math import nan

import pytest

from tests.operations.prometheus import prometheus, series
from tests.support.kubernetes import PRODUCTION, HelmError, rendered
from tests.support.processes import ROOT, SERVICES

OPERATIONS = ROOT / "doc/operations.md"


def lateness(within_a_minute):
    counts = {"60.0": within_a_minute, "300.0": 1000, "+Inf": 1000}
    return [series("duely_run_lateness_seconds_bucket", 0, count, le=le) for le, count in counts.items()]


def replicas(name, *values, **labels):
    return [series(name, value, pod=pod, **labels) for pod, value in enumerate(values)]


def disk(claim, free, each_day=0):
    """A volume of 100 bytes."""
    return [
        series("kubelet_volume_stats_capacity_bytes", 100, persistentvolumeclaim=claim),
        series("kubelet_volume_stats_available_bytes", free, each_day / 1440, persistentvolumeclaim=claim),
    ]


UP = [series("up", 1, service=name) for name in SERVICES]
HEALTHY = [
    *UP,
    *lateness(995),
    *replicas("duely_consumer_lag", 400, 400, owner="runner", topic="activations"),
    *replicas("duely_runs_waiting", 600, 600),
    series("up", 0, pod="b"),
    series("duely_schedule_overdue_seconds", 59),
    series("duely_cycles_missed", 0),
    series("duely_schedules_overdue", 0),
    series("duely_outbox_age_seconds", 1, owner="runner"),
    series("duely_jobs_down", 0),
    series("duely_runs_in_review", 0),
    series("duely_runs_in_review", 9, service="staging-runner"),
    series("duely_dead_letters", 0, owner="runner"),
    series("duely_recovery_findings", 0, owner="runner"),
    series("duely_deliveries_failed_total", 7),
    series("duely_loop_failures_total", 15, loop="runner.relay"),
    *replicas("duely_stalled_seconds", 59, 59, owner="runner", part="relay"),
    *disk("data-duely-postgres-0", 16),
    *disk("data-duely-kafka-0", 45, -10),
    *disk("data-duely-s3-0", 80, -500),
    *disk("data-another-kafka-0", 1),
]
TROUBLE = {
    "DuelyRunsLate": [*UP, *lateness(900)],
    "DuelyScheduleOverdue": [*UP, series("duely_schedule_overdue_seconds", 0, 60)],
    "DuelyOrdersMissed": [*UP, series("duely_cycles_missed", 3)],
    "DuelyNotDoneInTime": [*UP, *replicas("duely_schedules_overdue", nan, 2)],
    "DuelyOutboxOld": [*UP, series("duely_outbox_age_seconds", 0, 60, owner="runner")],
    "DuelyConsumerLag": [*UP, *replicas("duely_consumer_lag", 600, 600, nan, owner="runner", topic="activations")],
    "DuelyRunsWaiting": [*UP, series("duely_runs_waiting", 5000)],
    "DuelyJobDown": [*UP, series("duely_jobs_down", 1)],
    "DuelyRunsInReview": [*UP, *replicas("duely_runs_in_review", nan, 1)],
    "DuelyHeldAfterRestore": [*UP, *replicas("duely_recovery_findings", nan, 1, owner="scheduler")],
    "DuelyDeadLetters": [*UP, series("duely_dead_letters", 1, owner="runner")],
    "DuelyDeliveriesFailed": [*UP, series("duely_deliveries_failed_total", 0, 1)],
    "DuelyStalled": [*UP, *replicas("duely_stalled_seconds", 0, 61, owner="runner", part="inbox.activations")],
    "DuelyDiskFilling": [*UP, *disk("data-duely-postgres-0", 14), *disk("data-duely-kafka-0", 45, -12)],
    "DuelyLoopFailing": [*UP, series("duely_loop_failures_total", 0, 30, loop="runner.relay")],
    "DuelyCannotMeasure": [*UP, series("duely_outbox_age_seconds", nan, owner="runner")],
    "DuelyNotScraped": UP[1:],
}


@pytest.fixture(scope="module")
def chart():
    return rendered(*PRODUCTION, "-n", "pay")


def rules(objects):
    [rule] = [one for one in objects if one["kind"] == "PrometheusRule"]
    return rule["spec"]["groups"][0]["rules"]


def panel_queries(objects):
    [dashboard] = [one for one in objects if one["metadata"]["name"] == "duely-dashboard"]
    [text] = dashboard["data"].values()
    return [target["expr"] for panel in json.loads(text)["panels"] for target in panel["targets"]]


def test_every_metric_that_the_chart_or_the_manual_names_exists(chart, duely):
    kinds = re.findall(r"^# TYPE (\w+) (\w+)$", duely.admin.get("/metrics").raise_for_status().text, re.MULTILINE)
    served = {name for name, _ in kinds} | {f"{name}_bucket" for name, kind in kinds if kind == "histogram"}
    users = {
        "alerts": [rule["expr"] for rule in rules(chart)],
        "dashboard": panel_queries(chart),
        "autoscaler": [one["spec"]["triggers"] for one in chart if one["kind"] == "ScaledObject"],
        "manual": re.findall(r"`duely_\w+`", OPERATIONS.read_text()),
    }
    for user, queries in users.items():
        named = set(re.findall(r"\bduely_\w+", str(queries)))
        assert named, user
        assert named - served == set(), user


def test_every_alert_links_to_its_runbook(chart):
    headings = re.findall(r"^### (Duely\w+)$", OPERATIONS.read_text(), re.MULTILINE)
    assert {rule["alert"]: rule["annotations"]["runbook_url"] for rule in rules(chart)} == {
        name: f"https://git.example.com/duely/doc/operations.md#{name.lower()}" for name in headings
    }


def test_each_alert_sees_its_own_trouble_alone_and_each_panel_can_be_asked(chart, tmp_path):
    histories = {"pay": HEALTHY} | TROUBLE
    with prometheus(tmp_path, rules(chart), histories) as ask:
        seen = {
            name: [rule["alert"] for rule in rules(chart) if ask(rule["expr"].replace('"pay"', f'"{name}"'))]
            for name in histories
        }
        [filling] = [rule["expr"] for rule in rules(chart) if rule["alert"] == "DuelyDiskFilling"]
        assert len(ask(filling.replace('"pay"', '"DuelyDiskFilling"'))) == 2, "one is nearly full, and one soon will be"
        for query in panel_queries(chart):
            ask(query.replace("$__rate_interval", "5m"))
    assert seen == {"pay": []} | {rule["alert"]: [rule["alert"]] for rule in rules(chart)}


def test_metrics_by_job_are_off_until_a_value_turns_them_on(chart):
    def having(objects):
        return {one["metadata"]["name"] for one in objects if "DUELY_JOB_METRICS" in str(one)}

    assert having(chart) == set()
    assert having(rendered(*PRODUCTION, "--set", "jobMetrics=true")) == {"duely-runner", "duely-scheduler"}


def test_a_declared_restore_reaches_every_service(chart):
    def having(objects):
        return {one["metadata"]["name"] for one in objects if "'DUELY_RESTORED', 'value': '7'" in str(one)}

    assert "DUELY_RESTORED" not in str(chart)
    assert having(rendered(*PRODUCTION, "--set", "restored=7")) == {f"duely-{name}" for name in SERVICES}


def test_an_alert_can_be_left_out_and_a_misspelt_one_is_refused():
    left = rules(rendered(*PRODUCTION, "--set", "alerts.without={DuelyRunsLate}"))
    assert set(TROUBLE) - {rule["alert"] for rule in left} == {"DuelyRunsLate"}
    with pytest.raises(HelmError, match="no alert DuelyLate"):
        rendered(*PRODUCTION, "--set", "alerts.without={DuelyLate}")
