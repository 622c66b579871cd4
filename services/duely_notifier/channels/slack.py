"""An event as a message for a Slack incoming webhook."""

import html
import re
from datetime import UTC, datetime
from typing import Any

import msgspec

from duely_contracts.events import Event
from duely_notifier.channels.words import link_to, words_of

# Slack takes 10 fields of 2,000 characters in a section, or a text of 3,000. Escaping can make one character five.
_LONGEST_FACT = 300
_LONGEST_ERROR = 590


def slack_message(event: Event, public_url: str | None) -> bytes:
    """Users' text goes into `plain_text`, in which Slack looks for no markup, link or mention."""
    headline, advice = words_of(event)
    url = link_to(event, public_url)
    link = f"\n<{_escaped(url)}|Open it in Duely>" if url else ""
    opening = {"type": "mrkdwn", "text": f"*{headline}* {advice}".rstrip() + link, "verbatim": True}
    blocks: list[dict[str, Any]] = [{"type": "section", "text": opening}]
    if facts := _facts(event):
        blocks.append({"type": "section", "fields": [_plain(fact, _LONGEST_FACT) for fact in facts]})
    if event.data.error:
        blocks.append({"type": "section", "text": _plain(f"Reason: {event.data.error}", _LONGEST_ERROR)})
    blocks.append({"type": "context", "elements": [_plain(f"{event.type} · {event.subject} · {_time(event.time)}")]})
    # This is what a phone's notification shows. It is markup, so the names keep only their words.
    names = ", ".join(re.sub(r"[^\w-]+", " ", name[:100]) for name in (event.data.job, event.data.external_id) if name)
    summary = f"{names}: {headline}" if names else headline
    return msgspec.json.encode({"text": summary + link, "blocks": blocks, "unfurl_links": False})


def _facts(event: Event) -> list[str]:
    data = event.data
    facts = {
        "Job": data.job,
        "External id": data.external_id,
        "File": data.name,
        "Due": _time(data.due_at or data.nominal_at),
        "Next try" if event.type == "run.declined" else "Until": _time(data.until),
        "Try": data.try_number,
        "Attempt": data.attempt,
        "Counts": ", ".join(f"{count:,} {state}" for state, count in (data.counts or {}).items() if count),
        "Labels": ", ".join(f"{key}={value}" for key, value in (data.labels or {}).items()),
    }
    return [f"{name}: {value}" for name, value in facts.items() if value]


def _time(at: datetime | None) -> str | None:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if at else None


def _plain(text: str, longest: int = _LONGEST_FACT) -> dict[str, Any]:
    # On one line, so that a value cannot pass for another fact.
    line = " ".join(text.split())
    return {"type": "plain_text", "text": _escaped(line[:longest]) + "…" * (len(line) > longest), "emoji": False}


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
