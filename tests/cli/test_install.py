"""`duely demo` works when installed outside the checkout, with nothing but its declared dependencies."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT, environment

UV = Path(sys.executable).with_name("uv")


def run(*command, cwd):
    env = {**environment(), "PYTHONPATH": ""}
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


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_from_an_installed_copy(source, clone, tmp_path):
    package = f"git+{clone.as_uri()}"
    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", tmp_path / "dist", cwd=clone)
        (package,) = (tmp_path / "dist").glob("*.whl")
    run(UV, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run(UV, "pip", "install", "--python", "venv", "--constraint", ROOT / "requirements.txt", package, cwd=tmp_path)
    shutil.rmtree(clone)
    assert run(tmp_path / "venv/bin/duely", "demo", cwd=tmp_path).count("ok: ") == 3
