from playwright.sync_api import expect

from tests.support.shop import bring_down


def test_a_job_that_is_down_and_the_work_that_waits_for_it_say_so(tab, api, shop):
    batch, run = bring_down(api, shop)
    for path, said in (
        ("/jobs", "Down"),
        (f"/jobs/{api.read('/v1/jobs/checkout')['id']}", "401"),
        (f"/batches/{batch}", "Its job is down"),
        (f"/runs/{run}", "Its job is down"),
    ):
        tab.open(path)
        expect(tab.main).to_contain_text(said)
    api.call("POST", f"/v1/batches/{batch}/cancel")
