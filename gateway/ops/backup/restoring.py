"""Unpacks and checks a whole backup beside the home's contents, and only then has the two change places."""

import gzip
import os
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from time import time
from typing import IO, Any

from pydantic import ValidationError

from gateway.home import Home
from gateway.ops.backup import contents
from gateway.ops.backup.archive import FOLDER, FORMAT, MANIFEST, Manifest, Progress, scratch
from gateway.ops.backup.keys import Identities, Passphrase
from gateway.server.stores import migrations, new_replaced_folder
from gateway.system.locks import lock_or_refuse
from host.base.errors import Conflict, Invalid, Unavailable
from host.base.files import sync
from host.jobs import queries
from host.jobs.records import mark_restored
from host.jobs.spool import running_job
from host.store import switches
from host.store.sql import Tx
from memory.database import connect
from memory.faults import find_damage

MAX_MANIFEST_BYTES = 64 * 1024
NO_BACKUP = "it is no backup of Andon's; name a file that `gateway backup` wrote"


def restore(
    home: Home, file: Path, key: Passphrase | Identities, progress: Progress, *, replace: bool, check_only: bool
) -> dict[str, Any]:
    try:
        home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with scratch(home) as work, nullcontext() if check_only else _at_rest(home):
            if not (check_only or replace or home.restoring.exists()) and _occupants(home):
                raise Conflict(f"{home.root} is not empty; add --replace to move what it holds aside")
            staged = Home(work / FOLDER)
            try:
                report = _unpack(file, key, work, progress)
                _check_databases(staged, progress)
            except Invalid as error:
                raise Invalid(f"{file}: {error}. Nothing was changed") from None
            if check_only:
                return report | {"restored": False, "replaced": None, "paused": False}
            paused = _pause_unfinished_jobs(staged)
            return report | {"restored": True, "replaced": _change_places(home, staged), "paused": paused}
    except (OSError, sqlite3.Error) as error:
        raise Unavailable(f"cannot restore ({error}); check permissions and free space, and run it again") from error


@contextmanager
def _at_rest(home: Home) -> Iterator[None]:
    with lock_or_refuse(home.lock, f"a gateway is running in {home.root}; stop it first"):
        if job := running_job(home.jobs):  # a runner outlives its gateway, and would write into the restored home
            raise Conflict(f"job {job} still runs; let it end, or start the gateway and cancel it")
        yield


def _occupants(home: Home) -> list[Path]:
    return sorted(set(home.root.iterdir()) - contents.runtime_files(home))


def _unpack(file: Path, key: Passphrase | Identities, work: Path, progress: Progress) -> dict[str, Any]:
    with file.open("rb") as sealed, tempfile.TemporaryFile(dir=work) as plain:
        progress("Decrypting", 0)
        key.decrypt(sealed, plain)  # age authenticates every byte, and the end
        progress("Decrypting", 1)
        size, folders, files = plain.tell(), {work}, 0
        plain.seek(0)
        try:
            with tarfile.open(fileobj=plain, mode="r:gz") as archive:
                manifest = _read_manifest(archive)
                while member := archive.next():
                    _extract(member, archive.extractfile(member) if member.isfile() else None, work, folders)
                    files += member.isfile()
                    progress("Unpacking", plain.tell() / size)
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValidationError):
            raise Invalid(NO_BACKUP) from None
    if not files:
        raise Invalid("it holds no file; choose another backup")
    for folder in folders:
        sync(folder)
    return manifest.model_dump(mode="json") | {"file": str(file), "files": files}


def _read_manifest(archive: tarfile.TarFile) -> Manifest:
    member = archive.next()
    if not (member and member.name == MANIFEST and member.isfile() and (data := archive.extractfile(member))):
        raise Invalid(NO_BACKUP)
    manifest = Manifest.model_validate_json(data.read(MAX_MANIFEST_BYTES))
    if manifest.format > FORMAT:
        raise Invalid(f"Andon {manifest.version[:40]} wrote it in a newer format; upgrade Andon")
    return manifest


def _extract(member: tarfile.TarInfo, data: IO[bytes] | None, work: Path, folders: set[Path]) -> None:
    """Creates only new names in folders that it made itself, so that neither `..` nor a link can lead outside."""
    path, home = work / member.name, Home(work / FOLDER)
    is_known = data or member.isdir() or (member.issym() and path.parent != home.root)
    is_new = path.parent in folders and not os.path.lexists(path)
    is_at_home = (
        member.isdir() if path == home.root else path.parent != work and path not in contents.runtime_files(home)
    )
    if not (is_known and is_new and is_at_home):
        raise Invalid(f"it holds {member.name[:200]!r}, which no backup would; do not trust it")
    if data:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            shutil.copyfileobj(data, file)
            file.flush()
            os.fchmod(file.fileno(), member.mode & 0o777)
            os.utime(file.fileno(), (member.mtime, member.mtime))
            os.fsync(file.fileno())
    elif member.issym():
        path.symlink_to(member.linkname)
    else:
        path.mkdir()
        path.chmod(member.mode & 0o777 | 0o700)
        folders.add(path)


def _check_databases(staged: Home, progress: Progress) -> None:
    newest = {path: len(scripts) for path, scripts in migrations(staged).items()}
    for name in [item.name for item in contents.list_items(staged) if item.is_database]:
        progress(f"Checking {name}", 0)
        try:
            with closing(connect(staged.root / name)) as database:
                found, damage = database.execute("PRAGMA user_version").fetchone()[0], find_damage(database)
        except sqlite3.DatabaseError as error:
            found, damage = 0, str(error)
        if damage:
            raise Invalid(f"its {name} is damaged ({damage}); choose another backup")
        if found > newest.get(staged.root / name, found):
            raise Invalid(f"its {name} is from a newer Andon; upgrade Andon")
        progress(f"Checking {name}", 1)


def _pause_unfinished_jobs(staged: Home) -> bool:
    """They may have been done since the backup, and no job is run twice unasked."""
    if not staged.state_db.is_file():
        return False
    with closing(connect(staged.state_db)) as database, database:
        database.execute("BEGIN")
        tx = Tx(database, time())
        if not tx.value("SELECT 1 FROM sqlite_master WHERE name = 'schedules'"):
            return False
        tx.run("UPDATE schedules SET settled_at = ?", tx.now)  # the ticks since may have run too
        if not queries.any_under_way(tx):
            return False
        mark_restored(tx)
        switches.turn(tx, "dispatch_paused", True, "restore")
    return True


def _change_places(home: Home, staged: Home) -> str | None:
    """Return where the earlier contents now are. The home's own folder stays, as it may be a mount or a link."""
    aside, occupants = None, _occupants(home)
    home.restoring.touch()
    sync(home.root)
    if occupants:
        aside = str(new_replaced_folder(home))
        for path in occupants:
            path.rename(Path(aside, path.name))
        sync(Path(aside))
    for path in list(staged.root.iterdir()):
        path.rename(home.root / path.name)
    sync(home.root)
    home.restoring.unlink()
    sync(home.root)
    return aside
