"""`duely runs export`, and `duely runs resolve --from` with what a person made of it."""

import csv
import io
from pathlib import Path

from tests.support.lossy_proxy import LossyProxy, cut_reply, lose_reply
from tests.support.runs import at_rest, in_review_cheaply
from tests.support.waiting import wait_for


def exported(cli):
    text = cli("runs export --state needs_review").stdout_bytes.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def save(rows):
    with Path("doubts.csv").open("w", encoding="utf-8-sig", newline="") as file:
        file.write("Compared with the statement\r\n\r\n")
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)


def counts(api):
    return {state: count for state, count in api.read("/v1/runs/stats")["counts"].items() if count}


def test_5000_runs_in_doubt_are_settled_in_one_step_and_a_repeat_changes_nothing(cli, duely, api, shop):
    ids = in_review_cheaply(duely, shop.job(api), 5000)
    rows = exported(cli)
    assert sorted(row["id"] for row in rows) == sorted(ids)
    rows.sort(key=lambda row: int(row["payload"]))
    again, closed, charged = rows[:20], rows[20:50], rows[60:]
    for some, verdict in ((again, {"retry": "yes"}), (closed, {"note": "paid by phone"})):
        for row in some:
            row.update(outcome="not_applied", **verdict)
    for row in charged:
        row.update(outcome="applied", result=f'{{"line": {row["payload"]}, "paid": 19.90}}')
    save(rows)

    assert cli.json("runs totals --state needs_review")["count"] == 5000
    assert "applied" in cli("runs actions", rows[0]["id"]).stdout
    assert "needs_review" in cli("runs decide cancel --yes", rows[0]["id"], code=3).stdout
    resolve = "runs resolve --from doubts.csv --by Accounts --note statement"
    assert "4,940 runs as applied and 50 as not applied, and call 20 of those again" in cli(resolve, code=2).stderr
    assert counts(api) == {"needs_review": 5000}
    assert cli(resolve, "--yes").stdout.startswith("Resolved 4,990 runs.")
    settled = {"done": 4960, "failed": 30, "needs_review": 10}
    wait_for(lambda: counts(api) == settled)
    for row, note in ((closed[0], "paid by phone"), (charged[-1], "statement")):
        (decision,) = api.read(f"/v1/runs/{row['id']}")["decisions"]
        assert (decision["by"], decision["note"]) == ("Accounts", note)
    assert '"result":{"line": 5000, "paid": 19.90}' in api.get(f"/v1/runs/{charged[-1]['id']}").text

    repeat = cli.json(resolve, "--yes")["counts"]
    assert repeat == {"resolved": 0, "already_resolved": 4990, "refused": 0, "left_alone": 10}
    assert (counts(api), sorted(shop.ledger)) == (settled, sorted(row["id"] for row in again))


def test_a_wrong_row_stops_the_file_and_a_refusal_stops_only_its_row(cli, duely, api, shop):
    job = shop.job(api)
    fine, overtaken = in_review_cheaply(duely, job, 2)
    (early,) = in_review_cheaply(duely, job, 1, deadline="now() + interval '1 hour'")
    (foreign,) = in_review_cheaply(duely, shop.job(duely.partner()), 1)
    api.call("POST", f"/v1/runs/{overtaken}/resolve", {"outcome": "not_applied", "retry": True})
    assert at_rest(api, f"/v1/runs/{overtaken}")["state"] == "done"
    outcomes = {early: "not_applied", overtaken: "applied", foreign: "applied", fine: "applied"}
    rows = [{"id": id, "attempt": 1, "outcome": outcome} for id, outcome in outcomes.items()]

    save([*rows, {**rows[0], "outcome": "maybe"}])
    assert "row 8: outcome is 'maybe'" in cli("runs resolve --from doubts.csv --yes", code=2).stderr
    assert counts(api) == {"needs_review": 2, "done": 1}
    save(rows)
    cli("runs resolve --from doubts.csv --yes --retry", code=2)
    said = cli("runs resolve --from doubts.csv --yes", code=3).stderr.splitlines()
    assert [line.split(": ")[:2] for line in said[:-1]] == [
        [f"row {number}", f"run {id}"] for number, id in enumerate((early, overtaken, foreign), 4)
    ]
    assert [api.read(f"/v1/runs/{id}")["state"] for id in (early, fine)] == ["needs_review", "done"]


def test_a_lost_reply_is_made_good_by_running_the_file_again(cli, duely, api, shop):
    (id,) = in_review_cheaply(duely, shop.job(api), 1)
    save([{"id": id, "attempt": 1, "outcome": "not_applied", "retry": "yes"}])
    with LossyProxy(duely.port) as proxy:
        proxy.faults = [lose_reply]
        assert "safe to run" in cli("runs resolve --from doubts.csv --yes --url", proxy.url, code=5).stderr
    at_rest(api, f"/v1/runs/{id}")
    assert cli.json("runs resolve --from doubts.csv --yes")["counts"]["already_resolved"] == 1
    assert shop.ledger == [id]


def test_an_export_that_breaks_off_writes_nothing(cli, duely, api, shop):
    in_review_cheaply(duely, shop.job(api), 3)
    cli("runs export --output all.csv --delimiter ';'")
    whole = Path("all.csv").read_bytes()
    assert (whole.count(b"\r\n"), b'"id";"attempt"' in whole) == (4, True)
    with LossyProxy(duely.port) as proxy:
        proxy.faults = [cut_reply] * 6
        assert cli("runs export --url", proxy.url, code=5).stdout == ""
        cli("runs export --output all.csv --url", proxy.url, code=5)
    assert ([path.name for path in Path().iterdir()], Path("all.csv").read_bytes()) == (["all.csv"], whole)
