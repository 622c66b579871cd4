import pytest

from tests.restores.shop import OrderShop

pytest.register_assert_rewrite("tests.restores.trial")


@pytest.fixture
def shop(receiver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return OrderShop(receiver)
