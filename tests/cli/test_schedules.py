import json
import re

from tests.support.waiting import wait_for

MONTHLY = "--every P1M --start-at 2043-01-31T09:00 --timezone europe/london"


def test_a_preview_shows_wall_clock_times_and_marks_those_that_rolled(cli):
    assert cli(f"schedules preview {MONTHLY} --holidays GB-ENG --limit 4").stdout.splitlines() == [
        "DUE                           NOMINAL_AT            NOTE",
        "Mon 02 Feb 2043 09:00:00 GMT  2043-01-31T09:00:00Z  shifted",
        "Mon 02 Mar 2043 09:00:00 GMT  2043-02-28T09:00:00Z  shifted",
        "Tue 31 Mar 2043 09:00:00 BST  2043-03-31T08:00:00Z  -",
        "Thu 30 Apr 2043 09:00:00 BST  2043-04-30T08:00:00Z  -",
    ]


def test_a_standing_order_is_made_changed_skipped_paused_and_deleted(cli, api):
    api.create("/v1/jobs", name="rent", handler="echo")
    id = cli.json(f"schedules create --job rent {MONTHLY} --holidays GB-ENG --external-id flat --payload 1")["id"]
    path = f"/v1/schedules/{id}"
    cli(f"schedules edit {id} --roll preceding --payload null")
    order = api.read(path)
    assert (order["calendar"]["holidays"], order["payload"]) == ("GB-ENG", None)
    assert order["next_at"] == "2043-01-30T09:00:00Z"

    cli(f"schedules skip {id} 2043-01-31T09:00:00Z")
    cli(f"schedules override {id} 2043-02-28T09:00:00Z --due-at 2043-03-05T10:00")
    rows = [re.split("  +", line) for line in cli(f"schedules upcoming {id} --limit 3").stdout.splitlines()]
    notes = [row[2] for row in rows]
    assert [row[3] for row in rows] == ["CYCLE", "2043-01-31", "2043-02-28", "2043-03-31"]
    assert (notes, api.read(path)["next_at"]) == (["NOTE", "skipped", "overridden", "-"], "2043-03-05T10:00:00Z")
    cli(f"schedules restore {id} 2043-01-31T09:00:00Z")
    assert api.read(path)["next_at"] == order["next_at"]

    assert "2044-01-01T00:00:00Z" in cli(f"schedules pause {id} --until 2044-01-01").stdout
    assert [one["id"] for one in cli.json("schedules list --state paused --external-id flat")] == [id]
    assert cli.json(f"schedules resume {id}")["state"] == "active"
    cli(f"schedules delete {id}", code=2)
    cli(f"schedules delete {id} --yes")
    cli(f"schedules show {id}", code=4)


def test_a_new_zone_keeps_the_last_order(cli, api):
    api.create("/v1/jobs", name="rent", handler="echo")
    id = cli.json(f"schedules create --job rent {MONTHLY} --end-at 2043-03-31T09:00")["id"]
    cli(f"schedules edit {id} --timezone America/New_York")
    assert cli.json(f"schedules upcoming {id}")[-1]["due_at"] == "2043-03-31T13:00:00Z"


def test_extra_runs_start_once_and_a_backfill_only_with_consent(cli, api):
    api.create("/v1/jobs", name="rent", handler="echo")
    id = cli.json("schedules create --job rent --every P1M --start-at 2020-01-31T09:00")["id"]
    backfill = f"schedules backfill {id} --from 2020-01-01 --until 2020-03-31"
    assert len(cli.json(backfill, "--dry-run")) == 3
    assert "Start 3 runs now" in cli(backfill, code=2).stderr
    assert cli.json(f"schedules history {id}") == []

    started = {one["run_id"] for one in cli.json(backfill, "--yes")}
    assert "Nothing in that range" in cli(backfill, "--yes").stderr
    trigger = f"schedules trigger {id} --idempotency-key extra"
    started |= {cli.json(trigger, "--wait")["id"], cli.json(trigger)["run_id"]}
    assert len(started) == 4
    assert {line.split()[2] for line in cli(f"schedules history {id}").stdout.splitlines()[1:]} == started
    wait_for(lambda: {run["id"] for run in cli.json(f"runs list --schedule {id} --state done")} == started)


def test_an_edit_is_tried_first_and_its_refusal_names_the_flag_to_add(cli, api):
    api.create("/v1/jobs", name="rent", handler="echo")
    made = cli.json("schedules create --job rent --cron '0 9 1 * *' --start-at 2043-01-01")
    path = f"/v1/schedules/{made['id']}"
    edit = f"schedules edit {made['id']} --cron '0 9 20 * *' --effective-at 2043-02-10"
    tried = cli(edit, "--dry-run")
    assert [line[4:10] for line in tried.stdout.splitlines()[1:4]] == ["01 Jan", "01 Feb", "20 Feb"]
    for said in (tried.stderr, cli(edit, code=3).stderr):
        assert "warning: There would be two orders" in said
        assert said.endswith(" --accept twice_in_period\n")
    previewed = cli.json(edit, "--dry-run")["items"]
    assert api.read(path)["etag"] == made["etag"]

    assert "(twice_in_period)" in cli(edit, "--accept", "twice_in_period", "--if-match", made["etag"]).stderr
    assert cli.json(f"schedules upcoming {made['id']}") == previewed
    assert "HTTP 412" in cli(f"schedules edit {made['id']} --payload 2 --if-match", made["etag"], code=3).stderr
    assert api.read(path)["payload"] is None


def test_a_price_and_a_pause_are_booked_ahead(cli, api):
    api.create("/v1/jobs", name="rent", handler="echo")
    made = cli.json(f"schedules create --job rent {MONTHLY} --payload 9.90 --max-runs 5 --runs-before 2")
    assert (made["on_missed"], made["runs"]) == ("recent", 2)
    id = made["id"]
    cli(f"schedules edit {id} --payload 10.50 --effective-at 2043-04-01")
    said = cli(f"schedules pause {id} --from 2043-02-01 --until 2043-03-01").stdout
    assert said == "A pause is booked from 2043-02-01T00:00:00Z until 2043-03-01T00:00:00Z.\n"
    assert [line.split()[-2:] for line in cli(f"schedules upcoming {id}").stdout.splitlines()[1:]] == [
        ["2043-01-31", "9.90"],
        ["2043-03-31", "9.90"],
        ["2043-04-30", "10.50"],
    ]
    cli(f"schedules pause {id} --from 2043-03-30")
    assert cli(f"schedules upcoming {id} --paused --limit 4").stdout.count("paused") == 3
    assert cli(f"schedules call-off-pause {id} --from 2043-03-30").stdout == "Called off the pause from 2043-03-30.\n"


def test_a_rule_is_said_in_words_with_its_warnings_and_may_close_bank_days(cli, api):
    said = cli("schedules preview --cron '0 9 L * *' --holidays UK").stderr.splitlines()
    assert said[0].startswith("At 09:00 on the last day of each month")
    assert said[1].startswith("warning: ")
    assert (
        "timezone: is needed" in cli("schedules preview --every P1M --start-at 2043-03-01T08:00+10:00", code=3).stderr
    )

    api.create("/v1/jobs", name="rent", handler="echo")
    made = cli.json("schedules create --job rent --cron '0 9 2 1 *' --start-at 2041-01-01 --holidays JP --bank")
    assert made["next_at"] == "2041-01-04T09:00:00Z"
    assert cli.json(f"schedules edit {made['id']} --no-bank")["next_at"] == "2041-01-02T09:00:00Z"


def test_an_import_updates_what_it_knows_and_says_what_it_left_out(cli, api):
    def send(day, *more, code=0):
        order = {"job": "rent", "recurrence": {"cron": f"0 9 {day} * *"}, "start_at": "2043-01-01"}
        orders = json.dumps([order | {"external_id": name} for name in ("flat", "shed")])
        return cli("schedules import --schedules @-", *more, input=orders, code=code)

    api.create("/v1/jobs", name="rent", handler="echo")
    assert send(1).stdout == "Saved 2 schedules, and left out 0.\n"
    (shed,) = api.items("/v1/schedules", external_id="shed")
    cli(f"schedules delete {shed['id']} --yes")
    update = ["--on-conflict", "update", "--effective-at", "2043-02-10"]
    refused = send(20, *update, code=3).stderr
    assert "schedules[0]" in refused
    assert refused.endswith("add --accept twice_in_period\n")
    said = send(20, *update, "--accept", "twice_in_period").stderr
    assert "left out shed: it was deleted" in said
    assert "warning: flat: There would be two orders" in said
    (flat,) = api.items("/v1/schedules")
    assert flat["changes"][0]["recurrence"] == {"cron": "0 9 20 * *"}
    assert "must be a JSON array" in cli("schedules import --schedules {}", code=2).stderr
