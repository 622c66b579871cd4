"""What `duely up` prints once it is ready."""

from pathlib import Path

from duely.client import DEFAULT_URL
from duely_gateway.access.first_partner import FirstPartner

_ADDRESSES = """\
Duely is up at {url}. Its console is at {url}/console, and its API is described at {url}/docs
Its data is in {data}. The admin token is in secrets.json there, unless you set it.
"""
_LOOPBACK = """\
The partner {name!r} may call addresses on this machine. Others may only if DUELY_EGRESS_ALLOW lists them.
"""
_ELSEWHERE = """
The `duely` commands and the Python client need this address:

  export DUELY_URL={url}
"""
_FIRST_START = """
This is your first partner's key. It is shown once:

  export DUELY_KEY={key}

Make a job, and run it at 09:00 London time on the last day of each month:

  curl {url}/v1/jobs -H "Authorization: Bearer {key}" -d '{{"name": "hello", "handler": "echo"}}'
  curl {url}/v1/schedules -H "Authorization: Bearer {key}" \\
    -d '{{"job": "hello", "recurrence": {{"cron": "0 9 L * *"}}, "timezone": "Europe/London"}}'
"""
_HELD = """
CALLS ARE HELD, because this data is a copy or has gone back in time. With DUELY_ADMIN_TOKEN set:

  duely recovery show     says what may have been forgotten
  duely recovery resume   lets calls go on, and checks each run in doubt first

If you only moved the data, and the original has not run since, add --nothing-lost to the second.
"""


def welcome(url: str, data: Path, first: FirstPartner | None, is_on_loopback: bool, is_held: bool = False) -> str:
    name, key = (first.name, first.api_key) if first else (None, None)
    text = _ADDRESSES + (_LOOPBACK if first and is_on_loopback else "")
    text += (_ELSEWHERE if url != DEFAULT_URL else "") + (_FIRST_START if key else "")
    text += _HELD if is_held else ""
    return text.format(url=url, data=data, name=name, key=key)
