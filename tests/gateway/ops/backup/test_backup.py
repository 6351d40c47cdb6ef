import io
import json
import os
import sqlite3
import stat
import subprocess
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pyrage
import pytest

from gateway.home import Home
from gateway.ops.backup import restoring, saving
from gateway.ops.backup.keys import Identities, Recipients
from gateway.system.programs import locate
from hil.bench.waiting import until
from host.base.errors import Conflict, Invalid, Unavailable
from memory import Memory, NewEntry
from tests.support.commands import run_command
from tests.support.gateways import InProcessGateway
from tests.support.programs import AGE

ECHO = '[agents.echo]\ndriver = "command"\ncommand = ["cat"]\n'
SECRET = pyrage.x25519.Identity.generate()
PUBLIC = str(SECRET.to_public())
MANIFEST = b'{"format": 1, "version": "0.1.0", "created_at": "2026-01-01T00:00:00Z"}'


@pytest.fixture
def key_file(tmp_path):
    """As Notepad saves it."""
    (tmp_path / "key.txt").write_bytes(f"\ufeff# created: today\r\n\r\n{SECRET}\r\n".encode())
    return str(tmp_path / "key.txt")


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    home.config.write_text("# the first\n")
    Memory(home.memory_db).add(NewEntry(text="kept"))
    return home


def command(home, *arguments):
    return run_command(*arguments, env=os.environ | {"GATEWAY_HOME": str(home.root)})


def save(home, file):
    saving.save(home, file, Recipients.parse([PUBLIC]), lambda *_: None)
    return file


def restore(home, file, replace=True):
    return restoring.restore(home, file, Identities([SECRET]), lambda *_: None, replace=replace, check_only=False)


def picture(root):
    """Each path with its mode and what it holds: of a database, every row."""
    found = {}
    for path in root.rglob("*"):
        if path.is_symlink():
            held = os.readlink(path)
        elif path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                tables = [
                    row[0]
                    for row in database.execute("SELECT name FROM sqlite_master WHERE rootpage > 0 AND type = 'table'")
                ]
                held = {table: database.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
        elif path.name.endswith((".db-wal", ".db-shm")) or path.name in (".backup.lock", "gateway.lock"):
            continue
        else:
            held = path.read_bytes() if path.is_file() else None
        found[str(path.relative_to(root))] = (stat.filemode(path.lstat().st_mode), held)
    return found


@contextmanager
def suspended(gateway):
    """So that there is one state to compare with. The broker writes in the home too: its log."""
    processes = [psutil.Process(gateway.process.pid), gateway.broker_process()]
    try:
        for process in processes:
            process.suspend()
        until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in processes), "both to stop")
        yield
    finally:
        for process in processes:
            process.resume()


@pytest.mark.slow
@pytest.mark.gateway_process
def test_a_restored_backup_equals_its_source_and_serves(start_gateway, key_file, tmp_path):
    gateway = start_gateway(ECHO)
    job = json.loads(gateway.run("run", "你好", "--agent", "echo", "--json").stdout)
    until(lambda: gateway.client.request("GET", "/v1/memory/search", q="你好")["items"], "the job's outcome")
    node = gateway.client.request("POST", "/v1/nodes", {"kind": "node01"})
    root = gateway.home.root
    (root / "skills/deploy/empty").mkdir(parents=True)
    (root / "skills/deploy/运行 me.sh").write_text("#!/bin/sh\n")
    (root / "skills/deploy/运行 me.sh").chmod(0o750)
    (root / "skills/linked").symlink_to(tmp_path / "elsewhere")
    (root / os.fsdecode(b"from-a-later-version-\xff")).write_bytes(os.urandom(100_000))
    with closing(sqlite3.connect(root / "commons/later.db", isolation_level=None)) as later:
        later.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES ('only in the log')")
        with suspended(gateway):
            saved = json.loads(gateway.run("backup", str(tmp_path), "-r", PUBLIC, "--json").stdout)
            source = picture(root)
    gateway.stop()
    assert saved["links"] == ["skills/linked"] and stat.S_IMODE(os.stat(saved["file"]).st_mode) == 0o600

    copy = Home(tmp_path / "new/home")
    report = json.loads(command(copy, "restore", saved["file"], "-i", key_file, "--json").stdout)
    assert (report["files"], report["replaced"], report["paused"]) == (saved["files"], None, False)
    restored = picture(copy.root)
    assert source.keys() - restored.keys() == {"runtime.json", "stacks.txt", "broker/pid", "inboxes"}
    assert restored == {name: source[name] for name in restored}
    assert restored["commons/later.db"][1] == {"t": [("only in the log",)]}

    with InProcessGateway(copy.root, ECHO) as second:
        assert second.client.request("GET", f"/v1/jobs/{job['id']}")["result"] == "你好"
        assert [each["id"] for each in second.client.nodes()] == [node["id"]]


def test_a_backup_under_writes_holds_all_that_was_acknowledged_and_no_half_of_a_change(gateway, tmp_path):
    acknowledged, stop = [], threading.Event()

    def write():
        while not stop.is_set():
            acknowledged.append(gateway.client.ask("a", "s", "Bash", f"make {len(acknowledged)}")["id"])
            gateway.client.request("POST", f"/v1/asks/{acknowledged[-1]}/answer", {"decision": "deny"})

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write)
        try:
            until(lambda: len(acknowledged) > 5, "some writes")
            backups = [(set(acknowledged), save(gateway.home, tmp_path / f"{number}.age")) for number in range(5)]
        finally:
            stop.set()
        writer.result()
    for before, file in backups:
        restore(copy := Home(tmp_path / file.stem), file)
        with closing(sqlite3.connect(copy.state_db)) as state:
            asks = {row[0] for row in state.execute("SELECT id FROM asks")}
            assert (
                before
                <= asks
                == {row[0] for row in state.execute("SELECT subject FROM events WHERE type = 'ask.opened'")}
            )


def test_stock_age_and_tar_open_a_backup(home, tmp_path):
    age, key = locate(AGE), tmp_path / "key"
    subprocess.run([age.with_name("age-keygen"), "-o", key], check=True, capture_output=True)
    public = subprocess.run([age.with_name("age-keygen"), "-y", key], check=True, capture_output=True).stdout
    (tmp_path / "public").write_bytes(public)
    (tmp_path / "dotfile").write_text("# kept elsewhere\n")
    home.config.unlink()
    home.config.symlink_to(tmp_path / "dotfile")
    os.mkfifo(home.commons / "pipe")
    assert command(home, "backup", tmp_path / "b.age", "-r", tmp_path / "public", "-r", PUBLIC).returncode == 0
    plain = subprocess.run([age, "-d", "-i", key, tmp_path / "b.age"], check=True, capture_output=True).stdout
    (out := tmp_path / "out").mkdir()
    subprocess.run(["tar", "xzf", "-"], input=plain, cwd=out, check=True)
    assert picture(out / "home")["gateway.toml"] == ("-rw-r--r--", b"# kept elsewhere\n")
    assert [entry.text for entry in Memory(out / "home/commons/memory.db").entries()] == ["kept"]
    assert "is sound" in command(home, "restore", tmp_path / "b.age", "-i", key, "--check").stdout


@pytest.mark.slow
def test_a_passphrase_restores_and_what_was_replaced_is_kept(home, tmp_path):
    file, words = tmp_path / "b.age", tmp_path / "words"
    words.write_text("correct 马 battery staple\n")
    assert command(home, "backup", file, "--passphrase-file", words).returncode == 0
    home.config.write_text("# the second\n")
    (home.root / "newer").touch()
    assert "add --replace" in command(home, "restore", file, "--passphrase-file", words).stderr
    words.write_text("correct horse battery staple")
    assert "passphrase is wrong" in command(home, "restore", file, "--passphrase-file", words, "--replace").stderr
    assert home.config.read_text() == "# the second\n"

    words.write_bytes("\ufeffcorrect 马 battery staple\r\n".encode())
    report = json.loads(command(home, "restore", file, "--passphrase-file", words, "--replace", "--json").stdout)
    assert home.config.read_text() == "# the first\n" and not (home.root / "newer").exists()
    assert Path(report["replaced"], "gateway.toml").read_text() == "# the second\n"
    restore(Home(tmp_path / "again"), save(home, tmp_path / "again.age"))
    assert not (tmp_path / "again/replaced").exists()


def sealed(*members, manifest=MANIFEST, to=SECRET):
    """A member is a name with the bytes of a file, the target of a link, or None for a folder."""
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w:gz") as archive:
        for name, held in (("andon-backup.json", manifest), ("home", None), *members):
            member, data = tarfile.TarInfo(name), held if isinstance(held, bytes) else b""
            member.size = len(data)
            if not isinstance(held, bytes):
                member.type, member.linkname = (tarfile.SYMTYPE, held) if held else (tarfile.DIRTYPE, "")
            archive.addfile(member, io.BytesIO(data))
    return pyrage.encrypt(plain.getvalue(), [to.to_public()])


def test_a_bad_backup_changes_nothing(home, tmp_path):
    (home.root / "bulk").write_bytes(os.urandom(200_000))
    good, before = save(home, tmp_path / "good.age").read_bytes(), picture(home.root)
    with closing(sqlite3.connect(":memory:")) as newer:
        newer.executescript("PRAGMA user_version = 999; CREATE TABLE t (x); INSERT INTO t VALUES (1)")
        database = newer.serialize()
    cases = [
        ("damaged", good[:-1]),
        ("damaged", good[:100_000] + bytes([good[100_000] ^ 1]) + good[100_001:]),
        ("another key", sealed(("home/token", b"x"), to=pyrage.x25519.Identity.generate())),
        ("no backup of Andon's", pyrage.encrypt(b"a diary", [SECRET.to_public()])),
        ("no backup of Andon's", sealed(("home/token", b"x"), manifest=b"[]")),
        ("holds no file", sealed()),
        ("newer format", sealed(("home/token", b"x"), manifest=MANIFEST.replace(b": 1", b": 2"))),
        ("state.db is from a newer Andon", sealed(("home/state.db", database))),
        ("state.db is damaged", sealed(("home/state.db", database[:4096] + b"\xff" * 4096))),
        ("state.db is damaged", sealed(("home/state.db", b"no database"))),
        ("do not trust it", sealed(("home/../../../outside", b"x"))),
        ("do not trust it", sealed((str(tmp_path / "outside"), b"x"))),
        ("do not trust it", sealed(("home/a", None), ("home/a/link", str(tmp_path)), ("home/a/link/outside", b"x"))),
        ("do not trust it", sealed(("home/a", None), ("home/a/link", f"{tmp_path}/outside"), ("home/a/link", b"x"))),
        ("do not trust it", sealed(("home/token", b"x"), ("home/state.db", str(home.memory_db)))),
        ("do not trust it", sealed(("home/gateway.lock", b"x"))),
    ]
    for cause, data in cases:
        (tmp_path / "bad.age").write_bytes(data)
        with pytest.raises(Invalid, match=cause):
            restore(home, tmp_path / "bad.age")
        assert picture(home.root) == before and not (tmp_path / "outside").exists()


def test_a_damaged_database_makes_no_backup(home, tmp_path):
    home.state_db.write_bytes(b"no database" * 1000)
    (tmp_path / "out").mkdir()
    with pytest.raises(Unavailable, match=r"state\.db is damaged"):
        save(home, tmp_path / "out/b.age")
    assert not list((tmp_path / "out").iterdir())


def test_wrong_arguments_are_named_and_no_secret_is_repeated(home, key_file, tmp_path):
    file = save(home, tmp_path / "b.age")
    (tmp_path / "short").write_text("abc\n")
    cases = {
        "exists": ("backup", file, "-r", PUBLIC),
        "inside the home": ("backup", home.commons, "-r", PUBLIC),
        "no terminal": ("backup", tmp_path),
        "no public key": ("backup", tmp_path, "-r", key_file),
        "under 8 characters": ("backup", tmp_path, "--passphrase-file", tmp_path / "short"),
        "encrypted to a key": ("restore", file),
        "not encrypted with age": ("restore", key_file, "-i", key_file),
        "no secret key": ("restore", file, "-i", tmp_path / "short"),
    }
    for cause, arguments in cases.items():
        refused = command(home, *arguments)
        assert refused.returncode == 1 and cause in refused.stderr and str(SECRET) not in refused.stderr


def test_a_restore_waits_for_the_gateway_and_its_jobs_and_runs_no_job_unasked(start_gateway, tmp_path):
    gateway = start_gateway('[agents.sh]\ndriver = "command"\ncommand = ["sh"]\nconcurrency = 1\ncontext = false')
    os.mkfifo(gate := tmp_path / "gate")
    waits = {"prompt": f"touch begun; cat {gate}", "agent": "sh", "cwd": str(tmp_path), "timeout_s": 200}
    running = gateway.client.request("POST", "/v1/jobs", waits)["id"]
    pending = gateway.client.request("POST", "/v1/jobs", waits | {"prompt": "true"})["id"]
    until((tmp_path / "begun").exists, "the job to begin", 90)
    try:
        file = save(gateway.home, tmp_path / "b.age")
        with pytest.raises(Conflict, match="a gateway is running"):
            restore(gateway.home, file)
        gateway.stop()
        with pytest.raises(Conflict, match=f"job {running} still runs"):
            restore(gateway.home, file)
    finally:
        gate.write_text("go")

    def restored():
        try:
            return restore(gateway.home, file)
        except Conflict:
            return None

    assert until(restored, "the runner to end")["paused"]
    gateway.start()
    assert gateway.client.request("GET", f"/v1/jobs/{running}", wait=60)["state"] == "stale"
    assert gateway.client.request("GET", "/v1/switches")["dispatch_paused"]
    assert gateway.client.request("GET", f"/v1/jobs/{pending}")["state"] == "pending"


def test_a_restore_that_is_cut_short_is_not_served_and_can_be_run_again(home, tmp_path, monkeypatch):
    file, before, rename = save(home, tmp_path / "b.age"), picture(home.root), Path.rename

    def fail_halfway(path, target):
        if target == home.config:
            raise OSError("the power went")
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="run it again"):
        patch.setattr(Path, "rename", fail_halfway)
        restore(home, file)
    refused = command(home, "serve", "--api-port=0", "--webhook-port=0", "--mqtt-port=0")
    assert refused.returncode == 1 and "cut short" in refused.stderr
    restore(home, file, replace=False)
    assert {name: held for name, held in picture(home.root).items() if not name.startswith("replaced")} == before
