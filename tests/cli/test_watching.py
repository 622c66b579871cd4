"""Subscriptions, deliveries, watched schedules, and schedules named by their external id."""

from uuid import uuid4

import pytest

from tests.support.waiting import wait_for


def test_a_subscription_from_start_to_end(cli, api, receiver):
    cli("jobs create pay --handler noop")
    flags = "--name ops --event run.done --job pay --webhook-url @env:HOOK --header 'X-Token: @env:TOKEN'"
    made = cli.json(f"subscriptions create {flags}", HOOK=receiver.url("/events"), TOKEN="sesame")
    cli("subscriptions edit ops --header 'X-Shop: 7' --job ''")
    assert cli.json("subscriptions show ops")["job"] is None
    assert cli.json("subscriptions test ops")["delivered"]
    assert (receiver.calls[0].headers["X-Token"], receiver.calls[0].headers["X-Shop"]) == ("sesame", "7")

    run = cli.json("runs create --job pay")
    [delivery] = wait_for(lambda: cli.json("deliveries list --subscription ops --state delivered"))
    assert run["id"] in cli("deliveries list").stdout
    assert cli.json("deliveries show", delivery["id"])["event"]["subject"] == run["id"]
    assert "has been delivered" in cli("deliveries retry", delivery["id"], code=2).stderr
    cli("deliveries retry --yes", delivery["id"])
    wait_for(lambda: len(receiver.calls) == 3)
    assert cli.json("deliveries retry-failed --subscription ops --retrying") == {"count": 0, "more": False}

    assert cli.json("subscriptions rotate-secret ops")["signing_secret"] != made["signing_secret"]
    cli("subscriptions edit ops --disabled --webhook-url", receiver.url("/broken", lambda call: call.reply(500)))
    assert "not delivered" in cli("subscriptions test ops", code=6).stderr
    assert cli("subscriptions list").stdout.splitlines()[1].split()[1:4] == ["ops", "disabled", "run.done"]
    cli("subscriptions delete ops", code=2)
    cli("subscriptions delete ops --yes")
    assert api.items("/v1/subscriptions") == []


def test_an_edit_keeps_slacks_hidden_url(cli, receiver):
    cli("subscriptions create --name ops --event 'run.*' --format slack --webhook-url", receiver.url("/T1/secret"))
    assert "/T1/secret" not in cli("subscriptions edit ops --header 'X-Shop: 7'").stdout
    cli("subscriptions test ops")
    assert "text" in receiver.calls[0].json


@pytest.mark.parametrize("name", ["shop/nightly export", str(uuid4())], ids=["text", "uuid"])
def test_a_schedule_is_named_by_its_external_id_even_once_deleted(cli, receiver, name):
    cli("jobs create pay --handler noop")
    id = cli.json("schedules create --job pay --at 2090-01-01 --owner shop --external-id", name)["id"]
    cli("schedules create --job pay --at 2090-01-01 --external-id", name + "2")
    assert cli.json("schedules edit --expect-done-within PT2H", name)["expect_done_within"] == "PT2H"
    assert (
        cli.json(f"subscriptions create --event 'run.*' --webhook-url {receiver.url('/events')} --schedule", name)[
            "schedule_id"
        ]
        == id
    )
    run = cli.json("schedules trigger --wait", name)
    [done] = wait_for(lambda: cli.json("schedules list --last-state done --no-overdue --owner shop"))
    assert (done["id"], done["last_run"]["id"]) == (id, run["id"])
    assert cli.json("schedules list --overdue") == []
    assert cli.json("schedules edit --expect-done-within ''", name)["expect_done_within"] is None
    cli("schedules delete --yes", name)
    assert [one["run_id"] for one in cli.json("schedules history", name)] == [run["id"]]
    assert [one["id"] for one in cli.json("runs list --schedule", name)] == [run["id"]]


def test_an_unknown_or_empty_name_changes_nothing(cli):
    assert "no schedule has the id or external id 'x'" in cli("runs cancel --yes --schedule x", code=4).stderr
    cli("runs cancel --yes --schedule ''", code=2)
