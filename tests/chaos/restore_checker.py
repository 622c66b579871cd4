"""The checker's part for a restore: the hold, and what was lost."""

# For each kind of thing that a restore can lose: the things to do that can name it.
NAMED_BY = {
    "runs": {"lost_runs_ended", "lost_runs_unfinished"},
    "schedules": {"lost_schedules"},
    "batches": {"batches_lost", "batch_files_lost"},
}
# What is said of those that left no trace.
WARNED_BY = {"runs": {"one_off_runs"}, "schedules": {"last_schedule_changes"}, "batches": NAMED_BY["batches"]}


def check_restore(history):
    if not (restore := history.restore):
        return
    for call in history.calls:
        if call.deadline and restore.failed_at < call.deadline - restore.timeout < restore.resumed_at:
            yield f"called in a hold: {call.order} was claimed between the failure and the resume"
    told, called = {event["subject"] for event in history.events}, {call.order for call in history.calls}
    for path, orders in restore.lost.items():
        _, _, kind, id_ = path.split("/")
        # A one-off run can be called before its first event has left.
        left_a_trace = id_ in told or (kind != "runs" and called.intersection(orders))
        things = [one for one in restore.to_do if one["code"] in (NAMED_BY if left_a_trace else WARNED_BY)[kind]]
        if not any(not left_a_trace or _may_name(thing, id_) for thing in things):
            yield f"lost in silence: {path} is gone, and no thing to do says so"


def _may_name(thing, id_):
    return thing["count"] > len(thing["subjects"]) or any(id_ in subject for subject in thing["subjects"])
