"""The data folder of `duely up`.

objects/      uploads, summaries and the drop folder
postgres/     the embedded database
secrets.json  the secrets that no setting gave
notes.json    how far each service's data had come, and which settings gave what the folder lacks
restoring/    only while `duely restore` is at work
"""

from pathlib import Path

import msgspec

from duely_cli.failure import Failure
from duely_cli.local.private_files import replacing

OBJECTS, POSTGRES, SECRETS, NOTES, RESTORING = "objects", "postgres", "secrets.json", "notes.json", "restoring"


class Notes(msgspec.Struct):
    counts: dict[str, int] = {}
    elsewhere: list[str] = []


def read_notes(data: Path) -> Notes:
    try:
        return msgspec.json.decode((data / NOTES).read_bytes(), type=Notes)
    except FileNotFoundError:
        return Notes()
    except msgspec.DecodeError as error:
        raise Failure(f"{data / NOTES} is damaged ({error}); remove it, and set DUELY_RESTORED if in doubt") from None


def write_notes(data: Path, notes: Notes) -> None:
    with replacing(data / NOTES) as file:
        file.write(msgspec.json.encode(notes))


def check_whole(data: Path) -> None:
    if (data / RESTORING).exists():
        raise Failure(f"`duely restore` is at work in {data}, or was cut short; let it end, or run it again")
