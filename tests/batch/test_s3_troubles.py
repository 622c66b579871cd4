"""A bucket with keys that obstore cannot parse, and one that refuses us or is gone."""

import hashlib
import hmac
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit
from uuid import uuid4

import obstore
import pytest

from duely_batch.pipeline.admission import Admission
from duely_batch.pipeline.scatter import Scatter
from duely_batch.pipeline.stages import StageQueue
from duely_batch.storage.objects import Objects
from tests.batch.one_batch import OneBatch, one_key_will_do
from tests.batch.test_drop_shares import refusals, sweep_and_take, taken, watching
from tests.support.lossy_proxy import LossyProxy
from tests.support.schema import migrated

pytestmark = pytest.mark.long

BEFORE, ODD, AFTER = sorted(str(uuid4()) for _ in range(3))


@pytest.fixture
async def db(database_url):
    async with migrated(database_url, "batch") as db:
        yield db


@pytest.fixture
def url(s3, monkeypatch):
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    return f"s3://drops/{uuid4()}"


def put(s3, url, key):
    """As any other client would, since obstore cannot name such a key."""
    host, path, now = urlsplit(s3.endpoint).netloc, quote(f"{url[4:]}/{key}"), f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    headers = {"host": host, "x-amz-content-sha256": "UNSIGNED-PAYLOAD", "x-amz-date": now}
    names, scope = ";".join(headers), f"{now[:8]}/us-east-1/s3/aws4_request"
    request = ["PUT", path, "", *(f"{name}:{value}" for name, value in headers.items()), "", names, "UNSIGNED-PAYLOAD"]
    text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n" + hashlib.sha256("\n".join(request).encode()).hexdigest()
    signature = f"AWS4{s3.credentials['AWS_SECRET_ACCESS_KEY']}".encode()
    for part in (*scope.split("/"), text):
        signature = hmac.digest(signature, part.encode(), "sha256")
    who = f"Credential={s3.credentials['AWS_ACCESS_KEY_ID']}/{scope}"
    headers["authorization"] = f"AWS4-HMAC-SHA256 {who}, SignedHeaders={names}, Signature={signature.hex()}"
    connection = HTTPConnection(host)
    connection.request("PUT", path, b"[1]", headers)
    reply = connection.getresponse()
    assert reply.status == 200, reply.read()
    connection.close()


async def test_a_key_with_a_control_character_hides_only_its_own_folder_and_its_partner_is_told(s3, url, db, tmp_path):
    for key in (f"{BEFORE}/job/a", f"{ODD}/job/b", f"{ODD}/job/odd/c\t", f"{ODD}/other/d", f"{AFTER}/job/e"):
        put(s3, url, f"input/{key}")
    watch = watching(db, url)
    for _ in range(2):
        await sweep_and_take(watch)
    assert await taken(db) == [(BEFORE, "a"), (ODD, "b"), (ODD, "d"), (AFTER, "e")]
    [(owner, error)] = await refusals(db, tmp_path)
    assert (owner, f"files in input/{ODD}/job/odd/ may not be found" in error) == (ODD, True)

    # Outside every partner's folder.
    for key in ("z\t", f"{AFTER}/job/f"):
        put(s3, url, f"input/{key}")
    await sweep_and_take(watch)
    assert (AFTER, "f") in await taken(db)


@pytest.mark.parametrize("part", ["", ".", ".."])
async def test_a_key_with_an_empty_part_or_dots_hides_no_other(s3, url, db, tmp_path, monkeypatch, part):
    """SeaweedFS cleans such keys and S3 keeps them, so a proxy renames a part that sorts in the same place."""

    def rename(request):
        status, body = request.forward()
        request.answer(status, body.replace(b"/-part-/", f"/{part}/".encode()))

    for key in (f"{BEFORE}/job/a", f"{ODD}/job/-part-/b", f"{ODD}/job/c", f"{AFTER}/job/d"):
        put(s3, url, f"input/{key}")
    with LossyProxy(urlsplit(s3.endpoint).port) as proxy:
        proxy.faults = [rename] * 100
        direct = watching(db, url)
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        direct._objects.listing = Objects(url).listing
        await sweep_and_take(direct)
    assert await taken(db) == [(BEFORE, "a"), (ODD, "c"), (AFTER, "d")]
    assert [owner for owner, _ in await refusals(db, tmp_path)] == [ODD]


async def test_the_sweep_passes_over_a_huge_folder_and_leaves_it_to_a_listing_of_its_own(s3, url, db, monkeypatch):
    monkeypatch.setattr("duely_batch.storage.listing.PAGE", 3)
    for key in (f"{BEFORE}/job/a", *(f"{ODD}/job/{number}" for number in range(9)), f"{AFTER}/job/b"):
        put(s3, url, f"input/{key}")
    found = [one async for one in Objects(url).listing.overview("input")]
    assert [([entry.key[-1] for entry in one.entries], one.folders) for one in found] == [
        (["a", "0", "1"], [f"input/{ODD}"]),
        (["b"], []),
    ]
    await sweep_and_take(watching(db, url))
    assert len(await taken(db)) == 11


@pytest.mark.parametrize("trouble", ["credentials", "bucket", "object"])
async def test_only_a_missing_object_spends_an_attempt(s3, url, db, tmp_path, monkeypatch, trouble):
    put(s3, url, "anything")
    if trouble == "credentials":
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "one-that-was-replaced")
    objects = Objects("s3://never-made" if trouble == "bucket" else url)
    batch = OneBatch(db, tmp_path)
    await batch.upload([1])
    queue = StageQueue(db, Admission(Scatter(db, objects), one_key_will_do), timedelta(0))
    [claim] = await batch.claim(queue)
    await queue.finish([(claim, await queue.perform(claim))])
    row = await batch.row()
    assert (row["work"], row["failures"]) == ("waiting", int(trouble == "object"))
    with pytest.raises(LookupError if trouble == "object" else OSError):
        await objects.stream("summary")


async def test_a_write_that_is_refused_is_an_outage(s3, url, monkeypatch):
    async def content():
        yield b"[1]"

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "one-that-was-replaced")
    with pytest.raises(OSError, match="403"):
        await Objects(url).write("upload", content())


async def test_removing_needs_no_bulk_request(s3, url, monkeypatch):
    put(s3, url, "old")
    with LossyProxy(urlsplit(s3.endpoint).port) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        await Objects(url).remove("old")
    assert [request.command for request in proxy.requests] == ["DELETE"]
    assert obstore.list(s3.store(url)).collect() == []
