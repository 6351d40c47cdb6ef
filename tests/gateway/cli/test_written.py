"""Output, memory and messages on a real terminal, which is a tmux pane, and in a pipe."""

import json
import subprocess
from functools import partial

import pytest

from hil.bench.waiting import until
from tests.support.forks import start_command
from tests.support.gateways import InProcessGateway

CONFIG = """
agents.sh = { driver = "command", command = ["sh"] }
"""
MEANT = "⚠\ufe0f 👩\u200d💻 部署\u3000手順"
TEXT = f"deploy {MEANT} \x1b[32mpassed\x1b[0m\r\n10%\r100%\n\x1b]52;c;cm0=\x07\u202e\U000e0041"
LINES = [f"deploy {MEANT} passed", "100%", "<ESC>]52;c;cm0=<U+0007><U+202E><U+E0041>"]


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with InProcessGateway(tmp_path_factory.mktemp("home"), CONFIG) as running:
        yield running


def margined(margin):
    return "\n".join(margin + line for line in LINES)


def test_memory_reads_as_written_for_a_person_and_in_a_prompt(gateway):
    entry = gateway.run("memory", "add", TEXT, "--kind=lesson", "--tag=deploy").stdout.strip()
    assert margined("    ") in gateway.run("memory", "show", entry).stdout
    assert margined("> ") in gateway.run("memory", "context", TEXT).stdout
    assert json.loads(gateway.run("memory", "show", entry, "--json").stdout)["text"] == TEXT.replace("\r\n", "\n")


def test_a_message_reads_as_written(gateway):
    for name in ("ann", "bob"):
        gateway.client.join("shop", name)
    gateway.client.send_message("shop", "ann", "bob", TEXT)
    assert margined("> ") in gateway.run("msg", "history", "--team=shop").stdout


def test_a_pipe_gets_output_without_colours_and_a_result_byte_for_byte(gateway, tmp_path):
    (tmp_path / "text").write_bytes(TEXT.encode())
    script = f"cat {tmp_path}/text"
    job = gateway.client.run(f"# {MEANT}\n{script}", agent="sh")
    assert gateway.run("jobs", "attach", job["id"]).stdout == margined("")
    assert f"Result:\n{margined('    ')}" in gateway.run("jobs", "show", job["id"]).stdout
    assert MEANT in gateway.run("jobs", "list").stdout
    for command in (["run", script, "--agent=sh"], ["jobs", "attach", job["id"], "--view=raw"]):
        with start_command(*command, env=gateway.environment, stdout=subprocess.PIPE) as piped:
            assert (piped.stdout.read(), piped.wait()) == (TEXT.encode(), 0)


def test_followed_output_keeps_its_colour_from_piece_to_piece_and_erases_nothing_else(gateway, terminal, tmp_path):
    script = r"""
        printf '\033[9A\033[2K\033[8mone\n\033[31mFetching 10%%\r\033[KAll\n'
        until [ -e go ]; do sleep 0.1; done
        printf 'red still'
    """
    job = gateway.client.submit(script, agent="sh", cwd=str(tmp_path))
    try:
        screen = terminal("jobs", "attach", job["id"])
        until(lambda: screen().startswith("before\none\nAll\n"), timeout_s=120, seen=screen)
    finally:
        (tmp_path / "go").touch()
    until(lambda: "ended" in screen(), timeout_s=120)
    assert screen().startswith(f"before\none\nAll\nred still\nJob {job['id']}")
    assert "\x1b[31mred still" in screen("-e", "-S3") and "\x1b[8m" not in screen("-e")
    assert screen("-e", "-S4").startswith("Job")


def test_only_a_diff_is_coloured(gateway, terminal):
    gateway.client.ask("claude", "s", "Edit", "edit a.go", detail="@@\n-\told\n+\tnew")
    gateway.client.ask("claude", "s", "Write", "write a.md", detail="Buy:\n- milk\n+ eggs")
    screen = terminal("asks")
    until(lambda: "ended" in screen(), timeout_s=120)
    coloured = screen("-e")
    assert "| \x1b[31m-    old" in coloured and "| \x1b[32m+    new" in coloured
    assert "    | - milk\n    | + eggs\n" in coloured


def test_a_bar_reaches_a_follower_before_its_line_ends(gateway, terminal):
    job = gateway.client.submit(r"printf '10%%\r20%%\r30%%'; sleep 600", agent="sh")
    try:
        screen = terminal("jobs", "attach", job["id"])
        until(lambda: screen().startswith("before\n20%\n"), timeout_s=120, seen=screen)
    finally:
        gateway.client.wait_for_job(gateway.client.cancel_job(job["id"])["id"])


def test_a_narrow_terminal_has_a_session_s_folder_on_a_line_of_its_own(gateway, terminal):
    gateway.client.report("claude", "far", "working", cwd="/srv/customers/acme/checkouts/second/shop")
    screen = partial(terminal("status"), "-S-")
    until(lambda: "ended\n" in screen(), timeout_s=120)
    assert "shop\n      /srv/customers/acme/checkouts/second/shop\n      reported, " in screen()
