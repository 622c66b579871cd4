"""Which runs a request is about, from its query or its body."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Query
from pydantic import AfterValidator, BeforeValidator, Field

from duely_contracts.job_directory import JobName
from duely_contracts.search import MOST_LABELS, MOST_VALUES, Label, LabelFilter, SearchText, any_of
from duely_platform.http.routing import Input, Instant, examples
from duely_runner.policy.states import State

_Q = "The start of a run's id, of its `external_id` or of a label's value. Case and outer spaces do not count."
_CAUSE = "A run's `error`, up to its first colon or semicolon that a space follows, such as `HTTP 500`."


def _one_or_more(kind: Any, most: int = MOST_VALUES) -> BeforeValidator:
    """An empty list is refused: it must not be taken for no filter."""

    def as_list(given: Any) -> Any:
        if given == []:
            raise ValueError("must have at least one value")
        return given if given is None or isinstance(given, list) else [given]

    listed: Any = Annotated[list[kind], Field(min_length=1, max_length=most)]
    return BeforeValidator(as_list, json_schema_input_type=kind | listed | None)


class RunFilter(Input):
    """Each list matches any of its values, but for `label`, where all must match."""

    model_config = examples({"job": "checkout", "external_id": "order-17"})

    job: Annotated[list[JobName] | None, _one_or_more(JobName)] = Field(None, max_length=MOST_VALUES)
    schedule_id: Annotated[list[UUID] | None, _one_or_more(UUID)] = Field(None, max_length=MOST_VALUES)
    external_id: Annotated[list[str] | None, _one_or_more(str)] = Field(None, max_length=MOST_VALUES)
    batch_id: Annotated[list[UUID] | None, _one_or_more(UUID)] = Field(None, max_length=MOST_VALUES)
    state: Annotated[list[State] | None, _one_or_more(State)] = Field(None, max_length=MOST_VALUES)
    cause: Annotated[list[str] | None, _one_or_more(str)] = Field(None, max_length=MOST_VALUES, description=_CAUSE)
    label: Annotated[list[Label] | None, _one_or_more(str, MOST_LABELS)] = Field(None, max_length=MOST_LABELS)
    q: Annotated[SearchText | None, AfterValidator(lambda text: text or None)] = Field(None, description=_Q)
    since: Instant | None = Field(None, alias="from", description="Due at or after this.")
    until: Instant | None = Field(None, description="Due at or before this.")
    finished_from: Instant | None = Field(None, description="Ended at or after this.")
    finished_until: Instant | None = Field(None, description="Ended at or before this.")


OfJobs = Annotated[list[JobName] | None, any_of("A job's name or id.")]
Since = Annotated[Instant | None, Query(alias="from", description="Due at or after this.")]


async def _of_query(
    job: OfJobs = None,
    schedule_id: Annotated[list[UUID] | None, any_of()] = None,
    external_id: Annotated[list[str] | None, any_of()] = None,
    batch_id: Annotated[list[UUID] | None, any_of()] = None,
    state: Annotated[list[State] | None, any_of()] = None,
    cause: Annotated[list[str] | None, any_of(_CAUSE)] = None,
    label: LabelFilter = None,
    q: Annotated[SearchText | None, Query(description=_Q)] = None,
    since: Since = None,
    until: Annotated[Instant | None, Query(description="Due at or before this.")] = None,
    finished_from: Annotated[Instant | None, Query(description="Ended at or after this.")] = None,
    finished_until: Annotated[Instant | None, Query(description="Ended at or before this.")] = None,
) -> RunFilter:
    ids = {"schedule_id": schedule_id, "external_id": external_id, "batch_id": batch_id}
    times = {"from": since, "until": until, "finished_from": finished_from, "finished_until": finished_until}
    return RunFilter.model_validate(
        {"job": job, **ids, "state": state, "cause": cause, "label": label, "q": q, **times}
    )


Where = Annotated[RunFilter, Depends(_of_query)]
