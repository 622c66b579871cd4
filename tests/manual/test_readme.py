"""The README's examples, in its order, as one new user."""

import csv
import re
import subprocess
import sys

from tests.support.processes import ROOT, environment

BLOCKS = re.findall(r"(?s)```(sh|python)\n(.*?)```", (ROOT / "README.md").read_text())
INTERPRETERS = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}


def test_the_make_commands_exist():
    _, commands = BLOCKS[0]
    subprocess.run(["bash", "-ec", commands.replace("make ", "make --dry-run ")], cwd=ROOT, check=True)


def test_the_examples_do_what_the_readme_says(duely, api, tmp_path):
    (tmp_path / ".venv").symlink_to(sys.prefix)
    printed = {}
    for language, text in BLOCKS[1:]:
        ran = subprocess.run(
            [*INTERPRETERS[language], text.replace("localhost:8080", duely.url)],
            cwd=tmp_path,
            env=environment(DUELY_URL=duely.url, DUELY_KEY=api.key),
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stderr
        printed[language] = ran.stdout

    _, order = api.items("/v1/schedules")
    upcoming = api.read(f"/v1/schedules/{order['id']}/upcoming", limit=3)["items"]
    assert [one["due_at"] for one in upcoming] == [
        "2040-01-31T09:00:00Z",
        "2040-02-29T09:00:00Z",
        "2040-03-31T08:00:00Z",
    ]
    assert order["id"] in printed["sh"]

    summary = csv.DictReader((tmp_path / "prices.summary.csv").read_text("utf-8-sig").splitlines())
    assert [(row["item"], row["price"], row["duely_state"]) for row in summary] == [
        ("007", "19.90", "succeeded"),
        ("008", "4.50", "succeeded"),
    ]
    assert printed["python"] == "2040-02-29T09:00:00Z\n"
