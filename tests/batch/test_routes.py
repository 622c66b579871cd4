import base64
import gzip
import json

import pytest

from tests.batch.formats.workbooks import handmade
from tests.batch.uploads import OK, summary, upload
from tests.support.waiting import wait_for

NONE_UNSENT = {"not_run": 0, "duplicates": 0, "reversed": 0}


@pytest.fixture
def api(api):
    api.create("/v1/jobs", name="noop", handler="noop")
    return api


def stored_files(duely, api):
    return [path for path in (duely.objects / "uploads" / api.id).glob("*") if path.is_file()]


def test_the_summary_holds_each_record_as_it_was_sent(api):
    api.create("/v1/jobs", name="echo", handler="echo")
    sent = [b'{"price": 19.990, "a":"007"}', b"123456789012345678901234567890", '"\\u0000😀"'.encode()]
    path = upload(api, b'\xef\xbb\xbf{"records": [%b]}' % b", ".join(sent), "echo", name="prices.json")

    batch = api.until(path, "done")
    assert (batch["name"], batch["revision"], batch["error"]) == ("prices.json", 1, None)
    assert batch["counts"] == {"total": 3, "pending": 0, "succeeded": 3, "failed": 0, "needs_review": 0} | NONE_UNSENT
    lines = api.get(f"{path}/summary").content.splitlines()[1:-1]
    assert [line.split(b',"response":')[0].removeprefix(b'{"request":') for line in lines] == sent
    assert [record["response"] for record in summary(api, path)] == [{**OK, "result": json.loads(x)} for x in sent]


def test_a_file_larger_than_the_window_comes_out_whole_and_in_order(api):
    api.create("/v1/jobs", name="echo", handler="echo", records_per_call=500)
    sent = [{"n": n, "success": n % 1000 != 0} for n in range(20_001)]
    path = upload(api, sent, "echo")

    assert [(one["request"], one["response"]) for one in summary(api, path)] == [(record, record) for record in sent]
    assert api.read(path)["counts"]["failed"] == 21


def test_an_http_job_gets_lists_and_its_answers_become_responses(api, receiver):
    def answer(call):
        replies = {
            1: (200, [{"success": False, "message": "No stock."}, {"success": "yes"}]),
            3: (200, b""),
            5: (400, b"no"),
            7: (200, [1, 2]),
        }
        call.reply(*replies[call.json["index"]])

    api.create("/v1/jobs", name="shop", http={"url": receiver.url("/shop", answer)}, records_per_call=2)
    path = upload(api, list("abcdefg"), "shop")

    responses = [record["response"] for record in summary(api, path)]
    assert sorted(call.json["payload"] for call in receiver.calls) == [["a", "b"], ["c", "d"], ["e", "f"], ["g"]]
    assert responses[:4] == [{"success": False, "message": "No stock."}, {**OK, "result": {"success": "yes"}}, OK, OK]
    assert [response["success"] for response in responses[4:]] == [False, False, None]
    assert "400" in responses[4]["message"]
    counts = {"total": 7, "pending": 0, "succeeded": 3, "failed": 3, "needs_review": 1}
    assert api.read(path)["counts"] == counts | NONE_UNSENT


def test_resolving_a_record_writes_a_new_revision(api, receiver):
    api.create("/v1/jobs", name="shop", http={"url": receiver.url("/shop", lambda call: call.reply(500))})
    path = upload(api, ["a"], "shop")
    assert summary(api, path)[0]["response"]["success"] is None

    api.call("POST", f"/v1/runs/{receiver.calls[0].json['run_id']}/resolve", {"outcome": "applied"})
    wait_for(lambda: api.read(path)["revision"] == 2)
    assert summary(api, path) == [{"request": "a", "response": OK}]
    assert len(receiver.calls) == 1


def test_a_file_broken_on_its_last_line_runs_nothing(api, duely):
    path = upload(api, b"[\n" + b'{"a": 1},\n' * 5000 + b'{"a": }]')

    batch = api.until(path, "failed")
    assert batch["error"] == "line 5002, column 7: record 5001 is not valid JSON: expecting value"
    assert batch["error"] in api.call("GET", f"{path}/summary", expect=409)["detail"]
    assert api.items("/v1/runs", batch_id=batch["id"]) == []
    assert duely.query(f"SELECT count(*) FROM batch.chunks WHERE batch_id = '{batch['id']}'") == 0


def test_a_file_past_a_limit_fails_with_the_cause_and_runs_nothing(api):
    files = {
        "wide.json": (b'[1, "%b"]' % (b"x" * 256 * 1024), "record 2 is larger than the limit of 256 KiB"),
        "deep.json": (b"[1, %b%b]" % (b"[" * 50_000, b"]" * 50_000), "record 2 is nested more than 64 levels deep"),
        "bomb.jsonl.gz": (gzip.compress(b"1\n" * 2**19) * 1024, "the gzip unpacks past the limit of 128 MiB"),
        "bomb.xlsx": (handmade("<row><c><v>1</v></c></row>" * 700_000), "the xlsx unpacks past the limit of 100 times"),
    }
    paths = {upload(api, content, name=name): cause for name, (content, cause) in files.items()}

    for path, cause in paths.items():
        assert cause in api.until(path, "failed")["error"]
    assert api.items("/v1/runs") == []


def test_odd_parameters_are_the_senders_fault(api):
    path = upload(api, [1])
    api.until(path, "done")
    for name in ("job", "name", "format", "encoding", "delimiter", "sheet"):
        api.call("POST", "/v1/batches", [1], expect=422, **{"job": "noop", name: "a\0"})
    for position in (b"[-1]", b"[-99999999999]", b"[99999999999]"):
        api.call("GET", f"{path}/records", expect=422, cursor=base64.urlsafe_b64encode(position).decode())


def test_no_records_is_done_but_an_empty_file_fails(api):
    assert summary(api, upload(api, {"records": []})) == []
    assert api.until(upload(api, b""), "failed")["error"] == "the file is empty"


def test_subscribers_hear_of_start_end_and_failure(api, receiver):
    api.create("/v1/subscriptions", events=["batch.*"], webhook={"url": receiver.url("/events")})
    good, bad = upload(api, [1]), upload(api, b"[")

    wait_for(lambda: len(receiver.calls) == 3)
    events = {call.json["type"]: call.json for call in receiver.calls}
    assert {kind: (f"/v1/batches/{e['subject']}", e["data"]["sequence"]) for kind, e in events.items()} == {
        "batch.started": (good, 1),
        "batch.done": (good, 2),
        "batch.failed": (bad, 1),
    }
    assert events["batch.done"]["data"]["counts"]["succeeded"] == 1
    assert events["batch.failed"]["data"]["error"].startswith("line 1, column 2")


def test_a_form_sent_twice_with_one_key_is_one_batch(api, duely):
    def send(content):
        files = {"file": ("café.json", content)}
        return api.post("/v1/batches?job=noop", files=files, headers={"Idempotency-Key": "friday"})

    content = json.dumps(["x" * 100_000] * 10).encode()
    first, again, other = send(content), send(content), send(b"[2]")

    assert (first.status_code, again.status_code, other.status_code) == (202, 202, 422)
    assert again.json() == first.json()
    assert [batch["name"] for batch in api.items("/v1/batches")] == ["café.json"]
    assert [path.read_bytes() for path in stored_files(duely, api)] == [content]


FILE = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n[1]\r\n'


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        (FILE.replace(b"file", b"upload") + b"--b--\r\n", "upload: unknown field"),
        (FILE + FILE + b"--b--\r\n", "file: is given twice"),
        (FILE, "body: the form ends before its closing boundary"),
        pytest.param(b"--b\r\nX: " + b"x" * 100_000, "body: is not a valid form", id="endless header"),
        (b"--b\r\n[1]\r\n--b--\r\n", "body: is not a valid form"),
    ],
)
def test_a_bad_form_is_refused_and_leaves_nothing(api, duely, body, detail):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    reply = api.post("/v1/batches?job=noop", content=body, headers=headers)

    assert (reply.status_code, reply.json()["detail"][: len(detail)]) == (422, detail)
    assert api.items("/v1/batches") == stored_files(duely, api) == []


def test_an_unknown_job_is_named(api):
    assert api.call("POST", "/v1/batches", [1], expect=422, job="nope")["detail"] == "job: there is no job named 'nope'"


def test_batches_are_listed_newest_first(api):
    for name in "abc":
        upload(api, [], name=name)
    first = api.read("/v1/batches", limit=2)
    rest = api.read("/v1/batches", cursor=first["next_cursor"])
    assert [batch["name"] for batch in first["items"] + rest["items"]] == ["c", "b", "a"]
