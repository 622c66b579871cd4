"""Labels, filters with several values, and `duely find`."""

from pathlib import Path

import pytest

from duely import Client, DuelyError
from tests.support.runs import handler_job

LATER = "schedules create --job checkout --every P1D --start-at 2040-01-01"


def test_an_edit_keeps_the_labels_that_it_does_not_name(cli, api):
    handler_job(api, "echo")
    id = cli.json(f"{LATER} --label Shop:a --label url:https://x --label old:1")["id"]
    cli(LATER)
    edited = cli.json(f"schedules edit {id} --label shop:b --remove-label old")
    assert edited["labels"] == {"Shop": "a", "shop": "b", "url": "https://x"}
    assert [one["id"] for one in cli.json("schedules list --label url:https://x --label shop:b")] == [id]
    assert cli.json("schedules list --label url:https://x --label shop:a") == []
    for wrong in "--label shop", "--label a:1 --label a:2", "--remove-label old":
        cli(f"schedules edit {id} {wrong}", code=2)


def test_a_bulk_change_takes_several_values_but_no_empty_filter(cli, duely, api):
    handler_job(api, "echo")
    cli("jobs pause checkout")
    runs = [cli.json(f"runs create --job checkout --external-id {name} --label n:{name}")["id"] for name in "abc"]
    cli("runs cancel --yes -q ' '", code=2)
    cli("runs list --state faild", code=2)
    with Client(duely.url, api.key) as client:
        for empty in {"external_id": []}, {"state": iter(())}, {"label": {}}, {"q": ""}:
            with pytest.raises(DuelyError, match="is empty, which would match every"):
                client.runs.cancel_matching(job="checkout", **empty)
        assert [run["id"] for run in client.runs.list(label={"n": "b"})] == [runs[1]]
    assert "external_id a or b?" in cli("runs cancel --external-id a --external-id b", code=2).stderr
    assert cli.json("runs cancel --external-id a --external-id b --yes") == {"count": 2}
    assert len(cli.json("runs list --state cancelled --state scheduled")) == 3
    cli("runs cancel", runs[2], DUELY_KEY=api.create("/v1/keys", role="operate", name="Desk")["api_key"])
    assert "cancel (key Desk)" in cli("runs show", runs[2]).stdout


def test_one_search_finds_an_orders_deleted_schedule_its_runs_and_its_rows(cli, api):
    handler_job(api, "echo", files={"unique_by": ["ref"]})
    schedule = cli.json(f"{LATER} --external-id Order-4711")["id"]
    triggered = cli.json("schedules trigger --wait", schedule)["id"]
    cli("schedules delete --yes", schedule)
    cli(f"{LATER} --external-id order-4712")
    Path("may.csv").write_text("ref,note\n1,none\n4711,none\n")
    Path("june.csv").write_text("ref,note\n2,refund of 4711\n")
    may = cli.json("batches submit may.csv --job checkout --label month:May --wait")["id"]
    cli("batches submit june.csv --job checkout --hold")
    assert [one["id"] for one in cli.json("batches list --label month:May --state done --state held")] == [may]

    support = {"DUELY_KEY": api.create("/v1/keys", role="read")["api_key"]}
    found = cli.json("find ' 4711 '", **support)
    assert [(one["id"], one["state"]) for one in found["schedules"]] == [(schedule, "deleted")]
    assert [run["id"] for run in found["runs"]] == [found["records"][0]["run_id"], triggered]
    assert [(one["batch_name"], one["row"]) for one in found["records"]] == [("may.csv", 3), ("june.csv", 2)]
    assert found["more"] == []

    done = cli("find 4711 --batches 0 --limit 1", **support)
    assert done.stdout.splitlines()[-1].split()[:4] == [may, "may.csv", "2", "3"]
    assert "more runs than these" in done.stderr
    assert "raise --batches" in done.stderr
    cli("find order-9", code=4)
    cli("find ' '", code=2)
