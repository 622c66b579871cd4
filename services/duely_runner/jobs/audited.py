"""What an audit entry says of a job: what a person has set, and never a header's value."""

from collections.abc import Collection
from typing import Any

from duely_runner.jobs.models import Job, NewJob
from duely_runner.jobs.store import WholeJob


def fields_of(row: WholeJob, changed_headers: Collection[str] = ()) -> dict[str, Any]:
    fields = Job.of(row).model_dump(by_alias=True, include=set(NewJob.model_fields))
    for name in changed_headers:
        fields["http"]["headers"][name] = "(changed)"
    return fields
