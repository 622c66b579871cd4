"""Labels, the list's filters, and finding a record."""

import pytest

from duely_batch.batches import store as batches
from duely_batch.storage import record_pages
from duely_batch.storage.record_pages import Filter
from duely_batch.storage.values import has_value
from duely_contracts.topics import BATCH_RECORDS, EVENTS
from tests.batch.one_batch import OneBatch
from tests.batch.uploads import upload
from tests.support.schema import migrated


@pytest.fixture
async def batch(database_url, tmp_path):
    async with migrated(database_url, "batch") as db:
        yield OneBatch(db, tmp_path)


def test_batches_are_listed_by_label_job_and_state(api):
    one = api.create("/v1/jobs", name="noop", handler="noop")["id"]
    api.create("/v1/jobs", name="echo", handler="echo")
    done = upload(api, [1], name="done", label=["month:march", "at:10:30"])
    api.until(upload(api, [2], name="held", job="echo", label="month:march", hold=True), "held")
    assert api.until(upload(api, b"[", name="failed", format="json"), "failed")["labels"] == {}
    assert api.until(done, "done")["labels"] == {"month": "march", "at": "10:30"}
    api.call("PATCH", f"/v1/jobs/{one}", {"name": "renamed"})

    def names(**params):
        return [batch["name"] for batch in api.items("/v1/batches", **params)]

    assert names(label="month:march") == ["held", "done"]
    assert names(label=["month:march", "at:10:30"]) == ["done"]
    assert names(label=["month:april", "month:march"]) == []
    assert names(state=["done", "held"]) == ["held", "done"]
    assert names(job="renamed") == ["failed", "done"]
    assert names(job=[one, "echo"], state=["failed", "held"]) == ["failed", "held"]
    for bad in (["month"], ["a:1", "a:2"], [f"{n}:x" for n in range(21)]):
        assert api.call("POST", "/v1/batches", [1], expect=422, job="echo", label=bad)["detail"].startswith("label")


async def test_labels_reach_a_batchs_runs_and_events(batch):
    await batch.upload([1], labels={"month": "march"})
    await batch.run(batch.scatter)
    await batch.answer(1, state="failed")
    await batch.run(batch.gather)

    assert [message.labels for message in await batch.sent(BATCH_RECORDS)] == [{"month": "march"}]
    events = {event.type: event.data.labels for event in await batch.sent(EVENTS)}
    assert events == {type: {"month": "march"} for type in ("batch.started", "run.failed", "batch.done")}


def test_a_record_is_found_from_its_run_or_by_a_value(api):
    api.create("/v1/jobs", name="echo", handler="echo", files={"unique_by": ["ref"]})
    rows = [{"ref": "4710"}, {"ref": "4711", "success": False, "payee": "Müller"}, {"ref": "4711", "payee": "MÜLLER"}]
    path = upload(api, rows, job="echo")
    api.until(path, "done")

    def indexes(**params):
        return [record["index"] for record in api.items(f"{path}/records", **params)]

    [run] = [run for run in api.items("/v1/runs") if run["external_id"] == "4711"]
    [record] = api.items(f"/v1/batches/{run['batch_id']}/records", index=run["index"])
    assert (record["run_id"], record["request"]) == (run["id"], rows[1])
    assert indexes(index=[3, 1, 99]) == [1, 3]
    assert indexes(q=" müll ") == [2, 3]  # the last never ran
    assert indexes(q="471", state="succeeded") == [1]
    assert indexes(q=" ", state=["failed", "succeeded"]) == [1, 2, 3]
    for states, count in ((["failed", "pending"], 2), (["failed", "succeeded"], 3)):
        assert len(api.read(f"{path}/summary", state=states)["records"]) == count


@pytest.mark.parametrize(
    ("text", "is_found"),
    [("19.990", True), ('a "b": c', True), ("strasse", True), ("deep", True), ("price", False), ("u00", False)],
)
def test_a_search_sees_values_as_written_and_no_names(text, is_found):
    record = rb'{"price" : 19.990, "note": "A \"b\": c", "at": "Stra\u00dfe", "in": [[{"x": "deep"}]]}'
    assert has_value(record, text) is is_found


async def test_a_search_that_runs_out_of_time_goes_on_in_the_next_page(batch, monkeypatch):
    await batch.upload([{"ref": "x" if n in (1000, 2001, 2002) else "y"} for n in range(1, 2501)], hold=True)
    await batch.run(batch.scatter)
    [stored] = await batches.lock(batch.db, ids=[batch.id])
    monkeypatch.setattr(record_pages, "PAGE_SECONDS", 0)

    pages, after = [], 0
    while after is not None:
        entries, after = await record_pages.page(batch.db, stored, Filter(text="X"), after, 1)
        pages.append([entry[0] for entry in entries])
    assert pages == [[1000], [], [2001], [2002]]


def test_one_search_finds_an_order_whatever_its_case_and_however_its_accents_are_encoded(api):
    api.create("/v1/jobs", name="noop", handler="noop")
    reference = "\u0130zmir-I\u015f\u0131k-Cafe\u0301"
    api.create("/v1/schedules", job="noop", external_id=reference, recurrence={"every": "P1D"}, start_at="2090-01-01")
    api.create("/v1/runs", job="noop", external_id=reference)
    path = upload(api, [{"ref": reference}])
    api.until(path, "done")
    for place in ("/v1/schedules", "/v1/runs", f"{path}/records"):
        for q in ("izmir-\u0131\u015f\u0131k-caf\xe9", "\u0130ZM\u0130R-I\u015eIK-CAF\xc9", reference):
            assert len(api.items(place, q=q)) == 1, (place, q)
        assert api.items(place, q="izmir-isik") == []
