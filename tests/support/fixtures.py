import pytest

from tests.support.processes import Up
from tests.support.receiver import Receiver
from tests.support.seaweedfs import running_seaweedfs
from tests.support.shop import Shop


@pytest.fixture(scope="session")
def duely(postgres, tmp_path_factory):
    """One `duely up` for all the tests that leave it running. Each keeps to partners of its own."""
    with Up(tmp_path_factory.mktemp("up"), postgres.new_database(), DUELY_HANDLERS="tests.support.handlers") as up:
        yield up


@pytest.fixture(scope="session")
def s3():
    with running_seaweedfs() as server:
        yield server


@pytest.fixture
def api(duely):
    return duely.partner()


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def shop(receiver):
    return Shop(receiver)
