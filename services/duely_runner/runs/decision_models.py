"""What a person says about runs, and what comes of it."""

from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from duely_platform.http.problems import Problem
from duely_platform.http.routing import Input, examples
from duely_platform.json_text import NULL, JsonText
from duely_runner.policy.run import Run
from duely_runner.policy.states import State


class Remark(Input):
    model_config = examples({"note": "The customer asked for it."})

    note: str | None = Field(None, max_length=2000, description="Kept in the run's history.")
    by: str | None = Field(None, max_length=200, description="Who decided. The id of the key is kept in any case.")


class RetryRequest(Remark):
    model_config = examples({"note": "The customer has topped up the account."})

    payload: JsonText = Field(
        default_factory=lambda: NULL,
        description="If given and not null, replaces the run's, and makes a new try. A 409 while anything is in doubt.",
    )


class Resolution(Remark):
    model_config = examples({"outcome": "applied", "note": "It is on the bank statement."})

    outcome: Literal["applied", "not_applied"] = Field(description="Of the open step or undo, if the run has one.")
    step: str | None = Field(None, max_length=200, description="Which step, if several need a verdict.")
    result: JsonText = Field(default_factory=lambda: NULL)
    retry: bool = Field(False, strict=True, description="With `not_applied`: try again, instead of failing.")
    attempt: int | None = Field(
        None,
        strict=True,
        description="The attempt that you looked at. If the run has made another since: 409. "
        "Required once it has been resolved before.",
    )


class NamedResolution(Resolution):
    model_config = examples({"id": "00000000-0000-4000-8000-000000000000", "attempt": 1, "outcome": "applied"})

    id: UUID


class Resolutions(Input):
    model_config = examples(
        {"items": [{"id": "00000000-0000-4000-8000-000000000000", "attempt": 1, "outcome": "applied"}]}
    )

    items: list[NamedResolution] = Field(min_length=1, max_length=1000)
    by: str | None = Field(None, max_length=200, description="Who decided, for the items that do not say.")


class ResolvedItem(BaseModel):
    id: UUID
    state: State | None = Field(description="As it is now. Null if there is no such run.")
    attempt: int | None = Field(description="The run's latest. Null if there is no such run.")
    status: int = Field(description="200, or the status with which it would have been refused by itself.")
    error: str | None

    @classmethod
    def of(cls, id_: UUID, run: Run | None, problem: Problem | None) -> Self:
        return cls(
            id=id_,
            state=run.state if run else None,
            attempt=run.attempt if run else None,
            status=problem.status_code if problem else 200,
            error=problem.detail if problem else None,
        )


class Resolved(BaseModel):
    items: list[ResolvedItem]


class Changed(BaseModel):
    count: int = Field(description="How many runs were moved. Those whose state does not allow it are passed over.")
