import pytest

from tests.restores.shop import OrderShop


@pytest.fixture
def shop(receiver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return OrderShop(receiver)
