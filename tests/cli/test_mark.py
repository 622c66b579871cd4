"""Which ways of handling a data folder make a copy of it."""

import subprocess

import pytest

from duely_cli.local import mark


def after(tmp_path, back_up, put_back):
    """Duely runs, the operator backs up, Duely runs again, and the operator does something else."""
    (cluster := tmp_path / "data").mkdir()
    for script in (back_up, put_back):
        mark.renew(cluster)
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    return mark.find_copy(cluster)


@pytest.mark.parametrize(
    ("back_up", "put_back"),
    [
        ("cp -a data copy", "rm -r data; cp -a copy data"),
        ("cp -a data copy", "rm -r data; mv copy data"),
        ("cp -a data copy", "cp -a copy/. data"),
        ("tar cf copy data", "tar xf copy"),
        ("tar cf copy data", "tar xf copy --overwrite"),
        (":", "cp -a data moved; rm -r data; cp -a moved data"),
        (":", ": > data/duely.mark"),
    ],
)
def test_a_copy_gives_itself_away(tmp_path, back_up, put_back):
    assert "is a copy" in after(tmp_path, back_up, put_back)


@pytest.mark.parametrize(
    "handling",
    [
        ":",
        "mkdir above; mv data above/renamed; mv above/renamed data",
        "chmod -R go= data; chown -R $(id -u) data; touch data/*",
        "cp -al data linked",
        "rm data/duely.mark",  # as a release that wrote none leaves it
    ],
)
def test_the_original_raises_no_alarm(tmp_path, handling):
    assert after(tmp_path, "cp -a data copy", handling) is None
