"""gateway.toml and the token, as people save them."""

import re

import pytest

from gateway.config import Config, load, save_setting
from gateway.home import read_secret
from host.base.errors import Invalid

SETTINGS = '# 我的\nhost = "café"\n\n[api]\nport = 9600\n'
TOKEN = "0123456789abcdef0123"
SAVED_FORMS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no last newline": str.rstrip,
    "stray blanks": lambda text: "\n " + text.replace("\n", " \t\n") + "\n",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "gateway.toml"


def uncomment(path, keep):
    lines = path.read_text().splitlines()
    path.write_text("\n".join(line[2:] if re.match(r"# (\[|\w+ = )", line) and keep(line) else line for line in lines))


def test_default_file_loads_with_every_line_uncommented(path):
    assert load(path) == Config()
    uncomment(path, lambda _: True)
    config = load(path)
    assert (config.routes["ci"].agent, list(config.agents), config.asks.hold_s["codex"]) == ("echo", ["echo"], 30)


def test_default_file_shows_the_real_defaults(path):
    load(path)
    path.write_text(re.sub(r"^# \[.*?\n\n", "", path.read_text(), flags=re.MULTILINE | re.DOTALL))
    uncomment(path, lambda line: "example" not in line)
    config = load(path)
    assert config.model_dump() == Config().model_dump()
    assert config.sessions.model_fields_set == set(type(config.sessions).model_fields)


@pytest.mark.parametrize("form", ["BOM", "CRLF"])
def test_saving_a_setting_changes_no_other_byte_and_keeps_a_link(path, form):
    kept = path.with_name("dotfile.toml")
    kept.write_bytes(before := SAVED_FORMS[form](SETTINGS).encode())
    path.symlink_to(kept)
    save_setting(path, "api.port", 9700)
    assert kept.read_bytes() == before.replace(b"9600", b"9700") != before


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_read_the_same_however_they_were_saved(path, form):
    path.write_bytes(SAVED_FORMS[form](SETTINGS).encode())
    save_setting(path, "mqtt.bind", "127.0.0.2")
    config = load(path)
    assert (config.host, config.api.port, str(config.mqtt.bind)) == ("café", 9600, "127.0.0.2")
    assert "# 我的" in path.read_text()
    path.write_bytes(SAVED_FORMS[form](TOKEN + "\n").encode())
    assert read_secret(path) == TOKEN


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (SETTINGS.encode("utf-16"), "save it as UTF-8"),
        ("[api]\nbind = “127.0.0.1”".encode(), "line 2"),
        (b"[api]\nport = 70000", "api.port: .* 65535"),
        (b"[sesions]", "did you mean sessions"),
        (b"[agents.a]\ndriver = 'command'\ncommand = ['cat']\nzzz = 1", "agents.a.zzz: .* use one of driver"),
        (b"[mqtt]\nurl = 'broker.lan:1883'", "mqtt.url: write it as mqtt://"),
        (b"#" * 2**20 + b"\n", "over 1 MiB"),
    ],
    ids=range(7),
)
def test_unusable_config_gets_the_cause_and_is_left_alone(path, content, complaint):
    path.write_bytes(content)
    with pytest.raises(Invalid, match=complaint):
        load(path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("content", [b"", b"short\n", TOKEN.encode("utf-16"), f"{TOKEN}\n{TOKEN}".encode()])
def test_unusable_token_fails_closed(path, content):
    path.write_bytes(content)
    with pytest.raises(Invalid, match="delete it to get a new one"):
        read_secret(path)


def test_missing_token_is_no_crash(path):
    with pytest.raises(Invalid, match="`gateway serve` makes a new one"):
        read_secret(path)
