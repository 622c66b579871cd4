from tests.notifier.events import fire
from tests.support.waiting import wait_for


def test_a_listener_must_be_installed_and_granted_at_create_and_patch(duely):
    api = duely.partner(handlers=["refuse", "absent"])
    path = f"/v1/subscriptions/{api.create('/v1/subscriptions', events=['*'], listener='refuse')['id']}"
    for name in ("to-file", "absent", ""):
        for request in (("POST", "/v1/subscriptions"), ("PATCH", path)):
            assert api.call(*request, {"events": ["*"], "listener": name}, expect=422)["detail"].endswith("have refuse")
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"handlers": []})
    wait_for(lambda: api.patch(path, json={"events": ["run.*"]}).status_code == 422)
    assert api.call("PATCH", path, {"enabled": False})["enabled"] is False
    api.call("PATCH", path, {"enabled": True}, expect=422)


def test_an_exception_is_retried_without_its_text_and_permanent_is_final(duely, tmp_path):
    api, file = duely.partner(handlers=["*"]), tmp_path / "later" / "heard"
    for name in ("to-file", "refuse"):
        api.create("/v1/subscriptions", events=["run.done"], listener=name)
    api.create("/v1/jobs", name="checkout", handler="noop")
    fire(api, external_id=str(file))
    [waiting] = wait_for(lambda: api.items("/v1/deliveries", state="retrying"))
    assert waiting["error"] == "the listener to-file raised FileNotFoundError"
    file.parent.mkdir()
    api.until(f"/v1/deliveries/{waiting['id']}", "delivered")
    assert file.read_text() == "run.done\n"
    [failed] = wait_for(lambda: api.items("/v1/deliveries", state="failed"))
    assert (failed["attempt"], failed["error"]) == (1, "no use for run.done")


def test_a_listener_whose_grant_is_withdrawn_hears_nothing_until_it_is_back(duely, tmp_path):
    api, file = duely.partner(handlers=["noop", "to-file"]), tmp_path / "heard"
    path = f"/v1/subscriptions/{api.create('/v1/subscriptions', events=['run.done'], listener='to-file')['id']}"
    api.create("/v1/jobs", name="checkout", handler="noop")
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"handlers": ["noop"]})
    assert api.read(path)["withheld_reason"] == "the operator no longer grants the listener to-file"
    fire(api, external_id=str(file))
    [held] = wait_for(lambda: api.items("/v1/deliveries", state="held"))
    assert not file.exists()
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"handlers": ["*"]})
    assert api.until(f"/v1/deliveries/{held['id']}", "delivered")["attempt"] == 1
    assert (file.read_text(), api.read(path)["withheld_reason"]) == ("run.done\n", None)
