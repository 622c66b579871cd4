import json
from contextlib import suppress
from urllib.parse import quote_plus

import obstore
import pytest

from tests.support.processes import Up
from tests.support.waiting import wait_for

URL = "s3://drops/tenant"


@pytest.fixture(scope="module")
def bucket(s3):
    return s3.store(URL)


def answer(bucket, key, holding=b""):
    def read():
        with suppress(FileNotFoundError):
            content = bytes(obstore.get(bucket, key.replace("input", "output", 1)).bytes())
            return holding in content and content

    return wait_for(read)


def created(api, *keys):
    records = [
        {"eventName": "ObjectCreated:Put", "s3": {"bucket": {"name": "drops"}, "object": {"key": quote_plus(key, "/")}}}
        for key in (f"tenant/{key}" for key in keys)
    ]
    api.call("POST", "/v1/batches/object-events", {"Records": records}, expect=204)


@pytest.mark.long
def test_a_bucket_serves_uploads_events_and_the_sweep(s3, bucket, tmp_path, database_url, shop):
    with Up(tmp_path, database_url, DUELY_OBJECT_STORE=URL, DUELY_DROP_SWEEP="PT1H", **s3.env) as duely:
        api = duely.partner()
        shop.job(api)
        api.create("/v1/jobs", name="noop", handler="noop", records_per_call=500)

        # Large enough for a multipart write and for several ranged reads.
        sent = [f"{n:01000}" for n in range(6000)]
        path = "/v1/batches/" + api.call("POST", "/v1/batches", sent, job="noop")["id"]
        api.until(path, "done")
        assert [record["request"] for record in api.read(f"{path}/summary")["records"]] == sent

        announced, unannounced = (f"input/{api.id}/checkout/{name}" for name in ("März + 100%.json", "quiet.csv"))
        obstore.put(bucket, announced, b'["first"]')
        obstore.put(bucket, unannounced, b"item\n007\n")
        created(api, announced, announced, f"input/{api.id}/checkout/never-put.json", "output/x")
        assert [record["request"] for record in json.loads(answer(bucket, announced))["records"]] == ["first"]
        obstore.put(bucket, announced, b'["second"]')
        created(api, announced)
        answer(bucket, announced, b"second")
        api.call("POST", "/v1/batches/object-events", {"Event": "s3:TestEvent"}, expect=204)
        assert len(shop.ledger) == 2

        duely.process.stop()
        # The same bytes in parts get another ETag.
        obstore.put(bucket, announced, b'["second"]', use_multipart=True)
        duely.process.start().ready()
        answer(bucket, unannounced, b'"007","1","succeeded"')
        assert (len(shop.ledger), len(api.items("/v1/batches"))) == (3, 4)
        wait_for(lambda: obstore.list(bucket, "drafts/").collect() == [])
