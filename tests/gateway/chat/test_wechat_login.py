"""`gateway wechat login` and `logout`, with the stand-in as WeChat and as the phone."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import zxingcpp
from typer.testing import CliRunner

from gateway import config
from gateway.chat.wechat import login
from gateway.chat.wechat.credentials import read_credentials
from gateway.cli.wechat import commands
from gateway.home import Home
from hil.chat.server import EarlyReply
from hil.chat.wechat import WeChatStandIn


@pytest.fixture
def home(tmp_path, wechat, monkeypatch):
    monkeypatch.setenv("GATEWAY_HOME", str(tmp_path))
    monkeypatch.setattr(login, "PAUSE_S", 0.01)
    home = Home(tmp_path)
    home.config.write_text(f'[chat.wechat]  # mine\napi_url = "{wechat.url}"\n')
    return home


@pytest.fixture
def start(home, wechat):
    """Starts `gateway wechat ...`; `result()` waits for its end."""
    pool = ThreadPoolExecutor(1)
    yield lambda *words, typed="": pool.submit(CliRunner().invoke, commands, ["wechat", *words], input=typed)
    wechat.fail("get_qrcode_status", EarlyReply(b"", 503))  # ends a login that a failed test left waiting
    pool.shutdown()


def photograph(screen):
    rows = [line for line in screen.splitlines() if "█" in line]
    light = np.array([[cell in lit for cell in row] for row in rows for lit in ("█▀", "█▄")], dtype=np.uint8)
    return np.kron(light * 255, np.ones((4, 4), dtype=np.uint8))


def test_login_draws_a_code_that_scans_and_logout_undoes_it(wechat, home, start):
    home.runtime.touch()
    running = start("login", "--json")
    code = wechat.wait_for_code()
    code.scan()
    result = running.result()
    assert [found.text for found in zxingcpp.read_barcodes(photograph(result.stderr))] == [code.url]
    assert json.loads(result.stdout) == {"bot": wechat.bot, "owner": wechat.owner.id}
    assert wechat.token not in result.output
    assert read_credentials(home.wechat_login).token == wechat.token
    assert stat.S_IMODE(home.wechat_login.stat().st_mode) == 0o600
    assert config.load(home.config).chat.wechat.enabled
    assert "restart `gateway serve`" in result.stderr
    assert "# mine" in home.config.read_text()

    for found in (True, False):
        assert json.loads(start("logout", "--json").result().stdout) == {"logged_out": found}
    assert not home.wechat_login.exists()
    assert not config.load(home.config).chat.wechat.enabled


def test_verification_code_is_asked_for_until_it_is_right(wechat, home, start):
    running = start("login", typed="what?\n\n1111\n ４２ 07\r\n")
    wechat.wait_for_code().scan(digits="4207")
    assert running.result().stderr.count("Those digits were wrong") == 1
    assert read_credentials(home.wechat_login).token == wechat.token


def test_expired_and_blocked_codes_are_replaced_three_times_at_most(wechat, home, start):
    running = start("login", typed="1\n2\n3\n")
    wechat.wait_for_code(1).expire()
    wechat.wait_for_code(2).scan(digits="4207")
    wechat.wait_for_code(3).expire()
    result = running.result()
    assert "Too many wrong digits" in result.stderr
    assert "none of 3 QR codes was confirmed" in str(result.exception)
    assert not home.wechat_login.exists()
    assert not config.load(home.config).chat.wechat.enabled


def test_digits_with_no_terminal_are_a_clear_error(wechat, start):
    running = start("login")
    wechat.wait_for_code().scan(digits="4207")
    assert "in a terminal" in str(running.result().exception)


def test_login_follows_redirects_and_outlasts_a_failure(wechat, home, start):
    wechat.fail("get_qrcode_status", EarlyReply(b"", 524), times=2)
    with WeChatStandIn() as nearer:
        running = start("login")
        code = wechat.wait_for_code()
        nearer.codes.append(code)
        code.redirect_host = nearer.url.removeprefix("http://")
        code.scan()
        assert running.result().exit_code == 0
    credentials = read_credentials(home.wechat_login)
    assert (credentials.token, credentials.api_url) == (nearer.token, nearer.url)


def test_second_login_keeps_a_working_token_and_replaces_an_expired_one(wechat, home, start):
    wechat.log_in(home)
    tokens = [wechat.token]
    for number in (1, 2):
        running = start("login")
        wechat.wait_for_code(number).scan()
        assert running.result().exit_code == 0
        tokens.append(read_credentials(home.wechat_login).token)
        assert tokens[-1] == wechat.token
        wechat.expire_session()
    assert tokens[0] == tokens[1] != tokens[2]


@pytest.mark.parametrize(
    ("method", "reply", "cause"),
    [
        ("get_bot_qrcode", EarlyReply({}), "sent no QR code"),
        ("get_bot_qrcode", EarlyReply(b"<html>"), "api_url"),
        ("get_qrcode_status", EarlyReply({"status": "confirmed", "bot_token": "t"}), "only part"),
        ("get_qrcode_status", EarlyReply(b"", 503), "HTTP 503"),
    ],
)
def test_failed_login_names_the_cause_and_keeps_the_old_one(wechat, home, start, method, reply, cause):
    wechat.log_in(home)
    wechat.fail(method, reply)
    assert cause in str(start("login").result().exception)
    assert read_credentials(home.wechat_login).token == wechat.token


@pytest.mark.parametrize(
    "before",
    ["", "[chat]\ndigest_s = 5\n[desk]\n", "chat.digest_s = 5\n", "chat = {digest_s = 5}\n", "\ufeff[chat.wechat]\r\n"],
)
def test_switching_on_suits_any_way_to_write_the_table(tmp_path, before):
    (path := tmp_path / "gateway.toml").write_bytes(before.encode())
    digest_s = config.load(path).chat.digest_s
    config.save_setting(path, "chat.wechat.enabled", True)
    chat = config.load(path).chat
    assert (chat.wechat.enabled, chat.digest_s) == (True, digest_s)
