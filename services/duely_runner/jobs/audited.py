"""What an audit entry says of a job: what a person has set, and of a secret only that it has changed."""

from typing import Any

from duely_runner.jobs.models import Job, NewJob
from duely_runner.jobs.store import JobSecrets, WholeJob

_CHANGED = "(changed)"


def fields_of(row: WholeJob) -> dict[str, Any]:
    return Job.of(row).model_dump(by_alias=True, include=set(NewJob.model_fields))


def after_edit(row: WholeJob, old: JobSecrets, new: JobSecrets) -> dict[str, Any]:
    fields = fields_of(row)
    for name, value in new.headers.items():
        if (old.headers.get(name, value), name in old.templated) != (
            value,
            name in new.templated,
        ) and name in old.headers:
            fields["http"]["headers"][name] = _CHANGED
    if old.client_secret and new.client_secret not in (None, old.client_secret):
        fields["http"]["oauth2"]["client_secret"] = _CHANGED
    if old.tls_key and new.tls_key not in (None, old.tls_key):
        fields["http"]["tls"]["key"] = _CHANGED
    return fields | ({"signing_secret": _CHANGED} if old.signing.current != new.signing.current else {})
