"""Labels, `q`, repeated filters, and finding what was deleted."""

from importlib import import_module

from duely_contracts.topics import ACTIVATIONS, EVENTS
from duely_platform.http.paging import PageRequest
from duely_scheduler.schedules import finding, listing, search, store
from tests.scheduler.stage import DAILY, FAR_OFF, NINE, PARTNER, drain, make, sent

PATH = "/v1/schedules"
FILTERS = ("job_ids", "job_names", "states", "external_ids", "owners", "last_states", "overdue")
ALL = {"partner_id": PARTNER, "deleted": [False], **dict.fromkeys(FILTERS)}


def add(api, external_id, **labels):
    return api.create(PATH, job="checkout", external_id=external_id, labels=labels, **FAR_OFF)


def found(api, **params):
    return [one["external_id"] for one in api.items(PATH, **params)]


def test_q_finds_any_part_of_a_reference_or_label_and_takes_signs_as_text(duely, api, job):
    signs = "50%_o\\ff 'x' \"y\" {z},&|:*"
    first = add(api, "Order-4711", town="STRAßE Élysée")
    add(api, signs, shop=signs)
    add(api, "ORD-er-471-11")
    other = duely.partner()
    other.create("/v1/jobs", name="checkout", handler="echo")
    add(other, "order-4711")

    for q in ("  oRDer-4711 ", "4711", "r-4711", "strasse é", "É", "ys", first["id"][:7].upper(), first["id"]):
        assert found(api, q=q) == ["Order-4711"], q
    for q in ("%", "_", "\\", "%_o\\f", "'", '"y"', "&|:*", signs):
        assert found(api, q=q) == [signs], q
    for q in ("town", "o_der", "%4711", "4711strasse", "order-47111", first["id"][1:9], "%1$s"):
        assert found(api, q=q) == [], q
    assert found(api, q="ord-er-471-1") == ["ORD-er-471-11"]
    assert found(api, q="rd") == ["ORD-er-471-11", "Order-4711"]
    assert found(api, label=f"shop:{signs}") == [signs]
    assert len(found(api, q="  ")) == 3
    for name in ("q", "label", "external_id", "job"):
        api.call("GET", PATH, expect=422, **{name: "a:\0"})


def test_labels_must_all_match_and_follow_edits(api, job):
    a, _ = add(api, "a", plan="gold", at="1:2"), add(api, "b", plan="gold")
    assert found(api, label="plan:gold") == ["b", "a"]
    assert found(api, label=["plan:gold", "at:1:2"]) == ["a"]
    assert found(api, label="plan:gol") == found(api, label="plan:Gold") == found(api, label="at:1:2", q="zz") == []

    assert api.call("PATCH", f"{PATH}/{a['id']}", {"labels": {}, "external_id": "xyz"})["labels"] == {}
    assert (found(api, label="plan:gold"), found(api, q="yz")) == (["b"], ["xyz"])
    items = [{"job": "checkout", "external_id": name, "labels": {"plan": "tin"}, **FAR_OFF} for name in "bc"]
    api.create(f"{PATH}/bulk", schedules=items, on_conflict="update")
    assert (found(api, label="plan:tin"), found(api, q="gold")) == (["c", "b"], [])


def test_a_repeated_filter_matches_any_of_its_values(api, job):
    api.create("/v1/jobs", name="other", handler="echo")
    a, _ = add(api, "xa"), add(api, "xb")
    api.create(PATH, job="other", external_id="xc", **FAR_OFF)
    api.call("POST", f"{PATH}/{a['id']}/pause")
    for more in ({}, {"q": "x"}):
        assert found(api, state=["paused", "active"], job=["other", job["id"]], **more) == ["xc", "xb", "xa"]
        assert found(api, state=["paused", "done"], **more) == ["xa"]
        assert found(api, external_id=["xa", "xc"], **more) == ["xc", "xa"]
        assert found(api, job="other", **more) == ["xc"]


def test_a_deleted_schedule_is_found_only_by_those_who_search_for_it(api, job):
    old = add(api, "order-4711", plan="gold")
    api.call("DELETE", f"{PATH}/{old['id']}")
    assert found(api) == found(api, external_id="order-4711") == found(api, label="plan:gold") == []
    new = add(api, "order-4711")

    live, gone = api.items(PATH, q="4711")
    assert (live["id"], live["deleted_at"], gone["id"], gone["state"]) == (new["id"], None, old["id"], "deleted")
    assert (gone["next_at"], gone["labels"], gone["deleted_at"] > gone["created_at"]) == (None, {"plan": "gold"}, True)
    assert api.items(PATH, external_id="order-4711", state="deleted") == api.items(PATH, q=old["id"]) == [gone]
    assert api.items(PATH, q="4711", state="active") == [live]
    assert api.items(f"{PATH}/{old['id']}/occurrences") == []


def test_a_rare_filter_finds_the_same_from_its_own_side(duely, api, job):
    other = api.create("/v1/jobs", name="other", handler="noop")
    rare = {"job": "other", "owner": "ann", "labels": {"plan": "gold"}, **FAR_OFF}
    made = [api.create(PATH, external_id=name, **rare)["id"] for name in ("order-a", "x", "order-b", "order-c")]
    for n in range(6):
        add(api, f"order-{n}", plan="gold")
    made.append(api.create(PATH, external_id="order-d", **rare)["id"])
    api.call("POST", f"{PATH}/{made[0]}/pause")
    api.call("DELETE", f"{PATH}/{made[3]}", expect=204)
    duely.query(f"""
        WITH heard AS (
            INSERT INTO scheduler.last_runs (schedule_id, state, due_at, nominal_at)
            VALUES ('{made[0]}', 'failed', now(), now()), ('{made[2]}', 'done', now(), now())
        )
        UPDATE scheduler.schedules SET state = 'done', overdue_since = now() WHERE id = '{made[2]}'""")

    def paged(**params):
        """One to a page, so that the walk's first step falls short."""
        page = api.read(PATH, limit=1, **params)
        rest = paged(**params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else ""
        return "".join(one["external_id"][-1] for one in page["items"]) + rest

    for where, plain, by_q in [
        ({"job": "other"}, "dbxa", "dcba"),
        ({"owner": ["ann", "bob"]}, "dbxa", "dcba"),
        ({"state": ["paused", "done", "deleted"]}, "cba", "cba"),
        ({"state": "active", "job": other["id"]}, "dx", "d"),
        ({"external_id": ["order-a", "order-c", "x"]}, "xa", "ca"),
        ({"last_state": ["failed", "done"]}, "ba", "ba"),
        ({"overdue": True}, "b", "b"),
        ({"job": "never"}, "", ""),
    ]:
        assert (paged(**where), paged(label="plan:gold", **where), paged(q="order", **where)) == (plain, plain, by_q)
        counts = [api.read(f"{PATH}/totals", **where, **more)["count"] for more in ({}, {"q": "order"})]
        assert counts == [len(plain), len(by_q)]
    assert duely.partner().read(f"{PATH}/totals") == {"count": 0, "more": False}


async def test_counting_stops_at_its_limit(db, monkeypatch):
    for _ in range(3):
        await make(db, **FAR_OFF)
    for most, more in ((3, False), (2, True)):
        monkeypatch.setattr(listing, "MOST_COUNTED", most)
        assert dict(await listing.totals(db, None, PARTNER, listing.Wanted())) == {"count": most, "more": more}


async def test_pages_go_back_through_the_blocks_in_order(db):
    for n in range(7):
        await db.call("execute", "SELECT setval('search_terms_position_seq', $1)", 8190 * (n // 3 + 1) + n)
        await make(db, DAILY, external_id=f"order-{n}")
    pages, cursor = [], None
    for _ in range(4):
        rows = await finding.page(db, search.Matches(PARTNER, "order", [], PageRequest(2, cursor)), ALL, 2)
        pages.append(("".join(row.external_id[-1] for row in rows), rows[-1].has_next))
        cursor = rows[-1].cursor
    assert pages == [("65", True), ("43", True), ("21", True), ("0", False)]


async def test_runs_and_events_carry_the_labels(db):
    schedule = await make(db, DAILY, labels={"plan": "gold"})
    await drain(db, NINE)
    assert [run.labels for run in await sent(db, ACTIVATIONS)] == [{"plan": "gold"}]
    async with db.transaction() as tx:
        await store.delete(tx, PARTNER, schedule.id)
    told = {event.type: event.data.labels for event in await sent(db, EVENTS)}
    assert told == {"run.scheduled": {"plan": "gold"}, "schedule.deleted": {"plan": "gold"}}


async def test_the_upgrade_folds_the_case_that_postgres_leaves(db):
    await make(db, DAILY)
    await db.call("execute", "UPDATE search_terms SET terms = '{É-straße}'")
    step = import_module("duely_scheduler.migrations.0010_fold_search_terms").step
    async with db.transaction() as tx:
        assert await step(tx, await step(tx, None)) is None
    assert await db.call("fetchval", "SELECT terms FROM search_terms") == ["é-strasse"]
