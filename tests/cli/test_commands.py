"""What all the commands share: output, exit codes, confirmation and loading."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from decimal import Decimal
from importlib import import_module
from uuid import UUID

import pytest
from typer.main import get_group

from tests.support.ports import free_port
from tests.support.processes import ROOT
from tests.support.waiting import wait_for

HOSTILE = "[bold]x[/bold] [/] :smile: \x1b]0;title\x07\x9b2J\r\n\x7f\u202e Zoë"


def test_users_text_stays_text_also_in_colour_and_json_gives_it_back_exactly(cli, api):
    api.create("/v1/jobs", name="[red]:smile:", handler="echo")
    order = api.create("/v1/schedules", job="[red]:smile:", recurrence={"every": "P1D"}, external_id=HOSTILE)
    for line in ("schedules list", f"schedules show {order['id']}"):
        piped, coloured = cli(line).stdout, cli(line, FORCE_COLOR="1", TERM="xterm").stdout
        assert piped.replace("\n", "").isprintable()
        assert "\x1b[1m" in coloured
        for text in (piped, coloured):
            assert r"[bold]x[/bold] [/] :smile: \u001b]0;title\u0007\u009b2J\r\n\u007f\u202e Zoë" in text
    assert cli(f"schedules delete {order['id']}", code=2).stderr.removesuffix("\n").isprintable()
    printed = cli("schedules list --json").stdout
    assert printed.replace("\n", "").isprintable()
    assert json.loads(printed)[0]["external_id"] == HOSTILE


def test_output_is_utf8_in_any_locale(cli):
    cli.env["PYTHONIOENCODING"] = "ascii"
    with cli.spawn("jobs create Zoë --handler echo --json") as process:
        assert json.loads(process.communicate(timeout=30)[0])["name"] == "Zoë"


def test_numbers_are_exact_both_ways(cli, api, tmp_path):
    cli("jobs create echo --handler echo")
    numbers = ["19.990", "0.00000010", "0.1234567890123456789012345678901234", "123456789012345678901234567890"]
    (tmp_path / "order.json").write_text(f"[{','.join(numbers)}]\r\n", encoding="utf-8-sig")
    run = cli.json("runs create --job echo --payload @order.json --wait")
    assert [f"{Decimal(number):f}" for number in run["result"]] == numbers
    assert f"[{','.join(numbers)}]" in api.get(f"/v1/runs/{run['id']}").text
    assert "1e9999999999999999999999" in cli("runs create --job echo --payload 1e9999999999999999999999").stdout
    assert f"[{','.join(numbers)}]" in cli("runs create --job echo --payload @-", input=f"[{','.join(numbers)}]").stdout


def test_lists_page_keep_ids_whole_and_say_when_there_is_more_or_nothing(cli, api):
    empty = cli("jobs list")
    assert (empty.stdout, "duely jobs create" in empty.stderr) == ("", True)
    assert cli.json("schedules list") == []
    assert cli.json("schedules list --count") == {"count": 0, "more": False}
    api.create("/v1/jobs", name="echo", handler="echo")
    made = api.create("/v1/schedules/bulk", schedules=[{"job": "echo", "recurrence": {"every": "P1D"}}] * 120)["items"]
    everything = cli("schedules list --limit 0", COLUMNS="20")
    assert {line.split()[0] for line in everything.stdout.splitlines()[1:]} == {one["id"] for one in made}
    assert everything.stderr == cli("schedules list --limit 120").stderr == ""
    some = cli("schedules list --limit 3 --json")
    assert (len(json.loads(some.stdout)), "raise --limit" in some.stderr) == (3, True)


@pytest.mark.parametrize(
    ("line", "env", "code", "message"),
    [
        ("jobs list", {"DUELY_KEY": ""}, 2, "set DUELY_KEY"),
        ("partners list", {"DUELY_ADMIN_TOKEN": ""}, 2, "set DUELY_ADMIN_TOKEN"),
        ("jobs list --url nowhere", {}, 2, "address must look like"),
        ("jobs list --url ''", {}, 2, "address must look like"),
        ("jobs create a --handler echo --calls-per-second nan", {}, 2, "NaN"),
        ("runs create --job a --payload @~draft.json", {}, 2, "cannot read ~draft.json"),
        ("jobs create a", {}, 2, "--http-url"),
        ("jobs edit a", {}, 2, "nothing to change"),
        ("jobs create a --data [1]", {}, 2, "--data: must be a JSON object"),
        ("""jobs create a --data '{"name": "b"}'""", {}, 2, "--data: cannot set name"),
        ("runs create --job a --payload '{basket: 1}'", {}, 2, "--payload: JSON is malformed"),
        ("runs create --job a --payload @gone.json", {}, 2, "cannot read gone.json"),
        ("runs create --job a --timeout 1", {}, 2, "only with --wait"),
        ("runs create --job \udcff", {}, 2, "not UTF-8"),
        ("runs cancel --yes", {}, 2, "either a run's id, or filters"),
        ("schedules preview --cron @daily --every P1D", {}, 2, "exactly one of"),
        ("schedules preview --cron '61 * * * *'", {}, 3, "recurrence.cron"),
        ("jobs list", {"DUELY_KEY": "wrong"}, 3, "HTTP 401"),
        ("jobs show gone", {}, 4, "there is no job gone"),
        (f"runs wait {UUID(int=1)}", {}, 4, "there is no run"),
    ],
    ids=lambda value: ascii(value[:20]) if isinstance(value, str) else "",
)
def test_a_mistake_gets_one_line_and_its_exit_code(cli, line, env, code, message):
    done = cli(line, code=code, **env)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr
    assert "Duely has the work" not in done.stderr
    assert "taken effect" not in done.stderr


def test_no_answer_is_told_from_an_answer_that_was_lost(cli, receiver):
    assert "Is it running" in cli(f"runs create --job a --url http://127.0.0.1:{free_port()}", code=5).stderr
    receiver.url("/v1/runs", lambda call: call.reset())
    lost = cli("runs create --job a --url", receiver.url(""), code=5).stderr
    (key,) = {call.headers["Idempotency-Key"] for call in receiver.calls}
    assert lost.endswith(f"repeat the command with --idempotency-key {key}\n")


def test_ctrl_c_during_a_request_names_the_key_that_was_sent(cli, receiver):
    receiver.url("/v1/runs", lambda call: call.hang())
    with cli.spawn("runs create --job a --url", receiver.url("")) as process:
        (call,) = wait_for(lambda: receiver.calls)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=30)[1]
    assert (process.returncode, said.split()[-2:]) == (130, ["--idempotency-key", call.headers["Idempotency-Key"]])


def with_stdout_closed(cli, line):
    reader, writer = os.pipe()
    os.close(reader)
    cli.env["PYTHONUNBUFFERED"] = ""
    with cli.spawn(line, stdout=writer) as process:
        os.close(writer)
        said = process.communicate(timeout=30)[1]
    assert process.returncode == 1, said
    return said


def test_a_result_that_cannot_be_printed_is_neither_lost_nor_made_twice(cli, api, receiver, tmp_path):
    create = f"jobs create pay --http-url {receiver.url('/pay')}"
    said = with_stdout_closed(cli, create)
    assert "It has taken effect" in said
    assert cli.json(create, *said.split()[-2:])["signing_secret"].startswith("whsec_")
    assert "The secret has changed" in with_stdout_closed(cli, "jobs rotate-secret pay")
    assert with_stdout_closed(cli, "jobs list") == ""

    (tmp_path / "one.csv").write_text("item\n1\n")
    submit = "batches submit one.csv --job pay --wait"
    cli(submit, *with_stdout_closed(cli, submit).split()[-2:])
    assert (len(api.items("/v1/batches")), len(receiver.calls)) == (1, 1)


@pytest.mark.parametrize(("answer", "code", "status"), [(b"\n", 1, 200), (b"y\n", 0, 404), (b"", 130, 200)])
def test_a_terminal_is_asked_before_a_delete(cli, api, answer, code, status):
    api.create("/v1/jobs", name="rent", handler="echo")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    with cli.spawn("jobs delete rent", stdin=terminal) as process:
        assert process.stderr.read(19) == "Delete the job rent"
        if not answer:
            process.send_signal(signal.SIGINT)
        process.communicate(timeout=30)
    os.close(keyboard)
    os.close(terminal)
    assert (process.returncode, api.get("/v1/jobs/rent").status_code) == (code, status)


def test_help_and_serve_load_neither_the_commands_nor_the_client():
    script = """
import sys
from duely_cli.main import app
app(["--help"], standalone_mode=False)
app(["serve", "--help"], standalone_mode=False)
assert not sys.modules.keys() & {"duely_cli.commands", "duely", "duely_platform", "httpx"}
import duely_cli.serve
assert not sys.modules.keys() & {"duely_cli.commands", "duely.client"}
"""
    assert "dead-letters" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_the_page_names_every_command_and_its_examples_work(cli, tmp_path):
    page = (ROOT / "doc/commands.md").read_text()
    groups = dict(re.findall(r"(?m)^\| `([a-z-]+)` \| (.+) \|$", page))
    assert len(groups) == 11
    for name, listed in groups.items():
        commands = get_group(import_module(f"duely_cli.commands.{name.replace('-', '_')}").group.app).commands
        assert set(re.findall(r"`(.+?)`", listed)) == set(commands)
        for command in commands:
            assert "--json" in cli(name, command, "--help", NO_COLOR="1").stdout
    (tmp_path / "prices.csv").write_text("itemNo,price\n1,30\n")
    (tmp_path / "orders.json").write_text('[{"job": "rent", "recurrence": {"cron": "0 9 1 * *"}}]')
    cli("jobs create rent --handler echo")
    (monthly,) = cli.json("schedules import --schedules @orders.json")["items"]
    for line in re.findall(r"(?m)^duely (.+)$", page):
        cli(line.replace(" ID ", f" {monthly['id']} "))
    assert (tmp_path / "prices.summary.csv").exists()
