"""Runs that wait, are declined or are reversed."""

from tests.cli.steps_in_doubt import step_states, with_an_undo_in_doubt, with_two_steps_in_doubt
from tests.support.runs import start
from tests.support.shop import answer, charge
from tests.support.waiting import wait_for


def waiting(api, shop):
    shop.script = [answer(202)]
    shop.job(api, wait={})
    return api.until(start(api), "waiting")["id"]


def test_flags_set_change_and_clear_the_parts_of_wait_and_declines(cli, receiver):
    def after(line):
        job = cli.json(f"jobs {line}")
        return job["wait"], job["declines"]

    assert after(f"create pay --http-url {receiver.url('/pay')} --wait-for-report --declines") == (
        {"timeout": "P7D", "heartbeat": None},
        {"statuses": [402], "retry_after": []},
    )
    cli("jobs edit pay --wait-timeout P2D --decline-statuses 402,409")
    assert after("edit pay --heartbeat PT2M --decline-retry-after P3D,P5D --declines") == (
        {"timeout": "P2D", "heartbeat": "PT2M"},
        {"statuses": [402, 409], "retry_after": ["P3D", "P5D"]},
    )
    assert after("edit pay --heartbeat '' --decline-retry-after ''") == (
        {"timeout": "P2D", "heartbeat": None},
        {"statuses": [402, 409], "retry_after": []},
    )
    assert "--no-declines" in cli("jobs edit pay --no-declines --decline-statuses 402", code=2).stderr
    assert "--decline-statuses" in cli("jobs edit pay --decline-statuses 4xx", code=2).stderr
    assert after("edit pay --no-wait-for-report --no-declines") == (None, None)


def test_a_schedule_is_told_when_to_pause(cli):
    cli("jobs create rent --handler echo")
    assert cli.json("schedules create --job rent --at 2090-01-01 --pause-after-failures 3")["pause_after_failures"] == 3


def test_a_wait_says_what_it_waits_for_and_ends_at_a_reversal(cli, api, shop):
    id = waiting(api, shop)
    cli(f"runs heartbeat {id} --progress", '{"rows": 7}')
    said = cli(f"runs wait {id} --timeout 0.2", code=8).stderr
    assert [said.count(words) for words in ("This can take days", 'Progress: {"rows":7}')] == [1, 1]
    assert "now done" in cli(f"runs report {id} --outcome applied --try 1 --result 17").stdout
    assert cli.json(f"runs wait {id}")["result"] == 17
    cli(f"runs report {id} --outcome reversed --reason 'Mandate cancelled'")
    ended = cli(f"runs wait {id} --timeout 30", code=6)
    assert "reversed: Mandate cancelled" in ended.stderr
    last = ended.stdout.splitlines()[-1].split()
    assert (last[1:3], last[-2:]) == (["report", "reversed"], ["Mandate", "cancelled"])


def test_a_heartbeat_tells_a_script_of_a_cancel(cli, api, shop):
    id = waiting(api, shop)
    assert "still waits for its report" in cli(f"runs cancel {id}").stdout
    assert cli.json(f"runs heartbeat {id}", code=6) == {"cancelling": True}
    assert cli.json(f"runs report {id} --outcome declined")["state"] == "cancelled"


def test_a_declined_run_is_tried_again_with_another_payload(cli, api, shop):
    shop.script = [answer(402), charge]
    shop.job(api, declines={"retry_after": ["P3D"]})
    id = api.until(start(api, payload="old card"), "retrying")["id"]
    assert "Try 1 was declined" in cli(f"runs wait {id} --timeout 0", code=8).stderr
    cli("runs retry --job checkout --payload 1 --yes", code=2)
    cli(f"runs retry {id} --payload null", code=2)
    cli(f"runs retry {id} --payload", '"new card"')
    assert "attempt 2 (try 2)" in cli(f"runs wait {id}").stdout
    assert [call.json["payload"] for call in shop.calls] == ["old card", "new card"]


def test_the_list_of_jobs_names_one_that_gets_202s(cli, api, shop):
    shop.script = [answer(202)]
    shop.job(api)
    cli("runs create --job checkout --wait")
    assert "(gets_202)" in wait_for(lambda: cli("jobs list").stderr)


def test_a_batch_with_a_reversed_record_does_not_pass_for_a_success(cli, api, shop):
    shop.job(api)
    batch = api.call("POST", "/v1/batches", [1, 2], job="checkout")["id"]
    cli(f"batches wait {batch}")
    cli("runs report --outcome reversed", shop.ledger[0])
    wait_for(lambda: api.read(f"/v1/batches/{batch}")["revision"] == 2)
    done = cli(f"batches wait {batch}", code=6)
    assert "done: 1 succeeded, 1 reversed of 2 records" in done.stdout
    assert "some records were reversed" in done.stderr


def test_a_verdict_names_its_step_or_undo(cli, duely, api):
    id = with_two_steps_in_doubt(duely, api)
    assert "debit, credit" in cli(f"runs resolve {id} --outcome applied --yes", code=3).stderr
    assert "the step credit in attempt 1" in cli(f"runs resolve {id} --outcome applied --step credit", code=2).stderr
    cli(f"runs resolve {id} --outcome applied --step credit --yes")
    assert step_states(api, id) == {"debit": "started", "credit": "done"}
    id = with_an_undo_in_doubt(duely, api)
    assert "the undo of step reserve had its effect" in cli(f"runs wait {id}", code=7).stderr
