from duely_cli.commands.run_waiting import in_doubt
from tests.support.runs import hurried, start
from tests.support.shop import answer, charge, charge_then


def test_a_run_in_doubt_is_asked_about_again_and_resolved_with_consent(cli, duely, api, shop):
    shop.script, shop.checks = [charge_then(answer(500))], [answer(200, {"outcome": "unknown"})]
    shop.job(api, check=True, max_attempts=1)
    id = hurried(duely, api, start(api))["id"]
    cli(f"runs reconcile {id}")
    assert f"duely runs resolve {id}" in cli(f"runs wait {id}", code=7).stderr

    resolve = f"runs resolve {id} --outcome applied --result 17 --by Accounts --note 'on the statement'"
    cli(resolve, code=2)
    assert api.read(f"/v1/runs/{id}")["state"] == "needs_review"
    cli(resolve, "--yes")
    assert (cli.json(f"runs wait {id}")["result"], shop.ledger) == (17, [id])
    timeline = cli(f"runs show {id}").stdout.split("\n\n")[1].splitlines()[1:]
    steps = ["attempt 1", "check of attempt 1", "reconcile", "check of attempt 1", "resolve by Accounts"]
    assert [line.split("  ")[1] for line in timeline] == steps
    assert timeline[-1].endswith("on the statement")


def test_a_repeated_verdict_does_not_retry_a_later_attempt(cli, duely, api, shop):
    shop.script = [answer(500), charge_then(answer(500))]
    shop.job(api)
    id = cli.json("runs create --job checkout --wait", code=7)["id"]
    again = f"runs resolve {id} --outcome not_applied --retry --yes"
    assert "--attempt" in cli(again, code=2).stderr
    assert "may still take effect" in cli(again, "--attempt", 1, code=3).stderr
    hurried(duely, api, f"/v1/runs/{id}")
    cli(again, "--attempt", 1)
    assert cli(f"runs wait {id}", code=7).stderr.endswith("--attempt 2\n")
    assert "latest is 2" in cli(again, "--attempt", 1, code=3).stderr
    assert (api.read(f"/v1/runs/{id}")["state"], shop.ledger) == ("needs_review", [id])


def test_the_question_names_the_step_that_is_in_doubt():
    assert in_doubt({"steps_in_doubt": [{"name": "credit", "undo": False}]}, 1) == "the step credit in attempt 1"
    assert in_doubt({"steps_in_doubt": []}, 1) == "attempt 1"


def test_failed_runs_are_retried_singly_or_by_filter(cli, api, shop):
    shop.script = [answer(400), charge]
    shop.job(api)
    first, second = (cli.json("runs create --job checkout --wait", code=6)["id"] for _ in range(2))
    cli(f"runs retry {first}")
    cli(f"runs wait {first}")
    assert "state" in cli(f"runs retry {first}", code=3).stderr
    cli("runs retry --job checkout", code=2)
    assert [run["id"] for run in cli.json("runs list --state failed --from 2020-01-01T00:00Z")] == [second]
    assert cli.json("runs retry --job checkout --yes") == {"count": 1}
    cli(f"runs wait {second}")
    assert shop.ledger == [first, second]
    assert ["done", "2"] in [line.split() for line in cli("runs stats").stdout.splitlines()]


def test_a_wait_times_out_and_the_run_is_still_there_to_cancel(cli, api):
    api.create("/v1/jobs", name="held", handler="echo")
    api.call("POST", "/v1/jobs/held/pause")
    line = "runs create --job held --idempotency-key once"
    said = cli(line, "--wait", "--timeout", 0.1, code=8).stderr
    id = cli.json(line)["id"]
    assert said.endswith(f"duely runs wait {id}\n")
    cli(f"runs cancel {id}")
    cli(f"runs wait {id}", code=6)
    counts = cli.json("runs stats --job held")["counts"]
    assert counts["cancelled"] == sum(counts.values()) == 1
