"""The tutorial, followed as a reader does. An `sh` block is typed, a `text` block is part of what the commands
before it printed, and a `log` block is all that the shop has printed since the last one."""

import re
import subprocess
import sys

from tests.support.ports import free_port
from tests.support.processes import ROOT, Up, environment
from tests.support.waiting import wait_for

BLOCKS = re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "doc/tutorial.md").read_text())


def is_shown(line, output):
    """Columns may be of any width, and `…` stands for any text."""
    pattern = " +".join(re.escape(word) for word in line.split()).replace("…", ".*")
    return re.search(rf"(?m)^{pattern} *$", output)


def start_duely(command, folder, postgres):
    """What `make up` runs, on the tests' Postgres. It is new, because only a first start prints the key."""
    assert "duely up" in subprocess.check_output([*command.split(), "--dry-run"], cwd=ROOT, text=True)
    return Up(folder, postgres.new_database(), DUELY_EGRESS_ALLOW="")


def test_the_tutorials_commands_print_what_it_shows_and_the_shop_pays_each_order_once(postgres, tmp_path):
    port = str(free_port())
    (_, make_up), (_, open_shop), *steps = [(kind, text.replace(":9000", f":{port}")) for kind, text in BLOCKS]
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/bin").symlink_to(f"{sys.prefix}/bin")
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/shop.py").write_text((ROOT / "examples/shop.py").read_text().replace("9000", port))
    shop_log, expected, output = tmp_path / "shop.log", [], ""

    def shop_lines():
        return sorted(shop_log.read_text().splitlines())

    with (
        start_duely(make_up, tmp_path, postgres) as duely,
        shop_log.open("w") as log,
        subprocess.Popen(open_shop.split(), cwd=tmp_path, stdout=log) as shop,
    ):
        try:
            key = wait_for(lambda: re.search(r"export DUELY_KEY=(\S+)", duely.process.output()))[1]
            for kind, text in steps:
                if kind == "sh":
                    assert shop_lines() == sorted(expected), "the shop was called before the page says so"
                    if " ID " in text:
                        text = text.replace(" ID ", " {} ".format(*re.findall(r"batches approve (\S+)", output)))
                    ran = subprocess.run(
                        ["bash", "-ec", f". .venv/bin/activate\n{text}"],
                        cwd=tmp_path,
                        env=environment(DUELY_URL=duely.url, DUELY_KEY=key),
                        stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT,
                        text=True,
                    )
                    output = ran.stdout
                    assert ran.returncode == 0, output
                elif kind == "text":
                    assert [line for line in text.splitlines() if line and not is_shown(line, output)] == [], output
                else:
                    expected.extend(text.splitlines())
                    wait_for(lambda: len(shop_lines()) >= len(expected))
        finally:
            shop.kill()

    assert shop_lines() == sorted(expected)
    assert len([line for line in expected if line.startswith(("charged", "paid"))]) == 5
