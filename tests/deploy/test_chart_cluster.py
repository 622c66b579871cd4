"""The chart on a real API server, in a namespace that enforces the `restricted` pod standard."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.kubernetes import CHART, COMPONENT, PRODUCTION, control_plane, rendered
from tests.support.processes import SERVICES
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


def restricted_namespace(cluster, name):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
    core = f"/api/v1/namespaces/{name}"
    wait_for(lambda: cluster.items(f"{core}/serviceaccounts"))
    return core


def components(cluster, core, image=""):
    pods = cluster.items(f"{core}/pods").values()
    return {pod["metadata"]["labels"][COMPONENT] for pod in pods if image in pod["spec"]["containers"][0]["image"]}


def report_ready(cluster, pod):
    """What a kubelet would say of it."""
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    merge = {"Content-Type": "application/merge-patch+json"}
    cluster.api.patch(f"{pod}/status", json={"status": status}, headers=merge).raise_for_status()


def test_it_installs_ticks_and_upgrades_with_the_same_secrets(cluster):
    core, batch = restricted_namespace(cluster, "one"), "/apis/batch/v1/namespaces/one"

    def secrets():
        return cluster.items(f"{core}/secrets")["duely-generated"]["data"]

    notes = cluster.helm("install", "duely", CHART, "-n", "one")
    assert "kubectl -n one port-forward service/duely-gateway 8080" in notes
    # Helm succeeds even when every pod is refused.
    wait_for(lambda: components(cluster, core) >= {*SERVICES, "postgres", "kafka", "s3"})
    generated = secrets()
    assert len(set(generated.values())) == len(generated) == 18

    # A last run in the past makes the controller catch up now, not on the next minute.
    cluster.api.patch(
        f"{batch}/cronjobs/duely-tick/status",
        json={"status": {"lastScheduleTime": f"{datetime.now(UTC) - timedelta(minutes=2):%Y-%m-%dT%H:%M:%SZ}"}},
        headers={"Content-Type": "application/merge-patch+json"},
    ).raise_for_status()
    job, *_ = wait_for(lambda: cluster.items(f"{batch}/jobs")).values()
    assert [(owner["kind"], owner["name"]) for owner in job["metadata"]["ownerReferences"]] == [
        ("CronJob", "duely-tick")
    ]
    wait_for(lambda: "tick" in components(cluster, core))

    for name, pod in cluster.items(f"{core}/pods").items():
        if pod["metadata"]["labels"][COMPONENT] in SERVICES:
            report_ready(cluster, f"{core}/pods/{name}")
    deployments = "/apis/apps/v1/namespaces/one/deployments"
    wait_for(lambda: all(one["status"].get("availableReplicas") for one in cluster.items(deployments).values()))
    cluster.helm("upgrade", "duely", CHART, "-n", "one", "--set", "image.tag=next")
    wait_for(lambda: components(cluster, core, "duely:next") >= set(SERVICES))
    # The new pods are never ready, as when they wait to migrate. The old ones must go all the same.
    wait_for(lambda: not components(cluster, core, "duely:0.") & set(SERVICES))
    assert secrets() == generated

    cluster.helm("uninstall", "duely", "-n", "one")
    cluster.helm("install", "duely", CHART, "-n", "one")
    assert secrets() == generated


def test_an_upgrade_keeps_smaller_volumes_and_gives_kafka_its_password(cluster):
    core = restricted_namespace(cluster, "four")

    def sizes():
        stores = cluster.items("/apis/apps/v1/namespaces/four/statefulsets")
        claims = {name: one["spec"]["volumeClaimTemplates"][0]["spec"] for name, one in stores.items()}
        return {name: claim["resources"]["requests"]["storage"] for name, claim in claims.items()}

    # As release 0.1.0 left them.
    cluster.helm("install", "duely", CHART, "-n", "four", "--set", "postgres.storage.size=8Gi,kafka.storage.size=8Gi")
    merge = {"Content-Type": "application/merge-patch+json"}
    without = {"data": {"kafka-password": None}}
    before = cluster.api.patch(f"{core}/secrets/duely-generated", json=without, headers=merge).json()["data"]

    cluster.helm("upgrade", "duely", CHART, "-n", "four", "--reset-values")
    assert sizes() == {"duely-postgres": "8Gi", "duely-kafka": "8Gi", "duely-s3": "16Gi"}
    after = cluster.items(f"{core}/secrets")["duely-generated"]["data"]
    assert after.pop("kafka-password") and after == before

    cluster.helm("uninstall", "duely", "-n", "four")
    wait_for(lambda: not sizes())
    cluster.helm("install", "duely", CHART, "-n", "four")
    assert sizes() == {"duely-postgres": "64Gi", "duely-kafka": "32Gi", "duely-s3": "16Gi"}


def test_the_production_example_installs_under_the_longest_release_name(cluster):
    core = restricted_namespace(cluster, "two")
    without_operators = "serviceMonitor.enabled=false,alerts.enabled=false,dashboard.enabled=false,keda.prometheusUrl="
    cluster.helm("install", "a" * 53, CHART, "-n", "two", *PRODUCTION, "--set", without_operators)
    wait_for(lambda: components(cluster, core) - {"tick"} == set(SERVICES))
    assert len(cluster.items("/apis/autoscaling/v2/namespaces/two/horizontalpodautoscalers")) == 3
    assert len(cluster.items("/apis/networking.k8s.io/v1/namespaces/two/ingresses")) == 1


def test_the_pod_of_helm_test_is_admitted_and_a_looser_one_is_not(cluster):
    core = restricted_namespace(cluster, "three")
    [pod] = rendered("-n", "three", "--show-only", "templates/test.yaml")
    cluster.create(f"{core}/pods", pod)

    pod["metadata"]["name"] = "looser"
    del pod["spec"]["containers"][0]["securityContext"]
    assert "violates PodSecurity" in cluster.api.post(f"{core}/pods", json=pod).text
