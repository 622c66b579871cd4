"""A recovery, as the API shows it."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field, StrictBool

from duely_platform.http.routing import Input, examples
from duely_platform.recovery.findings import Cause


class RecoveryFinding(BaseModel):
    """One discovery that a service's data has gone back in time, or is not where it was."""

    id: UUID
    service: str
    cause: Cause
    message: str
    since: datetime
    until: datetime
    proves_loss: bool = Field(description="Then a resume with `nothing_lost` is refused.")
    resumed_at: datetime | None
    nothing_lost: bool


class ThingToDo(BaseModel):
    """Something that was forgotten, and that Duely cannot get back."""

    service: str
    code: str
    message: str
    count: int = Field(description="How many things it concerns. 0 where Duely cannot tell.")
    subjects: list[str] = Field(description="Up to 100 of them.")


class Recovery(BaseModel):
    state: Literal["normal", "held"] = Field(description="While `held`, nobody is called.")
    services: list[str] = Field(description="Those whose data has gone back, and that have not been resumed.")
    since: datetime | None = Field(description="The start of the stretch that they may have forgotten.")
    until: datetime | None = Field(description="Its end.")
    runs_in_doubt: int | None = Field(
        description="Runs that may have been called in a forgotten stretch. Null while the runner is not answering."
    )
    waiting_for: list[str] = Field(description="Why a resume cannot be made yet.")
    findings: list[RecoveryFinding] = Field(description="Those of the latest recovery, also after its resume.")
    to_do: list[ThingToDo] = Field(description="Those of the latest recovery, also after its resume.")


class ResumeRecovery(Input):
    model_config = examples({"nothing_lost": False})

    nothing_lost: StrictBool = Field(
        False, description="The data was only moved, and the original has done nothing since. No run is then in doubt."
    )
