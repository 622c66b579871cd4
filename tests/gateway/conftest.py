import pytest

from tests.gateway.recorder import Recorder
from tests.support.ports import free_port
from tests.support.processes import Deployment

METRICS_TOKEN = "metrics-token-of-the-tests"


@pytest.fixture(scope="session")
def lone_gateway(postgres, tmp_path_factory):
    """A gateway with one recorder for its runner, batch service and scheduler, and with no notifier."""
    with Recorder() as recorder:
        settings = {f"DUELY_{name}_URL": recorder.url for name in ("RUNNER", "BATCH", "SCHEDULER")}
        nobody = f"http://127.0.0.1:{free_port()}"
        settings |= {"DUELY_NOTIFIER_URL": nobody, "DUELY_METRICS_TOKEN": METRICS_TOKEN, "http_proxy": nobody}
        gateway = Deployment(tmp_path_factory.mktemp("gateway"), postgres.new_database(), settings)
        gateway.recorder = recorder
        gateway.spawn(["serve", "gateway"], gateway.port)
        with gateway:
            yield gateway


@pytest.fixture
def gateway(lone_gateway):
    lone_gateway.recorder.reset()
    return lone_gateway


@pytest.fixture
def behind(gateway):
    return gateway.recorder
