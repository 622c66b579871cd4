import io

import pytest
from rich.console import Console

from duely_cli.demo.story import tell
from duely_cli.failure import Failure
from tests.support.processes import Cluster, Up


async def test_the_story_holds_on_five_processes_over_kafka(tmp_path, database_url, kafka):
    output = io.StringIO()
    with Cluster(tmp_path, database_url, kafka) as cluster:
        await tell(cluster.url, cluster.admin.key, Console(file=output))
        assert [process.stop() for process in cluster.processes] == [0] * 5
    assert output.getvalue().count("ok: ") == 3


async def test_the_story_fails_when_duely_does(tmp_path, database_url):
    with Up(tmp_path, database_url) as duely:
        duely.query("ALTER TABLE runner.jobs ADD CHECK (reconcile_url IS NULL)")
        with pytest.raises(Failure, match="POST /v1/jobs answered 500"):
            await tell(duely.url, duely.admin.key, Console(file=io.StringIO()))
