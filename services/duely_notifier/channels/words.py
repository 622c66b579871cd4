"""An event in words for people, and its page in the console."""

from typing import NamedTuple

from duely_contracts.events import Event

# Sent only on request. No pattern matches it, and a receiver cannot take it for news of a run.
TEST = "subscription.test"


class Words(NamedTuple):
    headline: str
    advice: str = ""


WORDS = {
    "run.scheduled": Words("A run is scheduled."),
    "run.started": Words("A run has started."),
    "run.waiting": Words("A run is waiting.", "Its call was accepted, and the outcome has yet to be reported."),
    "run.declined": Words("A run's try was declined."),
    "run.retrying": Words("A run will be tried again."),
    "run.reconciling": Words("A run is being checked.", "Duely is asking whether its call had its effect."),
    "run.needs_review": Words("A run needs review.", "A person has to decide whether its call had its effect."),
    "run.done": Words("A run is done."),
    "run.failed": Words("A run has failed."),
    "run.cancelled": Words("A run was cancelled."),
    "run.skipped": Words("A run was skipped."),
    "run.reversed": Words("A run was reversed.", "A payment that took effect has been returned."),
    "schedule.upcoming": Words("A schedule is due soon."),
    "schedule.missed": Words("A schedule has missed a time."),
    "schedule.paused": Words("A schedule is paused."),
    "schedule.resumed": Words("A schedule has resumed."),
    "schedule.done": Words("A schedule has ended."),
    "schedule.deleted": Words("A schedule was deleted."),
    "schedule.overdue": Words("A schedule is overdue.", "What was due has not succeeded in the time expected."),
    "schedule.recovered": Words("A schedule has recovered.", "It was overdue, and has now succeeded."),
    "batch.held": Words("A batch is held.", "Nothing in it runs until it is approved."),
    "batch.started": Words("A batch has started."),
    "batch.done": Words("A batch is done.", "Its counts say how its records ended."),
    "batch.failed": Words("A batch has failed."),
    "batch.cancelled": Words("A batch was cancelled."),
    "batch.expired": Words("A batch has expired.", "It was not approved in time."),
    "job.down": Words(
        "Calls to this job are failing, so its runs now wait and spend no attempts.",
        "Duely tries one now and then, and goes on by itself when that succeeds.",
    ),
    "job.up": Words(
        "Calls to this job succeed again, and the runs that waited are going out.",
        "Look for runs that failed or need review from when the outage began.",
    ),
    "job.paused": Words("A job is paused.", "Its runs wait until it is resumed."),
    "job.resumed": Words("A job has resumed.", "The runs that waited are going out."),
    TEST: Words("This is a test of your subscription.", "Nothing has happened, and there is nothing to do."),
}
_PAGES = {"run": "runs", "schedule": "schedules", "batch": "batches", "job": "jobs"}


def words_of(event: Event) -> Words:
    """In a rolling upgrade, another service may emit a type that this one does not know yet."""
    return WORDS.get(event.type, Words(event.type))


def link_to(event: Event, public_url: str | None) -> str | None:
    return public_url and f"{public_url}/console#/{_page(event)}"


def _page(event: Event) -> str:
    kind = event.type.partition(".")[0]
    if kind not in _PAGES:
        return f"subscriptions/{event.subject}"
    # Neither a deleted schedule nor a file that was refused has a page of its own.
    if event.type == "schedule.deleted" or (kind == "batch" and event.data.batch_id is None):
        return f"jobs/{event.data.job_id}" if event.data.job_id else _PAGES[kind]
    return f"{_PAGES[kind]}/{event.subject}"
