"""A job's `files` and `payload_schema`, and what the batch service learns of them."""

import pytest

SCHEMA = {"type": "object", "required": ["amount"], "properties": {"amount": {"multipleOf": 0.01}}}


def test_file_rules_are_kept_until_they_are_replaced_whole(api):
    files = {"hold": "always", "unique_by": ["ref"], "unique_for": "P7D", "amount": "sum", "delimiter": "tab"}
    made = api.create("/v1/jobs", name="pay", handler="noop", files=files, payload_schema=SCHEMA)
    assert made["files"].items() >= {**files, "delimiter": "\t", "second_approver": False, "hold_for": "P14D"}.items()
    for changes in ({"concurrency": 3}, {"files": made["files"]}):
        edited = api.call("PATCH", "/v1/jobs/pay", changes)
        assert (edited["files"], edited["payload_schema"]) == (made["files"], SCHEMA)
    edited = api.call("PATCH", "/v1/jobs/pay", {"files": {"skip_rows": 0}, "payload_schema": None})
    usual = api.create("/v1/jobs", name="other", handler="noop")["files"]
    assert (edited["files"], edited["payload_schema"]) == ({**usual, "skip_rows": 0}, None)


@pytest.mark.parametrize(
    ("field", "files"),
    [
        ("second_approver", {"second_approver": "yes"}),
        ("currency", {"currency": "ccy"}),
        ("decimal", {"decimal": ";"}),
        ("unique_by", {"unique_by": []}),
        ("unique_by", {"unique_by": list("abcdefghijk")}),
        ("columns", {"columns": ["a", "a"]}),
        ("columns", {"columns": ["a" * 256]}),
        ("columns", {"columns": ["a"], "amount": "b"}),
        ("skip_rows", {"skip_rows": 1001}),
        ("trailer_rows", {"trailer_rows": -1}),
        ("hold_for", {"hold_for": 0}),
        ("format", {"format": "pdf"}),
        ("encoding", {"encoding": "base64"}),
        ("delimiter", {"delimiter": "ab"}),
        ("sheet", {"format": "csv", "sheet": "May"}),
    ],
)
def test_a_bad_file_rule_is_named(api, field, files):
    refusal = api.call("POST", "/v1/jobs", {"name": "pay", "handler": "noop", "files": files}, expect=422)
    assert refusal["detail"].startswith(f"files.{field}: ")


def test_a_one_off_must_meet_the_schema(api):
    bad = {"name": "pay", "handler": "noop", "payload_schema": {"type": "money"}}
    assert api.call("POST", "/v1/jobs", bad, expect=422)["detail"].startswith("payload_schema: type: ")
    api.create("/v1/jobs", name="pay", handler="noop", payload_schema=SCHEMA)
    refusal = api.call("POST", "/v1/runs", {"job": "pay", "payload": {"amount": 19.991}}, expect=422)
    assert (
        refusal["detail"] == "payload: does not meet the job's payload_schema: amount: 19.991 is not a multiple of 0.01"
    )
    run = api.create("/v1/runs", job="pay", payload={"amount": 19.99})
    assert [one["id"] for one in api.items("/v1/runs")] == [run["id"]]
