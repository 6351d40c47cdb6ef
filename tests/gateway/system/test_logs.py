import json
import logging
import resource
import subprocess
import sys

import pytest

from gateway.home import Home, new_secret
from gateway.system import log_file
from gateway.system.log_file import JsonLines, LogFile, known_secrets

ALL = ("info", "warning", "error")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "logs/gateway.jsonl"


def logger(path, secrets=(), max_bytes=10**6):
    log, handler = logging.Logger("test"), LogFile(path, max_bytes, old_files=2)
    handler.setFormatter(JsonLines(secrets))
    log.addHandler(handler)
    return log


def messages(path, last=1000, levels=ALL):
    return [entry["message"] for entry in log_file.read(path, last, levels, follow=False)]


@pytest.mark.gateway_process
def test_a_gateway_logs_json_that_a_refused_second_one_leaves_alone(gateway):
    path = gateway.home.logs / "gateway.jsonl"
    before = path.read_text()
    assert "already running" in gateway.run("serve").stderr
    gateway.stop()
    entries = json.loads(gateway.run("service", "logs", "--level=info", "--json").stdout)["items"]
    assert path.read_text().startswith(before)
    assert {entry["pid"] for entry in entries} == {gateway.process.pid}
    told = [(entry["level"], entry["logger"], entry["message"]) for entry in entries]
    assert ("info", "gateway.serve", "stopped") in told
    assert "  info     stopped\n" in gateway.run("service", "logs").stdout
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_secrets_and_escapes_stay_out_of_messages_fields_and_tracebacks(path, tmp_path, monkeypatch):
    home = Home(tmp_path)
    home.owner_token.write_text("a token that the owner chose\n")
    monkeypatch.setenv("CI_SECRET", "correct horse")
    secrets = ["a token that the owner chose", "correct horse", new_secret(), "123456789:AA" + "x" * 33]
    text = f"{' '.join(secrets)} mqtt://me:hunter22@broker \x1b[2J\x9b\u202e\udcff 仓库\nnext"
    logger(path, known_secrets(home)).error("%s", text, exc_info=ValueError(text), extra={"more": [text]})

    (line,) = path.read_text().splitlines()
    entry = json.loads(line)
    assert not [secret for secret in (*secrets, "hunter22") if secret in line]
    assert entry["message"].endswith("<ESC>[2J<U+009B><U+202E><U+DCFF> 仓库\nnext")
    assert entry["exc_info"] == f"ValueError: {entry['message']}"


def test_rotation_bounds_the_files_and_reading_goes_across_them(path):
    log = logger(path, max_bytes=1000)
    for number in range(100):
        log.log(logging.ERROR if number == 90 else logging.INFO, "第 %d 行", number)
    files = sorted(path.parent.iterdir())
    assert [file.name for file in files] == ["gateway.jsonl", "gateway.jsonl.1", "gateway.jsonl.2"]
    assert all(file.stat().st_size <= 1000 and file.stat().st_mode & 0o777 == 0o600 for file in files)
    assert messages(path, 15) == [f"第 {number} 行" for number in range(85, 100)]
    assert messages(path, 1, ["error"]) == ["第 90 行"]
    log.info("x" * 10**5)
    assert len(messages(path, 1)[0]) < 17_000


def test_following_misses_nothing_at_a_rotation(path):
    log = logger(path, max_bytes=1000)
    log.info("first")
    followed = log_file.read(path, 10, ALL, follow=True)
    assert next(followed)["message"] == "first"
    for number in range(12):
        log.info("%d", number)
    assert [next(followed)["message"] for _ in range(12)] == [*map(str, range(12))]
    assert path.with_suffix(".jsonl.1").exists()
    followed.close()


def test_a_repeated_warning_is_written_once_a_minute_with_its_count(path):
    log = logger(path)
    for second in range(121):
        warning = {"msg": "no broker", "levelno": logging.WARNING, "levelname": "WARNING", "created": 1e9 + second}
        log.handle(logging.makeLogRecord(warning))
    assert [json.loads(line).get("repeats") for line in path.read_text().splitlines()] == [None, 59, 59]


FULL_DISK = """
import logging, resource
from gateway.system import logs
from gateway.home import Home

logs.configure(Home.locate(), logs.LogSettings(), "gateway")
log = logging.getLogger("gateway")
resource.setrlimit(resource.RLIMIT_FSIZE, (20, {hard}))
for number in range(50):
    log.info("line %d", number)
resource.setrlimit(resource.RLIMIT_FSIZE, ({hard}, {hard}))
raise KeyError("a fault")
"""


def test_a_full_disk_is_said_once_and_spoils_no_later_line(path, tmp_path, monkeypatch):
    monkeypatch.setenv("GATEWAY_HOME", str(tmp_path))
    script = FULL_DISK.format(hard=resource.getrlimit(resource.RLIMIT_FSIZE)[1])
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert (said.count("cannot write"), said.count(" line 49\n"), said.count("Traceback")) == (1, 1, 1)
    (crash,) = log_file.read(path, 10, ["info", "critical"], follow=False)
    assert (crash["lost"], crash["exc_info"].splitlines()[-1]) == (50, "KeyError: 'a fault'")
