"""The chart's SeaweedFS. It needs a temporary folder on ext4 or XFS."""

import os
from dataclasses import replace

import pytest

from tests.deploy.bundled_stores import running_s3
from tests.deploy.chart_topology import chart_topology
from tests.deploy.page_cache import unsynced_files
from tests.support.kubernetes import rendered


@pytest.mark.long
def test_an_upgraded_volume_keeps_its_objects_and_has_each_new_one_on_disk_when_it_answers(tmp_path):
    container = chart_topology(rendered()).containers["s3"]
    (tmp_path / "lost+found").mkdir()
    with running_s3(replace(container, before=[], subfolder=""), tmp_path) as released:
        released.store("s3://duely").put("old.csv", b"from before")
    kept = {path.name for path in tmp_path.iterdir()}
    for path in tmp_path.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                os.fsync(file.fileno())

    with running_s3(container, tmp_path) as s3:
        # A new bucket gets new files. The large object goes in parts.
        for bucket, size in (("duely", 100), ("another", 100), ("another", 12_000_000)):
            s3.store(f"s3://{bucket}").put(f"{size}.csv", os.urandom(size))
            assert unsynced_files(tmp_path) == []
        assert bytes(s3.store("s3://duely").get("old.csv").bytes()) == b"from before"
    assert {path.name for path in tmp_path.iterdir() if path.exists()} == {*kept, "store"}, "as a rollback needs"
