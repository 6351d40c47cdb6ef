"""The real CLIs' status lines as `gateway setup` wraps them, and what is counted of their sessions."""

import json
from pathlib import Path

import psutil
import pytest

from tests.real_agents import rate_limits
from tests.real_agents.model_server import CACHED, INPUT, OUTPUT
from tests.real_agents.prompting import wait_for_screen
from tests.real_agents.workstation import _is_alive

CLAUDE = ["claude", "--permission-mode", "manual"]


def total(desk):
    return desk.gateway.client.usage()["total"]


def set_up(desk, file, command):
    path = Path(desk.env["HOME"], file)
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"statusLine": {"type": "command", "command": command}}))
    desk._set_up("--no-mcp")


def enter(desk, text):
    desk.tmux("send-keys", "-l", text)
    desk.until(lambda: any(row.startswith("❯") and text in row for row in rows(desk)[-12:]), f"{text!r} in the box")
    desk.tmux("send-keys", "Enter")


def rows(desk):
    return desk.tmux("capture-pane", "-p").rstrip().splitlines()


def test_claude_s_spending_counts_once_however_a_conversation_is_left_and_taken_up(offline_desk, gateway, tmp_path):
    desk = offline_desk("claude", gateway)
    desk.subscribe()
    desk.model.headers = rate_limits.anthropic(42, 17)
    last = tmp_path / "last.json"
    set_up(desk, ".claude/settings.json", f"cat > {last}.$$; mv {last}.$$ {last}; echo my own line")
    prompts = []

    def shown(is_wanted):
        return desk.until(
            lambda: last.exists() and is_wanted(said := json.loads(last.read_text())) and said, "a redraw"
        )

    def opened(*options):
        last.unlink(missing_ok=True)
        desk.open_terminal([*CLAUDE, *options])
        wait_for_screen(desk, "my own line")

    def prompt():
        prompts.append(f"Prompt {len(prompts)}")
        desk.model.text = f"Answer {len(prompts)}."
        enter(desk, prompts[-1])
        wait_for_screen(desk, desk.model.text)

    def agrees():
        """With the model server, which knows how many requests there were. Each costs the same."""
        cost = pytest.approx(len(desk.model.requests) * price, abs=price / 10)
        desk.until(lambda: total(desk)["cost_usd"] == cost, "the cost")

    opened()
    prompt()
    first = shown(lambda said: said["cost"]["total_cost_usd"])
    name, price = first["session_id"], first["cost"]["total_cost_usd"]
    desk.session(cost_usd=price, input_tokens=INPUT, cache_read_tokens=CACHED, output_tokens=OUTPUT, context_percent=0)
    quotas = {quota["window"]: quota["used_percent"] for quota in gateway.client.quotas()}
    assert quotas == {"five_hour": 42, "seven_day": 17}

    prompt()
    enter(desk, "/compact")
    desk.session(context_percent=None)
    wait_for_screen(desk, "Compacted")
    enter(desk, "/clear")
    shown(lambda said: said["session_id"] != name)
    prompt()
    agrees()
    enter(desk, f"/resume {name}")
    shown(lambda said: said["session_id"] == name)

    gateway.stop()
    prompt()
    assert desk.shows("my own line")
    gateway.start()
    agrees()

    for options in (["--resume", name], ["--resume", name, "--fork-session"]):  # each beside those before it
        opened(*options)
        prompt()
        agrees()
    desk.kill()
    assert desk.run() == 0
    agrees()
    desk.until(lambda: total(desk)["output_tokens"] == (len(prompts) + 1) * OUTPUT, "the tokens of each answer")


def test_claude_reports_for_an_owner_who_has_no_line(workstation):
    desk = workstation("claude")
    desk.open_terminal()
    desk.until(lambda: desk.session(state="done")["cost_usd"], "its cost")
    *_, edge, line, _ = rows(desk)
    assert edge.startswith("──") and not line
    assert not desk.gateway.client.quotas()  # an API key has none


def test_a_redraw_that_claude_cancels_ends_the_owner_s_command_too(offline_desk, tmp_path):
    desk, pids = offline_desk("claude"), tmp_path / "pids"
    set_up(desk, ".claude/settings.json", f"sh -c 'echo $$ >> {pids}; exec sleep 600'")
    desk.open_terminal(CLAUDE)
    first = psutil.Process(int(desk.until(lambda: pids.exists() and pids.read_text().split(), "a redraw")[0]))
    enter(desk, "Hello")
    desk.until(lambda: not _is_alive(first), "the first redraw to be ended")


def test_copilot_keeps_its_line_and_counts_once_across_a_resume(offline_desk, gateway, tmp_path):
    desk = offline_desk("copilot", gateway)
    script, last = tmp_path / "my line", tmp_path / "last.json"
    script.write_text(f"#!/bin/sh\ncat > {last}.$$; mv {last}.$$ {last}; echo my own line")
    script.chmod(0o700)
    set_up(desk, ".copilot/settings.json", "~/my line")

    desk.open_terminal()
    name = desk.session(state="done", input_tokens=INPUT, cache_read_tokens=CACHED, output_tokens=OUTPUT)["session"]
    wait_for_screen(desk, "my own line")

    def agrees():
        context = json.loads(last.read_text())["context_window"]
        percent = context["current_context_used_percentage"]
        is_same = context["total_output_tokens"] == total(desk)["output_tokens"] == len(desk.model.requests) * OUTPUT
        return is_same and percent and gateway.client.sessions()[-1]["context_percent"] == percent

    desk.until(agrees, "Copilot's own figures")
    desk.kill()
    desk.model.text = "Resumed."
    desk.open_terminal(["copilot", f"--resume={name}", "-i", "Go on"])
    wait_for_screen(desk, "Resumed.")
    desk.until(agrees, "Copilot's own figures")
