"""`duely restore`: makes a data folder from a backup, and destroys nothing that was there.

All is done inside the folder, which may be a mounted volume and so cannot be renamed.
"""

import os
import shutil
import tarfile
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

import msgspec

from duely_cli.failure import Exit, Failure
from duely_cli.local import mark, postgres
from duely_cli.local.backup import DUMP, FORMAT, MANIFEST, Manifest
from duely_cli.local.folder import OBJECTS, POSTGRES, RESTORING, SECRETS
from duely_cli.local.postmaster import try_lock
from duely_cli.local.private_files import flush

# Postgres is the first to go and the last to come.
_PARTS = (POSTGRES, SECRETS, OBJECTS)
_FILES = (MANIFEST, DUMP, SECRETS)


def restore(source: Path, data: Path, replace: bool) -> str:
    if os.environ.get("DUELY_DATABASE_URL"):
        raise Failure("DUELY_DATABASE_URL is set, so `duely up` would not use the restored database", Exit.USAGE)
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(tarfile.open(source))
            manifest = _manifest(archive)
        except (tarfile.TarError, EOFError, KeyError, msgspec.DecodeError):
            raise Failure(f"{source} is not a whole file from `duely backup`", Exit.USAGE) from None
        if (data / POSTGRES).exists():
            stack.enter_context(postgres.left_alone(data / POSTGRES))
        if not replace and any((data / part).exists() for part in _PARTS):
            raise Failure(f"{data} holds data; add --replace to set it aside, or choose another --data", Exit.USAGE)
        draft = data / RESTORING
        was_cut_short = draft.exists()
        draft.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not try_lock(stack.enter_context((draft / "lock").open("ab"))):
            raise Failure(f"another `duely restore` is at work in {data}")
        try:
            _build(archive, manifest, draft / "data")
        except BaseException:
            # After a restore that was cut short the folder may lack a part, so `duely up` must go on refusing it.
            shutil.rmtree(draft / "data" if was_cut_short else draft, ignore_errors=True)
            raise
        # The newer store is all that can keep a file of the forgotten stretch from being paid again.
        keeps_objects = (data / OBJECTS).is_dir() and _secrets(data) == _secrets(draft / "data")
        parts = [part for part in _PARTS if not (keeps_objects and part == OBJECTS)]
        if keeps_objects:
            _add_missing(draft / "data" / OBJECTS, data / OBJECTS)
        set_aside = _set_aside(data, parts)
        for part in reversed(parts):
            if (draft / "data" / part).exists():
                (draft / "data" / part).rename(data / part)
        flush(data)
        shutil.rmtree(draft)
    lines = [f"Restored the backup of {manifest.at:%Y-%m-%d %H:%M:%S} UTC to {data}."]
    if set_aside:
        lines.append(f"What was there is now in {set_aside}. Remove that when you no longer need it.")
    if keeps_objects:
        lines.append(f"{data / OBJECTS} has kept its files, since they tell of uploads that the backup lacks.")
    if manifest.elsewhere:
        lines.append(f"Set these as they were at the backup: {', '.join(manifest.elsewhere)}.")
    lines.append("Start `duely up`, and read `duely recovery show`. Nobody is called until `duely recovery resume`.")
    return "\n".join(lines)


def _manifest(archive: tarfile.TarFile) -> Manifest:
    archive.getmember(DUMP)
    file = archive.extractfile(MANIFEST)
    manifest = msgspec.json.decode(file.read(4096) if file else b"", type=Manifest)
    if manifest.format > FORMAT:
        raise Failure("a later release of Duely wrote this backup; restore it with that release", Exit.USAGE)
    return manifest


def _build(archive: tarfile.TarFile, manifest: Manifest, folder: Path) -> None:
    if (folder / POSTGRES).exists():
        with postgres.left_alone(folder / POSTGRES):
            shutil.rmtree(folder)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / OBJECTS).mkdir(parents=True)
    for member in archive:
        _unpack(archive, member, folder)
    with postgres.embedded_postgres(folder / POSTGRES) as url, (folder / DUMP).open("rb") as dump:
        postgres.run_client("pg_restore", url, "--exit-on-error", stdin=dump)
        postgres.run_client("vacuumdb", url, "--analyze-only")
    confession = f"`duely restore` put back a backup of {manifest.at:%Y-%m-%d %H:%M:%S} UTC."
    mark.confess(folder / POSTGRES / postgres.CLUSTER, confession)
    for path, _, _ in os.walk(folder / OBJECTS):
        flush(Path(path))


def _unpack(archive: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    parts = PurePosixPath(member.name).parts
    is_object = parts[:1] == (OBJECTS,) and ".." not in parts
    if not ((member.isreg() or member.isdir()) if is_object else (member.isreg() and member.name in _FILES)):
        raise Failure(f"the backup holds {member.name!r}, which `duely backup` does not write", Exit.USAGE)
    path = folder / member.name
    if content := archive.extractfile(member):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
    else:
        path.mkdir(parents=True, exist_ok=True)
    os.utime(path, (member.mtime, member.mtime))
    # Partners may have accounts of their own, which write in input/ and must not read each other's files.
    if is_object:
        with suppress(PermissionError):
            os.chown(path, member.uid if os.geteuid() == 0 else -1, member.gid)
    path.chmod(member.mode & 0o3777 | 0o700 if member.isdir() else member.mode & 0o666)


def _secrets(data: Path) -> bytes | None:
    """They tell one installation from another."""
    return (data / SECRETS).read_bytes() if (data / SECRETS).exists() else None


def _add_missing(source: Path, target: Path) -> None:
    """It follows no link, since partners write in input/."""
    for path in list(source.iterdir()):
        there = target / path.name
        if not os.path.lexists(there):
            shutil.move(path, there)
        elif path.is_dir() and there.is_dir() and not there.is_symlink():
            _add_missing(path, there)
    flush(target)


def _set_aside(data: Path, parts: list[str]) -> Path | None:
    """The counts stay, as the witness of what the backup has forgotten."""
    if not (parts := [part for part in parts if (data / part).exists()]):
        return None
    aside = data / f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
    aside.mkdir(mode=0o700)
    if (cluster := data / POSTGRES / postgres.CLUSTER).exists():
        # Going back to it later would be a restore too, although its files are the ones that were written.
        mark.confess(cluster, "This data folder was set aside by `duely restore`, and another may have run since.")
    for part in parts:
        (data / part).rename(aside / part)
    flush(aside)
    return aside
