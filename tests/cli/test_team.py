"""Keys, roles and the audit log."""

import csv
import io
from pathlib import Path

from tests.support.runs import handler_job


def key_of(cli, role):
    return {"DUELY_KEY": cli.json(f"keys create --role {role} --name {role}-desk")["api_key"]}


def test_a_key_is_made_with_a_role_and_revoked_after_asking(cli):
    cli("keys create --name nobody", code=2)
    made = cli.json("keys create --role read --name support --expires-at 2090-01-01T00:00Z")
    support = {"DUELY_KEY": made["api_key"]}
    me = cli.json("me", **support)
    assert (me["role"], me["key_name"], me["key_expires_at"]) == ("read", "support", "2090-01-01T00:00:00Z")
    assert cli("keys list").stdout.splitlines()[1].split()[:3] == [made["id"], "support", "read"]
    assert "needs the role admin" in cli("keys list", code=3, **support).stderr

    assert "Revoke the read key support, for good?" in cli("keys revoke", made["id"], code=2).stderr
    cli("keys revoke --yes", made["id"])
    cli("me", code=3, **support)
    own = cli.json("me")["key_id"]
    assert "which you are using now" in cli("keys revoke", own, code=2).stderr
    cli("keys revoke --yes", own, code=3)
    cli("keys revoke --yes", me["id"], code=4)


def test_the_audit_log_is_listed_by_its_filters_and_exported(cli):
    first, second, _ = (cli.json(f"keys create --role read --name {name}") for name in "abc")
    entries = cli.json(f"audit list --subject {first['id']} --subject {second['id']}")
    assert [(one["action"], one["after"]["name"]) for one in entries] == [("key.create", "b"), ("key.create", "a")]
    assert cli.json(f"audit list --key-id {first['id']}") == []
    assert cli.json("audit list --from", entries[0]["at"], "--until", entries[0]["at"]) == entries[:1]
    assert cli(f"audit list --subject {first['id']}").stdout.splitlines()[1].split()[1:3] == ["key.create", first["id"]]

    printed = cli(f"audit export --subject {first['id']} --delimiter ';'", DUELY_KEY=first["api_key"]).stdout
    assert [row["action"] for row in csv.DictReader(io.StringIO(printed), delimiter=";")] == ["key.create"]


def test_the_operator_gives_a_lesser_key_and_closes_the_partner_after_asking(cli, api):
    key = cli.json(f"partners add-key {api.id} --role report --expires-at 2090-01-01T00:00Z")
    assert (key["role"], key["expires_at"]) == ("report", "2090-01-01T00:00:00Z")
    assert "cannot be undone" in cli("partners close", api.id, code=2).stderr
    cli("me")
    cli("partners close --yes", api.id)
    cli("me", code=3)
    assert "closed" in next(line for line in cli("partners list").stdout.splitlines() if api.id in line).split()
    cli(f"audit export --operator --subject {api.id} -o log.csv", DUELY_KEY="")
    assert "partner.close" in Path("log.csv").read_text()


def test_each_command_needs_no_more_than_the_role_of_its_action(cli, api):
    approve, operate, report = (key_of(cli, role) for role in ("approve", "operate", "report"))
    handler_job(api, "echo")
    Path("one.csv").write_text("ref\na\n")
    batch = cli.json("batches submit one.csv --job checkout --hold", **operate)["id"]
    assert "needs the role approve" in cli("batches approve", batch, code=3, **operate).stderr
    cli("batches approve --wait", batch, **approve)

    run = cli.json("runs create --job checkout --wait", **operate)["id"]
    assert cli.json("runs report --outcome reversed", run, **report)["state"] == "reversed"
    assert "needs the role read" in cli("runs show", run, code=3, **report).stderr
