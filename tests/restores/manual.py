"""Runs the commands of doc/restores.md as they are written there."""

import os
import re
import subprocess

from tests.support.processes import ROOT
from tests.support.standby import program

PAGE = (ROOT / "doc/restores.md").read_text()


def section(title):
    return re.search(rf"^#+ {title}\n(.*?)(?=^#+ |\Z)", PAGE, re.DOTALL | re.MULTILINE)[1]


def command(title, beginning):
    blocks = re.findall(r"```sh\n(.*?)```", section(title), re.DOTALL)
    lines = [line.partition(" #")[0].strip() for block in blocks for line in block.splitlines()]
    [line] = [line for line in lines if line.startswith(beginning)]
    return line


def on_postgres(server, line, folder):
    path = f"{program('pg_dump').parent}:{os.defpath}"
    env = {"PATH": path, "PGHOST": "127.0.0.1", "PGPORT": str(server.port), "PGUSER": "duely"}
    done = subprocess.run(["sh", "-ec", line], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
