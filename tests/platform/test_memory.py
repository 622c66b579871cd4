import pytest

from tests.support.processes import Up
from tests.support.runs import at_rest, handler_job, start


@pytest.mark.long
def test_large_garbage_in_cycles_does_not_pile_up_and_the_last_of_it_goes_too(tmp_path, database_url):
    with Up(tmp_path, database_url, DUELY_HANDLERS="tests.platform.littering") as duely:
        api = duely.partner(handlers=["*"])
        handler_job(api, "litter", "litter", timeout=80)
        handler_job(api, "await-collection", "await", timeout=20)
        assert 1 < at_rest(api, start(api, "litter", 80))["result"] < 25
        # One body is too little to be noticed by its size.
        for job, payload in [("await", None), ("litter", 1), ("await", None)]:
            assert at_rest(api, start(api, job, payload))["state"] == "done"
