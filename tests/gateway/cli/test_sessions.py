"""Finding the session that waits: status, jump and the desktop notification."""

import json
import os
import subprocess
import tempfile
import time

import pytest

from gateway.demo.scratch import GATEWAY
from gateway.system.programs import TMUX, locate
from hil.bench.waiting import until
from tests.support.notifier import record_alerts


@pytest.fixture
def tmux(gateway):
    """A server on a socket of its own, whose path must be short."""
    program = locate(TMUX)
    gateway.environment["PATH"] = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        gateway.environment["TMUX_TMPDIR"] = folder

        def run(*arguments):
            command = [program, "-f", os.devnull, *arguments]
            return subprocess.check_output(command, env=gateway.environment, text=True, timeout=30).strip()

        run("new-session", "-d", "cat")
        yield run
        run("kill-server")


def test_script_s_report_shows_with_its_place_evidence_and_age(gateway, tmp_path):
    project = tmp_path / "商店"
    subprocess.run(["git", "init", "--quiet", "--initial-branch=fix/cart", project], check=True)
    gateway.environment["TERM_PROGRAM"] = "WezTerm"
    reported = gateway.run("report", "error", "--agent=backup", "--detail=[red]disk\x1b[2J full", cwd=project)
    assert (reported.returncode, reported.stdout) == (0, "")
    gateway.client.report("claude", "s", "limited", resets_at=4_000_000_000)
    assert gateway.run("ack").stdout == "Marked 1 as seen.\n"
    _, error, limited = (" ".join(line.split()) for line in gateway.run("status").stdout.splitlines())
    assert error.startswith("0 error ")
    assert " s backup 商店 fix/cart WezTerm " in error and "/商店 reported, " in error
    assert error.endswith(" ago; [red]disk<ESC>[2J full; seen")
    assert f"resets at {time.strftime('%Y-%m-%d %H:%M', time.localtime(4_000_000_000))}" in limited
    page = json.loads(gateway.run("status", "--json", "--limit=1").stdout)
    assert ([item["slot"] for item in page["items"]], page["next"]) == ([0], "0")
    assert "state: Input should be 'working'" in gateway.run("report", "busy").stderr


def test_running_gateway_notices_a_ttl_and_a_killed_process(gateway):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as script:
        gateway.run("report", "working", f"--pid={script.pid}")
        gateway.run("report", "working", "--ttl=0.1")
        script.kill()
        until(lambda: [session["state"] for session in gateway.client.sessions()] == ["offline", "stale"])


def test_jump_selects_the_pane_that_reported(gateway, tmux):
    in_pane = ["sh", "-c", '"$@" report waiting; cat', "sh", *GATEWAY]
    pane = tmux("new-window", "-d", "-P", "-F", "#{pane_id}", *in_pane)
    tmux("split-window", "-t", pane, "cat")
    [session] = until(gateway.client.sessions)
    assert (session["terminal"], tmux("display", "-p", "#{pane_id}")) == (f"tmux {pane}", "%0")
    assert gateway.run("jump", "0").returncode == 0
    assert tmux("display", "-p", "#{pane_id}") == pane
    tmux("kill-pane", "-t", pane)
    assert "may have been closed" in gateway.run("jump", "0").stderr


def test_jump_finds_a_pane_by_its_terminal_or_says_where_to_look(gateway, tmux):
    pane, pid = tmux("new-window", "-d", "-P", "-F", "#{pane_id} #{pane_pid}", "cat").split()
    until(lambda: gateway.client.report("claude", "inside", "idle", pid=int(pid))["terminal"])
    assert gateway.run("jump", "0").returncode == 0
    assert tmux("display", "-p", "#{pane_id}") == pane
    gateway.client.report("claude", "outside", "idle", terminal="vscode", cwd="/srv/app")
    assert "outside tmux; look for vscode, in /srv/app" in gateway.run("jump", "1").stderr
    assert "no session holds slot 2" in gateway.run("jump", "2").stderr


def test_desktop_is_told_once_of_each_wait_unless_it_is_not_to_be_disturbed(start_gateway, tmp_path, monkeypatch):
    calls = record_alerts(tmp_path, monkeypatch)
    gateway = start_gateway("desk.notifications = true")

    gateway.client.ask("claude", "a", "Bash", "echo <b>\x07", cwd="/srv/shop", tmux_pane="%3")
    gateway.client.ask("claude", "a", "Bash", "ls")
    until(calls.read_text)
    gateway.run("dnd", "on")
    gateway.client.report("codex", "hushed", "waiting")
    gateway.run("dnd", "off")
    gateway.client.report("codex", "a", "done", message="Built.\n\nWhich one?\n\n1. dev\n2. prod")
    options = [{"label": "Postgres"}, {"label": "SQLite"}]
    gateway.client.ask("pi", "b", "Ask", "DB?", kind="question", questions=[{"question": "DB?", "options": options}])
    gateway.client.ask("pi", "c", "ExitPlanMode", "Split it", kind="plan", detail="# Split it\n\nIn two.")
    gateway.client.report("codex", "last", "waiting")
    until(lambda: "last" in calls.read_text())
    assert [json.loads(line) for line in calls.read_text().splitlines()] == [
        ["Slot 0: claude waits in shop", "/srv/shop, tmux %3\nBash: echo &lt;b&gt;&lt;U+0007&gt;"],
        ["Slot 2: codex waits in a", "Which one?\n1. dev\n2. prod"],
        ["Slot 3: pi waits in b", "DB?\nPostgres / SQLite"],
        ["Slot 4: pi waits in c", "A plan to review: Split it"],
        ["Slot 5: codex waits in last", ""],
    ]
