"""The flags for a job's shaped call."""

import json

from tests.support.lossy_proxy import LossyProxy, pass_on

SECRET = "whsec_" + "A" * 43 + "="


def test_a_flag_changes_one_part_of_a_call_and_keeps_the_others(cli, api, receiver, tmp_path):
    token = receiver.url("/token", lambda call: call.reply(200, {"access_token": "t", "token_type": "bearer"}))
    http = {
        "url": receiver.url("/pay"),
        "json": {"old": 1},
        "oauth2": {"token_url": token, "client_id": "shop"},
        "check": {"url": receiver.url("/check"), "outcomes": [{"status": 200, "outcome": "applied"}]},
    }
    (tmp_path / "secret").write_text(SECRET + "\n")
    flags = "--client-secret @env:S --header 'X-Token: @env:S' --signing-secret @secret --paused --on-doubt fail"
    made = cli.json(f"jobs create pay {flags} --owner shop --http", json.dumps(http), S="sesame")
    assert (made["signing_secret"], made["paused"], made["on_doubt"]) == (SECRET, True, "fail")
    assert [job["name"] for job in cli.json("jobs list --owner shop")] == ["pay"]
    assert cli.json("jobs list --owner other") == []

    cli("jobs edit pay --http", '{"json": {"sum": "{{payload.sum}}", "fee": 0.00000010}}')
    edited = cli.json("jobs edit pay --method put --no-paused --owner ''")
    assert edited["http"] | {"json": None} == made["http"] | {"json": None, "method": "PUT"}
    assert (edited["paused"], edited["owner"]) == (False, None)

    body = '{"sum":19.90,"fee":0.00000010}'
    shown = cli("jobs preview pay --payload", '{"sum": 19.90}').stdout
    assert shown.startswith(f"PUT {http['url']}\n") and shown.endswith(f"\n\n{body}\n") and "sesame" not in shown
    assert cli.json("jobs edit pay --method POST --http", '{"oauth2": null}')["http"]["oauth2"] is None
    cli("runs create --job pay --wait --payload", '{"sum": 19.90}')
    assert [(call.body.decode(), call.headers["X-Token"]) for call in receiver.calls] == [(body, "sesame")]


def test_a_missing_secret_is_named(cli):
    assert "--tls-key: the variable K is empty" in cli("jobs create pay --tls-key @env:K", code=2, K="").stderr
    assert "--http: must be a JSON object" in cli("jobs create pay --http []", code=2).stderr


def test_an_edit_of_one_part_never_undoes_another_made_meanwhile(cli, duely, api, receiver):
    api.create("/v1/jobs", name="pay", http={"url": receiver.url("/old")})

    def after_a_colleague(request):
        api.call("PATCH", "/v1/jobs/pay", {"http": {"url": receiver.url("/new")}})
        pass_on(request)

    with LossyProxy(duely.port) as proxy:
        proxy.faults = [pass_on, after_a_colleague]
        cli("jobs edit pay --method PUT --url", proxy.url, code=3)
    assert api.read("/v1/jobs/pay")["http"]["url"] == receiver.url("/new")
