import pytest

from duely import Client, Unreachable
from tests.support.lossy_proxy import lose_reply
from tests.support.shop import answer, charge
from tests.support.waiting import wait_for


def until(client, id, state):
    return wait_for(lambda: (run := client.runs.get(id))["state"] == state and run)


def test_a_report_and_a_heartbeat_are_sent_again_when_their_reply_is_lost(client, api, shop, proxy, proxied):
    shop.script = [answer(202)]
    shop.job(api, wait={})
    id = until(client, client.runs.create("checkout")["id"], "waiting")["id"]
    proxy.faults = [lose_reply]
    assert proxied.runs.heartbeat(id, progress={"rows": 7}) == {"cancelling": False}
    assert client.runs.get(id)["progress"] == {"rows": 7}

    proxy.faults = [lose_reply]
    with Client(proxy.url, api.key, retries=0) as impatient, pytest.raises(Unreachable, match="it is safe to repeat"):
        impatient.runs.report(id, "applied", try_number=1, result=17)
    proxy.faults = [lose_reply]
    assert proxied.runs.report(id, "applied", try_number=1, result=17) == {"id": id, "state": "done", "try": 1}
    run = client.runs.get(id)
    assert (run["result"], [one["outcome"] for one in run["reports"]], len(proxy.requests)) == (17, ["applied"], 5)


def test_a_retry_keeps_the_payload_unless_it_gives_one(client, api, shop):
    shop.script = [answer(402), answer(402), charge]
    shop.job(api, declines={"retry_after": ["P3D", "P3D"]})
    id = until(client, client.runs.create("checkout", {"card": 1})["id"], "retrying")["id"]
    client.runs.retry(id)
    wait_for(lambda: (run := client.runs.get(id))["try"] == 2 and run["state"] == "retrying")
    client.runs.retry(id, payload={"card": 2})
    assert until(client, id, "done")["try"] == 3
    assert [call.json["payload"]["card"] for call in shop.calls] == [1, 1, 2]


def test_reports_are_gathered_from_every_page_of_a_history(client, duely, api, shop):
    shop.script = [answer(202)]
    shop.job(api, wait={})
    id = until(client, client.runs.create("checkout")["id"], "waiting")["id"]
    client.runs.report(id, "applied")
    duely.query(f"UPDATE runner.history SET note = repeat('x', 5000000) WHERE run_id = '{id}' AND kind = 'report'")
    client.runs.report(id, "reversed")
    assert len(api.read(f"/v1/runs/{id}")["reports"]) == 1
    assert [one["outcome"] for one in client.runs.get(id)["reports"]] == ["applied", "reversed"]
