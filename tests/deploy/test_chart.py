import subprocess
import sys

import pytest

from tests.support.kubernetes import CHART, COMPONENT, PRODUCTION, HelmError, helm, rendered
from tests.support.processes import SECRETS, SERVICES

OUTSIDE_KAFKA = "kafka.bundled=false,kafka.bootstrap={k:9092}"


def of_kind(objects, kind):
    return {one["metadata"]["labels"][COMPONENT]: one["spec"] for one in objects if one["kind"] == kind}


def containers(objects):
    workloads = of_kind(objects, "Deployment") | {"tick": of_kind(objects, "CronJob")["tick"]["jobTemplate"]["spec"]}
    return {name: spec["template"]["spec"]["containers"][0] for name, spec in workloads.items()}


@pytest.mark.parametrize("values", [(), PRODUCTION], ids=["default", "production"])
def test_it_passes_lint(values):
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, *values)


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("replicas=2", "replicas"),
        ("runner.autoscaling.enable=true", "enable"),
        ("batch.resources.limit.memory=1Gi", "limit"),
        ("runner.terminationGraceSeconds=10", "terminationGraceSeconds"),
        ("scheduler.ticker=false,tick.enabled=false", "nothing would ever be dispatched"),
        ("postgres.bundled=false", "postgres.existingSecret"),
        ("postgres.existingSecret=mine", "postgres.bundled=false"),
        ("postgres.caSecret=mine", "postgres.bundled=false"),
        ("s3.endpoint=https://s3.example.com", "s3.bundled=false"),
        ("kafka.bundled=false", "kafka.bootstrap"),
        ("kafka.replication=3", "kafka.bundled=false"),
        ("kafka.minInsyncReplicas=2", "kafka.bundled=false"),
        (f"{OUTSIDE_KAFKA},kafka.replication=1,kafka.minInsyncReplicas=2", "may not be above"),
        (f"{OUTSIDE_KAFKA},kafka.securityProtocol=SASL_SSL", "kafka.existingSecret"),
        ("ingress.enabled=true", "ingress.host"),
        ("serviceMonitor.enabled=true", "networkPolicy.metricsFrom"),
        ("batch.autoscaling.enabled=true,batch.autoscaling.minReplicas=9", "batch.autoscaling.minReplicas"),
    ],
)
def test_values_that_cannot_work_are_refused_by_name(setting, named):
    with pytest.raises(HelmError, match=named):
        rendered("--set", setting)


def test_every_service_is_told_of_a_lost_secret_key():
    told = containers(rendered("--set", "lostSecretKeys={key-01234567,key-89abcdef}"))
    setting = {"name": "DUELY_LOST_SECRET_KEYS", "value": "key-01234567,key-89abcdef"}
    assert all(setting in told[name]["env"] for name in ("gateway", "scheduler", "runner", "notifier", "batch"))


def test_links_start_with_the_public_url_or_else_the_ingress():
    ingress = "ingress.enabled=true,ingress.host=duely.example,ingress.tlsSecret=tls"
    for more, url in (("", "https://duely.example"), (",publicUrl=https://ops.example", "https://ops.example")):
        notifier = containers(rendered("--set", ingress + more))["notifier"]
        assert {"name": "DUELY_PUBLIC_URL", "value": url} in notifier["env"]


def test_each_pod_gets_only_the_secrets_it_needs():
    keys = {
        name: {one["valueFrom"]["secretKeyRef"]["key"] for one in container["env"] if "valueFrom" in one}
        for name, container in containers(rendered(*PRODUCTION)).items()
    }
    shared, kafka = {"internal-token", "secret-key"}, {"username", "password"}
    assert keys == {
        "tick": {"internal-token"},
        "gateway": {*shared, "gateway-database-url", "admin-token", "metrics-token"},
        "scheduler": {*shared, *kafka, "scheduler-database-url"},
        "runner": {*shared, *kafka, "runner-database-url"},
        "notifier": {*shared, *kafka, "notifier-database-url"},
        "batch": {*shared, *kafka, "batch-database-url", "s3-access-key-id", "s3-secret-access-key"},
    }


def test_network_policies_admit_each_address_that_a_pod_is_given_and_open_only_the_gateway():
    objects = rendered()
    rules = {name: policy["ingress"][0] for name, policy in of_kind(objects, "NetworkPolicy").items()}
    assert set(rules) == {*SERVICES, "postgres", "kafka", "s3"}
    assert "from" not in rules.pop("gateway")
    for name, rule in rules.items():
        callers = {one for one, container in containers(objects).items() if f"duely-{name}:" in str(container["env"])}
        admitted = {peer["podSelector"]["matchLabels"][COMPONENT] for peer in rule["from"]}
        assert admitted == (set(SERVICES) if name == "postgres" else callers), name


def test_the_narrowest_variable_wins_and_a_services_own_stay_with_it():
    settings = [
        "handlers={shop,bank}",
        "egressAllow={10.1.0.0/16,10.2.0.0/16}",
        "extraEnv[0].name=DUELY_LOG_LEVEL,extraEnv[0].value=warning",
        "runner.extraEnv[0].name=DUELY_LOG_LEVEL,runner.extraEnv[0].value=debug",
        "runner.extraEnvFrom[0].secretRef.name=shop",
    ]
    found = containers(rendered("--set", ",".join(settings)))

    def values(service, variable):
        return [one["value"] for one in found[service]["env"] if one["name"] == variable]

    assert values("runner", "DUELY_LOG_LEVEL") == ["debug"]
    assert values("batch", "DUELY_LOG_LEVEL") == ["warning"]
    assert values("runner", "DUELY_HANDLERS") == ["shop,bank"]
    assert values("notifier", "DUELY_EGRESS_ALLOW") == ["10.1.0.0/16,10.2.0.0/16"]
    assert [name for name, container in found.items() if "envFrom" in container] == ["runner"]


def test_each_service_has_one_thing_that_sets_its_replicas():
    objects = rendered(*PRODUCTION, "-n", "pay")
    scaled = of_kind(objects, "ScaledObject")
    assert {name for name, spec in of_kind(objects, "Deployment").items() if "replicas" in spec} == {
        "scheduler",
        "batch",
    }
    assert set(of_kind(objects, "HorizontalPodAutoscaler")) == {"gateway"}
    assert {name: spec["triggers"][0]["metadata"]["query"] for name, spec in scaled.items()} == {
        "runner": 'max(duely_runs_waiting{namespace="pay",service="duely-runner"})',
        "notifier": 'max(duely_deliveries_waiting{namespace="pay",service="duely-notifier"})',
    }


def test_the_script_of_helm_test_passes_only_when_duely_answers(duely):
    [pod] = rendered("--show-only", "templates/test.yaml")
    _, *arguments = pod["spec"]["containers"][0]["command"]

    def run(token):
        env = {"DUELY_URL": duely.url, "DUELY_ADMIN_TOKEN": token}
        return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)

    passed, refused = run(SECRETS["DUELY_ADMIN_TOKEN"]), run("another-token")
    assert (passed.returncode, passed.stdout.count(": ok")) == (0, 5), passed.stderr
    assert refused.returncode == 1
    assert "/v1/admin/partners: 401" in refused.stderr


def test_every_service_gets_the_same_tracing_settings():
    objects = rendered("--set", "tracing.otlpEndpoint=http://collector:4318,tracing.sample=0.25")
    pods = [one["spec"]["template"]["spec"] for one in objects if one["kind"] == "Deployment"]
    envs = [{one["name"]: one.get("value") for one in pod["containers"][0]["env"]} for pod in pods]
    found = [(env["OTEL_EXPORTER_OTLP_ENDPOINT"], env["DUELY_TRACE_SAMPLE"]) for env in envs]
    assert found == [("http://collector:4318", "0.25")] * 5


@pytest.mark.parametrize(
    ("setting", "passed"),
    [
        ("kafka.partitions=6", {}),
        ("kafka.replication=5", {"DUELY_KAFKA_REPLICATION": "5"}),
        ("kafka.minInsyncReplicas=2", {"DUELY_KAFKA_MIN_INSYNC_REPLICAS": "2"}),
    ],
)
def test_kafkas_replicas_are_left_to_duely_unless_they_are_given(setting, passed):
    env = containers(rendered("--set", f"{OUTSIDE_KAFKA},{setting}"))["runner"]["env"]
    assert {one["name"]: one["value"] for one in env if "REPLICA" in one["name"]} == passed


def test_the_cluster_autoscaler_may_not_evict_a_pod_whose_grace_it_would_cut_short():
    def annotations(*values):
        graces = "runner.terminationGraceSeconds=601,notifier.terminationGraceSeconds=600"
        found = of_kind(rendered("--set", graces, *values), "Deployment")
        return {name: spec["template"]["metadata"].get("annotations") for name, spec in found.items()}

    key, mine = "cluster-autoscaler.kubernetes.io/safe-to-evict", {"team": "pay"}
    assert annotations() == dict.fromkeys(SERVICES) | {"runner": {key: "false"}}
    assert annotations("--set", "podAnnotations.team=pay") == dict.fromkeys(SERVICES, mine) | {
        "runner": {key: "false", **mine}
    }


def test_each_service_listens_on_both_families_and_is_restarted_only_by_healthz():
    found = containers(rendered())
    for name in SERVICES:
        assert found[name]["args"][2:4] == ["--host", "all"]
        probes = [found[name][f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "liveness", "readiness")]
        assert probes == ["/healthz", "/healthz", "/readyz"]
