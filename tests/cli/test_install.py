"""Duely works when installed outside the checkout, with nothing but its declared dependencies."""

import shutil
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pytest

from tests.support.processes import ROOT, environment

UV = Path(sys.executable).with_name("uv")
CLIENT = """
import sys, duely
assert duely.__file__.startswith(sys.prefix), duely.__file__
(batch,) = duely.Client().batches.list()
print(batch["name"], batch["state"])
"""


def run(*command, cwd, **settings):
    env = {**environment(**settings), "PYTHONPATH": ""}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """What a clone would hold if the working tree were committed."""
    clone = tmp_path / "clone"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test"]):
        run("git", *command, cwd=clone)
    return clone


def install(package, clone, folder):
    """The programs of a fresh environment. The clone is gone by the time that they run."""
    run(UV, "venv", "--python", sys.executable, "venv", cwd=folder)
    run(UV, "pip", "install", "--python", "venv", "--constraint", ROOT / "requirements.txt", package, cwd=folder)
    shutil.rmtree(clone)
    return folder / "venv/bin"


@pytest.mark.long
def test_the_demo_works_when_installed_from_git(clone, tmp_path):
    programs = install(f"git+{clone.as_uri()}", clone, tmp_path)
    assert run(programs / "duely", "demo", cwd=tmp_path).count("ok: ") == 4


@pytest.mark.long
def test_the_wheel_holds_the_console_and_its_demo_commands_and_client_work(clone, tmp_path, duely, api):
    run(UV, "build", "--wheel", "--out-dir", tmp_path / "dist", cwd=clone)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    services = clone / "services"
    static = {
        str(path.relative_to(services)) for path in services.glob("duely_gateway/console/static/**/*") if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {"duely_gateway/console/static/index.html", "duely/py.typed", *static} <= set(archive.namelist())

    programs = install(wheel, clone, tmp_path)
    assert run(programs / "duely", "demo", cwd=tmp_path).count("ok: ") == 4

    use = partial(run, cwd=tmp_path, DUELY_URL=duely.url, DUELY_KEY=api.key)
    (tmp_path / "prices.json").write_text('[{"price": 19.990}]')
    use(programs / "duely", "jobs", "create", "echo", "--handler", "echo")
    use(programs / "duely", "batches", "submit", "prices.json", "--job", "echo", "--wait")
    assert "19.990" in (tmp_path / "prices.summary.json").read_text()
    assert use(programs / "python", "-c", CLIENT) == "prices.json done\n"
