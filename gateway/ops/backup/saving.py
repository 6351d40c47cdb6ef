"""Writes a backup while the gateway, its jobs and any agent go on working."""

import io
import os
import shutil
import sqlite3
import stat
import tarfile
import tempfile
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from gateway.home import Home
from gateway.ops.backup import contents
from gateway.ops.backup.archive import FOLDER, FORMAT, MANIFEST, Manifest, Progress, scratch
from gateway.ops.backup.contents import BackupItem
from gateway.ops.backup.keys import Passphrase, Recipients
from gateway.server import stores
from host.base.errors import Conflict, Invalid, Unavailable
from host.base.files import drafted, sync
from memory import faults, presence
from memory.database import BUSY_TIMEOUT_S

GZIP_LEVEL = 3
PAGES_PER_STEP = 2048
# An ask's secrets and what sessions say or may be told are kept for a short time, and a backup lasts longer.
SHORT_LIVED_TABLES = ("ask_secrets", "session_texts", "session_turns", "chat_copies", "chat_answers", "chat_kept")
SPOOL_IN_MEMORY_BYTES = 8 * 1024 * 1024


def destination(home: Home, given: Path) -> Path:
    """The file to write: the one given, or a dated one in the folder given."""
    if not os.path.isdir(home.root):
        raise Invalid(f"there is no folder {home.root}; set GATEWAY_HOME to the home that you want to save")
    if home.restoring.exists():
        raise Conflict(f"a restore of {home.root} was cut short; run `gateway restore` again first")
    file = given.expanduser().absolute()
    if os.path.isdir(file):
        file /= f"andon-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.tar.gz.age"
    if os.path.lexists(file):
        raise Conflict(f"{file} exists; name another file, or a folder to get a dated one")
    if not os.path.isdir(file.parent):
        raise Invalid(f"there is no folder {file.parent}; create it, or name another")
    if file.parent.resolve().is_relative_to(home.root.resolve()):
        raise Invalid(f"{file} is inside the home, and would be lost with it; name a place elsewhere")
    return file


def save(home: Home, file: Path, key: Passphrase | Recipients, progress: Progress) -> dict[str, Any]:
    manifest = Manifest(format=FORMAT, version=version("andon"), created_at=datetime.now(UTC).replace(microsecond=0))
    try:
        # The name appears only once all is on disk, so a file of that name is always a whole backup.
        with scratch(home) as work, drafted(file) as draft, tempfile.TemporaryFile(dir=work) as plain:
            snapshots = _snapshot_databases(home, work, progress)
            with tarfile.open(fileobj=plain, mode="w:gz", compresslevel=GZIP_LEVEL) as archive:
                _add_manifest(archive, manifest)
                saved = _add_items(archive, home, snapshots, work, progress)
            progress("Encrypting", 0)
            plain.seek(0)
            with draft.open("wb") as sealed:
                key.encrypt(plain, sealed)
            progress("Encrypting", 1)
        sync(file.parent)
    except OSError as error:
        raise Unavailable(f"no backup was made ({error}); check permissions and free space") from error
    return manifest.model_dump(mode="json") | {
        "file": str(file),
        "bytes": file.stat().st_size,
        "files": sum(member.isfile() for member in saved),
        "links": [str(Path(member.name).relative_to(FOLDER)) for member in saved if member.issym()],
    }


def _snapshot_databases(home: Home, work: Path, progress: Progress) -> dict[Path, Path]:
    """Fixes a view of each before copying any, so that they are only moments apart.

    state.db is first: it holds the cursors into the others, and one that lags only repeats a delivery, which is keyed.
    """
    names = [item.name for item in contents.list_items(home) if item.is_database]
    for path in stores.migrations(home):
        if lost := presence.loss(path):
            raise Unavailable(f"no backup was made: {lost}")
    names.sort(key=lambda name: home.root / name != home.state_db)
    snapshots = {name: work / f"{number}.db" for number, name in enumerate(names)}
    with ExitStack() as stack:
        sources = {}
        try:
            for name in names:
                source = sqlite3.connect(f"{(home.root / name).as_uri()}?mode=rw", BUSY_TIMEOUT_S, uri=True)
                sources[name] = stack.enter_context(closing(source))
                source.execute("BEGIN")
                source.execute("PRAGMA schema_version")
            for name, source in sources.items():
                _copy_database(source, home.root / name, snapshots[name], progress)
                source.close()
        except sqlite3.Error as error:
            raise Unavailable(f"no backup was made: {faults.explain(home.root / name, error, 'copy')}") from error
    return snapshots


def _that_go_with(home: Home, snapshots: dict[Path, Path]) -> list[BackupItem]:
    """A store that was first made meanwhile is left out. So are its traces, or a restored home would miss it."""
    absent = [path for path in stores.migrations(home) if path.relative_to(home.root) not in snapshots]
    traces = {trace.relative_to(home.root) for path in absent for trace in presence.traces(path)}
    items = contents.list_items(home)
    return [item for item in items if item.name in snapshots or not (item.is_database or item.name in traces)]


def _copy_database(source: sqlite3.Connection, original: Path, path: Path, progress: Progress) -> None:
    step = f"Copying {original.name}"
    with closing(sqlite3.connect(path)) as copy:
        copy.execute("PRAGMA synchronous = OFF")
        source.backup(copy, pages=PAGES_PER_STEP, progress=lambda _, left, total: progress(step, 1 - left / total))
        if damage := faults.find_damage(copy):
            raise Unavailable(f"no backup was made: {faults.damaged(original, damage)}")
        for table in SHORT_LIVED_TABLES:
            if copy.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
                copy.executescript(f"PRAGMA secure_delete = ON; DELETE FROM {table}")
        # Without its text, a queued prompt is not sent a second time after a restore either.
        if copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'prompts'").fetchone():
            copy.executescript("PRAGMA secure_delete = ON; UPDATE prompts SET text = ''")


def _add_manifest(archive: tarfile.TarFile, manifest: Manifest) -> None:
    data, member = manifest.model_dump_json().encode(), tarfile.TarInfo(MANIFEST)
    member.size, member.mtime = len(data), manifest.created_at.timestamp()
    archive.addfile(member, io.BytesIO(data))


def _add_items(
    archive: tarfile.TarFile, home: Home, snapshots: dict[Path, Path], work: Path, progress: Progress
) -> list[tarfile.TarInfo]:
    items = _that_go_with(home, snapshots)  # listed only now, so that no row names a file that the backup lacks
    top = tarfile.TarInfo(str(FOLDER))
    top.type, top.mode = tarfile.DIRTYPE, 0o700
    archive.addfile(top)
    saved, done, total = [], 0, max(1, sum(item.status.st_size for item in items))
    for item in items:
        path, member = snapshots.get(item.name, home.root / item.name), tarfile.TarInfo(str(FOLDER / item.name))
        member.mode, member.mtime = item.status.st_mode & 0o777, item.status.st_mtime
        # By way of a copy, because tar wants the size first, and a log may grow or be cut meanwhile.
        with tempfile.SpooledTemporaryFile(SPOOL_IN_MEMORY_BYTES, dir=str(work)) as data:
            try:
                _fill(member, data, path, item.status.st_mode)
            except FileNotFoundError:
                continue
            archive.addfile(member, data)
        saved.append(member)
        done += item.status.st_size
        progress("Packing", done / total)
    return saved


def _fill(member: tarfile.TarInfo, data: IO[bytes], path: Path, mode: int) -> None:
    if stat.S_ISDIR(mode):
        member.type = tarfile.DIRTYPE
    elif stat.S_ISLNK(mode):
        member.type, member.linkname = tarfile.SYMTYPE, os.readlink(path)
    else:
        with path.open("rb") as file:
            shutil.copyfileobj(file, data)
        member.size = data.tell()
        data.seek(0)
