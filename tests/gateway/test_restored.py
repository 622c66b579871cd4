"""One schema put back alone, under `duely up` with an outside Postgres and no Kafka."""

import subprocess

import pytest

from duely_cli.local.postgres import programs
from tests.support.processes import Api, Up
from tests.support.waiting import wait_for

PARTNERS, RECOVERY = "/v1/admin/partners", "/v1/admin/recovery"


def dump(up, schema):
    command = [programs() / "pg_dump", "--format=custom", f"--schema={schema}", up.database_url]
    return subprocess.run(command, capture_output=True, check=True).stdout


def put_back(up, schema, content):
    up.query(f"DROP SCHEMA {schema} CASCADE")
    subprocess.run([programs() / "pg_restore", f"--dbname={up.database_url}"], input=content, check=True)


@pytest.mark.long
def test_a_restored_gateway_or_runner_is_noticed_and_gets_back_what_the_operator_had_decided(tmp_path, database_url):
    with Up(tmp_path, database_url) as up:
        leaked, suspended, closed, narrowed = (up.partner(handlers=["a", "b"]) for _ in range(4))
        key = up.with_role(leaked, "admin")
        dumps = {schema: dump(up, schema) for schema in ("gateway", "runner")}
        leaked.call("DELETE", f"/v1/keys/{key.key_id}")
        up.admin.call("PATCH", f"{PARTNERS}/{suspended.id}", {"suspended": True})
        up.admin.call("PATCH", f"{PARTNERS}/{narrowed.id}", {"handlers": ["a"], "requests_per_second": 500})
        up.admin.call("DELETE", f"{PARTNERS}/{closed.id}")
        new = up.partner(name="made since")
        wait_for(lambda: not up.query("SELECT count(*) FROM gateway.untold"))
        before = [one | {"handlers": []} if one["closed_at"] else one for one in up.admin.items(PARTNERS)]

        up.process.stop()
        put_back(up, "gateway", dumps["gateway"])
        (tmp_path / "data/notes.json").unlink()  # Five processes have no folder to be their witness.
        up.process.start().ready()
        up.admin.until(RECOVERY, "held")
        assert up.admin.items(PARTNERS) == before
        statuses = [api.get("/v1/me").status_code for api in (leaked, key, suspended, closed, new)]
        assert statuses == [200, 401, 403, 401, 401]
        assert (
            "something was lost" in up.admin.call("POST", f"{RECOVERY}/resume", {"nothing_lost": True}, 409)["detail"]
        )
        resumed = up.admin.call("POST", f"{RECOVERY}/resume")
        assert [(one["service"], one["cause"]) for one in resumed["findings"]] == [("gateway", "behind")]
        assert [f"{new.id} made since"] in [one["subjects"] for one in resumed["to_do"]]
        with Api(up.url, up.admin.create(f"{PARTNERS}/{new.id}/keys")["api_key"]) as again:
            again.create("/v1/jobs", name="lost", handler="noop")
        wait_for(lambda: up.query("SELECT count FROM runner.progress"))

        up.process.stop()
        put_back(up, "runner", dumps["runner"])
        up.process.start().ready()
        assert up.admin.read(RECOVERY)["services"] == ["runner"]
        assert "lost_messages" in [one["code"] for one in up.admin.call("POST", f"{RECOVERY}/resume")["to_do"]]
        assert up.query(f"SELECT suspended FROM runner.partners WHERE id = '{suspended.id}'")
        up.admin.call("PATCH", f"{PARTNERS}/{suspended.id}", {"suspended": False})
        assert up.query("SELECT count(*) FROM scheduler.suspensions WHERE until IS NOT NULL") == 1
