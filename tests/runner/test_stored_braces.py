"""A job that was stored before there were templates sends its braces as it did."""

from pathlib import Path

import asyncpg
import msgspec

from duely_outbound.client import _as_given
from duely_outbound.guard import Guard
from duely_runner import app
from duely_runner.jobs import targets
from duely_runner.jobs.http_models import Http
from duely_runner.jobs.store import JobSecrets
from duely_runner.requests.building import build
from duely_runner.requests.shape import Shape

URL = "https://shop.example/export/{{due_at}}?x={{"


async def test_braces_in_a_stored_url_and_header_stay_text_also_through_an_edit(database_url):
    connection = await asyncpg.connect(database_url)
    await connection.execute("CREATE TABLE jobs (url text, reconcile_url text)")
    await connection.execute("INSERT INTO jobs VALUES ($1, NULL)", URL)
    await connection.execute((Path(app.__file__).parent / "migrations/0011_any_api.sql").read_text())
    url = await connection.fetchval("SELECT url FROM jobs")
    await connection.close()
    stored = msgspec.json.decode('{"signing": {"current": "x"}, "headers": {"A": "{{run_id}}"}}', type=JobSecrets)

    secrets = await targets.secrets_of(Http(url=url, headers={"A": "(hidden)"}), stored)
    request = build(Shape(), url, secrets.headers, secrets.templated, {"type": "run", "run_id": "r", "try": 1})
    on_the_wire = [_as_given(one, Guard().check_url(one)).path for one in (request.url, URL)]
    assert (on_the_wire[0], request.headers["A"]) == (on_the_wire[1], "{{run_id}}")
