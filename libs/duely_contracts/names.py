"""A name that can stand for an id in a path."""

from typing import Annotated

from pydantic import AfterValidator, Field

from duely_contracts.job_directory import as_id


def _check_name(name: str) -> str:
    if as_id(name) or name != name.strip() or not name.isprintable() or "/" in name or name in (".", ".."):
        raise ValueError("may not look like an id, start or end with a space, or hold a slash or a control character")
    return name


Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_check_name)]
