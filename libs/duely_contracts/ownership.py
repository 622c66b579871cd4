"""Which file of `duely apply` a job, schedule or subscription belongs to."""

from typing import Annotated

from pydantic import Field

Owner = Annotated[
    Annotated[str, Field(min_length=1, max_length=100)] | None,
    Field(description="Who keeps it. `duely apply --prune` removes only what has its file's `owner`."),
]
