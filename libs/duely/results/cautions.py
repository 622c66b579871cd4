"""A warning, which jobs, schedules and batches all carry."""

from typing import TypedDict


class Caution(TypedDict):
    code: str
    detail: str
