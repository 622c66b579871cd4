"""Metrics by job."""

from datetime import datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import Up
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


def samples(duely, name):
    families = text_string_to_metric_families(duely.admin.get("/metrics").raise_for_status().text)
    return [one for family in families for one in family.samples if one.name == name]


def test_no_job_is_named_unless_the_operator_asks(duely, api):
    api.create("/v1/jobs", name="private-name", handler="echo")
    assert "private-name" not in duely.admin.get("/metrics").raise_for_status().text


def test_the_oldest_500_jobs_have_metrics_of_their_own(tmp_path, database_url):
    with Up(tmp_path, database_url, DUELY_JOB_METRICS="true") as duely:
        api = duely.partner()
        job = api.create("/v1/jobs", name="export", handler="echo")
        run = api.create("/v1/runs", job="export")
        finished_at = wait_for(lambda: api.read(f"/v1/runs/{run['id']}")["finished_at"])
        odd = 'a"} 1\n\\é'
        duely.query(f"""
            INSERT INTO runner.jobs SELECT copy.* FROM runner.jobs AS one, generate_series(1, 501) AS n,
            jsonb_populate_record(one, jsonb_build_object(
                'id', gen_random_uuid(), 'name', '{odd}' || n, 'created_at', now() + n * interval '1 s'
            )) AS copy""")

        success = {
            one.labels["job_name"]: one.value for one in samples(duely, "duely_job_last_success_timestamp_seconds")
        }
        assert success == {"export": datetime.fromisoformat(finished_at).timestamp()} | {
            f"{odd}{n}": 0 for n in range(1, 500)
        }
        moves = samples(duely, "duely_job_run_moves_total")
        assert len(moves) == 500 * 10
        labels = {"partner_id": api.id, "job_id": job["id"], "job_name": "export"}
        assert [(one.labels, one.value) for one in moves if one.value] == [
            (labels | {"state": state}, 1) for state in ("started", "done")
        ]
        assert [one.value for one in samples(duely, "duely_jobs_unmeasured")] == [2]
