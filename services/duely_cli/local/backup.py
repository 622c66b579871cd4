"""`duely backup`: one tar file with a data folder's database, objects and secrets."""

import io
import os
import stat
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import msgspec

from duely_cli.failure import Exit, Failure
from duely_cli.local import postgres
from duely_cli.local.folder import OBJECTS, POSTGRES, SECRETS, check_whole, read_notes
from duely_cli.local.private_files import replacing

MANIFEST, DUMP = "duely-backup.json", "database.dump"
FORMAT = 1
_INPUT = "input"
# As long as the batch service waits by default for a dropped file to stop changing.
_QUIET_SECONDS = 5


class Manifest(msgspec.Struct):
    format: int
    # Just before the database's snapshot.
    at: datetime
    # The settings that gave what the folder did not hold.
    elsewhere: list[str] = []


def back_up(data: Path, target: Path) -> str:
    check_whole(data)
    elsewhere = read_notes(data).elsewhere
    if "DUELY_DATABASE_URL" in elsewhere:
        raise Failure(f"{data} does not hold the database, which DUELY_DATABASE_URL names: use pg_dump", Exit.USAGE)
    if not (data / POSTGRES / postgres.CLUSTER).is_dir():
        raise Failure(f"{data} is not a data folder of `duely up`; name one with --data", Exit.USAGE)
    if target.exists():
        raise Failure(f"{target} exists already, and a backup replaces nothing; choose another name", Exit.USAGE)
    if target.resolve().is_relative_to(data.resolve()):
        raise Failure(f"{target} is inside {data}, and would be lost with it; choose another place", Exit.USAGE)
    with (
        replacing(target) as file,
        tarfile.open(fileobj=file, mode="w") as archive,
        tempfile.TemporaryFile(dir=target.parent) as dump,
    ):
        # Before the dump and after it, since objects that it names may be made, or removed, while the backup runs.
        added: dict[Path, object] = {}
        _add_objects(archive, data, added, with_input=False)
        with _database(data / POSTGRES) as url:
            manifest = Manifest(FORMAT, datetime.now(UTC), elsewhere)
            postgres.run_client("pg_dump", url, "--format=custom", stdout=dump)
        _add_objects(archive, data, added, with_input=True)
        _add(archive, DUMP, dump)
        with suppress(FileNotFoundError), (data / SECRETS).open("rb") as secrets:
            _add(archive, SECRETS, secrets)
        # Last, so that a file which was cut short has none.
        _add(archive, MANIFEST, io.BytesIO(msgspec.json.encode(manifest)))
    done = f"Backed up {data} to {target}. It holds secrets, so keep it as safe as the folder."
    return done + (
        f"\nIt lacks what these settings give, so keep that too: {', '.join(elsewhere)}." if elsewhere else ""
    )


@contextmanager
def _database(folder: Path) -> Iterator[str]:
    if url := postgres.url_in_use(folder):
        yield url
    else:
        with postgres.embedded_postgres(folder) as url:
            yield url


def _add_objects(archive: tarfile.TarFile, data: Path, added: dict[Path, object], with_input: bool) -> None:
    """Those that are new or have changed. Of two members with one name, a restore keeps the later."""
    for folder, below, names in os.walk(data / OBJECTS, onerror=_unless_gone):
        is_input = Path(folder).is_relative_to(data / OBJECTS / _INPUT)
        if not with_input and Path(folder) == data / OBJECTS and _INPUT in below:
            below.remove(_INPUT)  # A file that its partner takes back meanwhile must not return with a restore.
        with suppress(FileNotFoundError):
            _add(archive, str(Path(folder).relative_to(data)), None, Path(folder).stat())
        for path in (Path(folder, name) for name in names):
            # Partners write in input/, where a link could lead anywhere and a pipe would never end.
            with suppress(FileNotFoundError):
                status = _when_written(path) if is_input else path.lstat()
                if not (status and stat.S_ISREG(status.st_mode)):
                    continue
                if added.get(path) != (version := (status.st_ino, status.st_mtime_ns, status.st_size)):
                    with open(path, "rb", opener=_open_plain) as file:
                        _add(archive, str(path.relative_to(data)), file, status)
                    added[path] = version


def _when_written(path: Path) -> os.stat_result | None:
    """None while its partner is writing it: a restore would take half of the file for the whole."""
    before = path.lstat()
    if 0 <= (age := time.time() - before.st_mtime) < _QUIET_SECONDS:
        time.sleep(_QUIET_SECONDS - age)
    after = path.lstat()
    return after if (after.st_mtime_ns, after.st_size) == (before.st_mtime_ns, before.st_size) else None


def _open_plain(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _add(archive: tarfile.TarFile, name: str, content: IO[bytes] | None, like: os.stat_result | None = None) -> None:
    """A folder has no content."""
    member = tarfile.TarInfo(name)
    member.mode, member.mtime = (stat.S_IMODE(like.st_mode), like.st_mtime) if like else (0o600, time.time())
    if like:
        member.uid, member.gid = like.st_uid, like.st_gid
    if content:
        member.size = content.seek(0, os.SEEK_END)
        content.seek(0)
    else:
        member.type = tarfile.DIRTYPE
    archive.addfile(member, content)
