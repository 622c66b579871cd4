"""`duely backup`, `duely restore` and `duely recovery`, on a data folder of their own."""

import io
import json
import shutil
import subprocess
import tarfile

import pytest

from duely_cli.failure import Failure
from duely_cli.local.restore import restore
from tests.cli.conftest import Commands
from tests.support.processes import DUELY, Up, environment
from tests.support.runs import SHORT_TIMEOUT
from tests.support.waiting import wait_for


def duely_command(*arguments, code=0):
    done = subprocess.run([DUELY, *map(str, arguments)], env=environment(), capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


def start_on(up, data):
    up.process.command[up.process.command.index("--data") + 1] = str(data)
    up.process.start().ready()


@pytest.mark.long
def test_a_backup_of_a_running_duely_is_restored_held_and_charges_nobody_twice(tmp_path, shop):
    data, backup = tmp_path / "data", tmp_path / "duely.tar"
    with Up(tmp_path, "", DUELY_OBJECT_STORE="", DUELY_SECRET_KEY="") as up:
        try:
            api = up.partner()
            cli = Commands(up, api)
            shop.job(api, check=True, timeout=SHORT_TIMEOUT)
            batch = api.call("POST", "/v1/batches", [1], job="checkout")["id"]
            api.until(f"/v1/batches/{batch}", "done")
            summary = api.read(f"/v1/batches/{batch}/summary")
            api.call("POST", "/v1/jobs/checkout/pause")
            paid, unpaid = (api.create("/v1/runs", job="checkout")["id"] for _ in range(2))
            assert "lacks" not in duely_command("backup", backup, "--data", data)
            assert backup.stat().st_mode & 0o777 == 0o600
            api.call("POST", f"/v1/runs/{unpaid}/cancel")
            api.call("POST", "/v1/jobs/checkout/resume")
            api.until(f"/v1/runs/{paid}", "done")
            forgotten = api.call("POST", "/v1/batches", [2], job="checkout")["id"]
            api.until(f"/v1/batches/{forgotten}", "done")
            assert "State: normal" in cli("recovery show").stdout
            with pytest.raises(Failure, match="Another Duely is using"):
                restore(backup, data, replace=True)

            up.process.stop()
            shutil.rmtree(data / "objects/summaries")
            with pytest.raises(Failure, match="add --replace"):
                restore(backup, data, replace=False)
            duely_command("restore", backup, "--data", data, "--replace")
            assert len(list(data.glob("replaced-*/postgres/cluster/PG_VERSION"))) == 1
            start_on(up, data)
            wait_for(lambda: "CALLS ARE HELD" in up.process.output())
            assert api.read("/v1/me")["recovery"] == "held"
            assert api.read(f"/v1/batches/{batch}/summary") == summary
            api.call("POST", "/v1/jobs/checkout/resume")
            assert "`duely restore` put back a backup" in cli("recovery show").stdout
            assert "something was lost" in cli("recovery resume --nothing-lost", code=3).stderr
            held = cli.json("recovery show")
            assert (held["state"], len(held["services"]), held["runs_in_doubt"]) == ("held", 5, 2)
            assert api.read(f"/v1/batches/{batch}")["created_at"] < held["since"] < held["until"]
            assert (len(shop.ledger), shop.asked) == (3, [])

            for _ in range(2):
                assert cli.json("recovery resume")["state"] == api.read("/v1/me")["recovery"] == "normal"
            [entry] = [one for one in up.admin.items("/v1/admin/audit") if one["action"] == "recovery.resume"]
            assert entry["after"]["services"] == held["services"]
            for run in (paid, unpaid):  # With no Kafka, nothing remembers the cancellation.
                api.until(f"/v1/runs/{run}", "done")
                assert shop.ledger.count(run) == 1
            api.until(f"/v1/batches/{forgotten}", "held")
            api.call("POST", f"/v1/batches/{forgotten}/approve", {"accept": ["may_have_run"]})
            api.until(f"/v1/batches/{forgotten}", "done")
            assert len(shop.ledger) == len(set(shop.ledger)) == 4

            up.process.stop()
            start_on(up, renamed := data.rename(tmp_path / "renamed"))
            assert cli.json("recovery show")["state"] == "normal"

            up.process.stop()
            subprocess.run(["cp", "-a", renamed, data], check=True)
            start_on(up, data)
            run = api.create("/v1/runs", job="checkout")["id"]
            assert {one["cause"] for one in cli.json("recovery show")["findings"]} == {"copied"}
            assert cli.json("recovery resume --nothing-lost")["to_do"] == []
            api.until(f"/v1/runs/{run}", "done")
            assert run not in [call.json["run_id"] for call in shop.asked]
        finally:
            up.process.stop()


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["database.dump"], "is not a whole file"),
        (["database.dump", "objects/../../outside", "duely-backup.json"], "does not write"),
    ],
)
def test_a_file_that_is_no_backup_changes_nothing(tmp_path, names, cause):
    (tmp_path / "data/objects").mkdir(parents=True)
    content = json.dumps({"format": 1, "at": "2026-01-01T00:00:00Z"}).encode()
    with tarfile.open(tmp_path / "bad.tar", "w") as archive:
        for member in map(tarfile.TarInfo, names):
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    with pytest.raises(Failure, match=cause):
        restore(tmp_path / "bad.tar", tmp_path / "data", replace=True)
    assert [path.name for path in (tmp_path / "data").rglob("*")] == ["objects"]
