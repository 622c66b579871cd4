"""Whether searches and the console stay quick with a million schedules and 2 million runs: `python -m bench.lists`.

Two Duelys take turns, one with all of those and one with a tenth. Fails if a bound is missed.
"""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from playwright.sync_api import sync_playwright

from bench import search_runs, search_schedules
from bench.stage import Stage, expect, staged
from bench.turns import in_turn
from tests.console.tab import Tab
from tests.support.browsers import find_chromium
from tests.support.postgres import running_postgres
from tests.support.waiting import wait_for

MOST_SLOWER = 3
MOST_MS = 1000
# The runs that a request compares with its filter, and those that it then shows.
MOST_ROWS = 125_000

UNFINISHED = "scheduled,started,waiting,retrying,reconciling"
# Each address, and whether its list must have rows.
PAGES = {
    "/runs": True,
    "/runs?state=failed": True,
    "/runs?state=done": True,
    f"/runs?state={UNFINISHED}": False,
    "/runs?job=refund": True,
    "/runs?q=order": True,
    "/runs?q=k0000711": True,
    "/runs?label=plan:gold": True,
    "/review": False,
    "/schedules": True,
    "/schedules?state=paused": True,
    "/schedules?overdue=true": True,
    "/schedules?last_state=failed": True,
    "/schedules?q=4711": True,
    "/search?q=order-0004711": True,
    "/jobs": True,
    "/batches": False,
    "/subscriptions": False,
    "/deliveries": False,
    "/keys": True,
    "/audit": True,
}
# From the page's own clock, since the driver looks only now and then.
_OPEN = """(address) => new Promise((resolve) => {
  const title = () => document.querySelector("main h1").textContent, before = title(), start = performance.now();
  location.hash = address;
  const look = () => title() === before && performance.now() - start < 30000
    ? requestAnimationFrame(look)
    : resolve([performance.now() - start, document.querySelector("main tbody tr") !== null]);
  look();
})"""


def search_ms(path: str, limit: int, params: dict[str, Any], length: int, stage: Stage) -> float:
    start = time.perf_counter()
    page = stage.api.read(path, limit=limit, **params)
    ms = 1000 * (time.perf_counter() - start)
    expect(f"items for {params}", len(page["items"]), length)
    return ms


def searches(few: Stage, many: Stage) -> Iterator[tuple[str, bool]]:
    for path, kind in (("/v1/schedules", search_schedules), ("/v1/runs", search_runs)):
        for name, (params, length) in kind.SEARCHES.items():
            before, after = in_turn([few, many], partial(search_ms, path, kind.PAGE, params, length))
            line = f"{path}, {name}: {before:.0f} ms with a tenth, {after:.0f} ms with all ({after / before:.1f} times)"
            yield line, after <= min(before * MOST_SLOWER, MOST_MS)


def counts(_: Stage, many: Stage) -> Iterator[tuple[str, bool]]:
    """With all the runs. An index alone can give every one of them, but not the tables."""
    for path, params in search_runs.COUNTS:
        before, start = _rows_read(many), time.perf_counter()
        many.api.read(path, **params)
        ms, rows = 1000 * (time.perf_counter() - start), _rows_read(many) - before
        yield f"{path} {params}: {ms:.0f} ms, and {rows:,} rows of the tables", rows <= MOST_ROWS


def _rows_read(stage: Stage) -> int:
    """A connection reports what it has read as it ends, so the runner's are ended."""
    own = "FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'duely-runner%'"
    stage.duely.query(f"SELECT count(pg_terminate_backend(pid, 5000)) {own}")
    wait_for(lambda: stage.api.get("/v1/jobs").is_success)
    read = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables WHERE relname LIKE '%_runs'"
    return int(stage.duely.query(read))


def page_ms(tabs: dict[Stage, Tab], address: str, has_rows: bool, stage: Stage) -> float:
    """From following a link until the list is drawn, which is never if it shows an error or lacks its rows."""
    ms, drew_rows = tabs[stage].page.evaluate(_OPEN, address)
    is_whole = drew_rows >= has_rows and not tabs[stage].main.get_by_role("alert").count()
    tabs[stage].page.evaluate(_OPEN, "/nowhere")  # so that it does not poll meanwhile
    return float(ms) if is_whole else math.inf


def pages(few: Stage, many: Stage) -> Iterator[tuple[str, bool]]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        tabs = {one: Tab(browser.new_page(), one.duely.url).sign_in(one.api.key) for one in (few, many)}
        for address, has_rows in PAGES.items():
            before, after = in_turn([few, many], partial(page_ms, tabs, address, has_rows))
            yield f"the console's {address}: {before:.0f} ms with a tenth, {after:.0f} ms with all", after < MOST_MS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=1_000_000, help="in the larger Duely, with twice as many runs")
    parser.add_argument("--counts", action="store_true", help="only store the runs, and count them")
    given = parser.parse_args()
    total = given.schedules
    if total < 100_000 or total % 50_000:
        parser.error("--schedules must be a multiple of 50,000, and at least 100,000")
    missed = 0
    with running_postgres() as postgres, staged("up", postgres) as few, staged("up", postgres) as many:
        if given.counts:
            search_runs.store(many, 2 * total)
        for stage, size in () if given.counts else ((few, total // 10), (many, total)):
            with ThreadPoolExecutor(1) as thread:
                runs = thread.submit(search_runs.store, stage, 2 * size)
                search_schedules.store(stage, size)
                runs.result()
        for part in (counts,) if given.counts else (searches, pages, counts):
            for line, met in part(few, many):
                print(f"{'met   ' if met else 'MISSED'} {line}", flush=True)
                missed += not met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
