"""Programs that were written for a release keep working: nothing that it offered is gone."""

import pytest

from tests.upgrade.source import FORMATS, TODAY
from tests.upgrade.surface import schemas, snapshot
from tests.upgrade.surface.collector import collect

# Each loss that was meant, as the failing test prints it after "gone: ", with the reason.
DELIBERATE_BREAKS = dict.fromkeys(
    (f"python duely.outcomes.{name}" for name in ("LONGEST_RETRY_AFTER", "bounded_wait", "bounded_wait(seconds)")),
    "No page named it. It cut a handler's retry_after to a day in silence.",
) | dict.fromkeys(
    (
        "python duely.Client.me :: returns:Partner",
        "python duely.client.Client.me :: returns:Partner",
        "python duely.resources.runs.Runs.retry(**) :: Remark",
    ),
    "It names a TypedDict that extends the earlier one, so programs still run and type-check.",
)


def test_nothing_that_a_release_offered_is_gone(tmp_path, database_url, kafka):
    today = collect(TODAY, tmp_path, database_url, kafka)
    released = [snapshot.from_text((folder / "surface.txt").read_text()) for folder in FORMATS]
    lost = sorted({one for surface in released for one in snapshot.losses(surface, today)})
    complaints = snapshot.complaints(lost, DELIBERATE_BREAKS)
    assert not complaints, "\n".join(complaints)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_snapshot_has_every_kind_of_name(folder):
    kinds = {name.split()[0] for name in snapshot.from_text((folder / "surface.txt").read_text())}
    assert kinds >= {"route", "problem", "webhook", "command", "exit", "setting", "chart", "topic", "metric", "python"}


def test_a_lost_name_or_trait_is_found_and_a_new_one_is_not():
    released = snapshot.from_text(snapshot.as_text({"kept": {"a", "b"}, "lost": {"a"}, "bare": set()}))
    assert snapshot.losses(released, {"kept": {"a", "c"}, "bare": {"a"}, "new": set()}) == ["kept :: b", "lost"]


def test_a_break_must_be_listed_with_a_reason_and_be_real():
    assert snapshot.complaints(["meant"], {"meant": "It leaked a secret."}) == []
    assert snapshot.complaints(["unlisted", "bare"], {"bare": " ", "stale": "It was unused."}) == [
        "gone: unlisted",
        "listed as a break, but not gone: stale",
        "listed without a reason: bare",
    ]


def surface_of(schema_name, is_input, **schema):
    reference = {"$ref": f"#/schemas/{schema_name}"}
    surface = {}
    for name, traits in schemas.fields({"items": reference}, {"schemas": {schema_name: schema}}, "runs", is_input):
        surface[name] = surface.get(name, set()) | traits
    return surface


@pytest.mark.parametrize(
    ("is_input", "change", "lost"),
    [
        (False, {}, []),
        (False, {"properties": {"id": {}}}, ["runs[].state"]),
        (False, {"properties": {"id": {}, "state": {"enum": ["done"]}}}, ['runs[].state :: ="failed"']),
        (False, {"required": []}, ["runs[].id :: always"]),
        (True, {"required": []}, []),
        (True, {"required": ["id", "state"]}, ["runs[].state :: optional"]),
    ],
)
def test_fields_are_compared_whatever_their_schema_is_called(is_input, change, lost):
    run = {"properties": {"id": {}, "state": {"enum": ["done", "failed"]}}, "required": ["id"]}
    assert snapshot.losses(surface_of("Run", is_input, **run), surface_of("Renamed", is_input, **run | change)) == lost
