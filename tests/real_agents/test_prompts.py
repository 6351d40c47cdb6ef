"""The owner's prompts and interrupts reach the real CLIs, and nothing else in their terminals."""

import json
import shlex
import threading
from pathlib import Path

import psutil
import pytest

from host.team.quoting import WAKE_NOTE
from tests.real_agents.test_team import await_handover, join, send
from tests.real_agents.workstation import PATIENCE_S

LONG = "\n".join(f"第{number}行: keep `$(this)` and #{{that}};" for number in range(300))
# Each ending would do something else if it were typed.
SHORT = "你好 👍, first line\n\n!second line, see @"
# Too short to be folded, and too long for the box of a small pane.
WIDE = " ".join(f"word{number}" for number in range(90))
OUTSIDE_TMUX = ["env", "-u", "TMUX", "-u", "TMUX_PANE"]


def say(desk, text):
    return desk.gateway.client.say(desk.session()["slot"], text, wait_s=PATIENCE_S)


def waits_for(desk, prompt, words):
    def is_told():
        now = desk.gateway.client.get_prompt(prompt["id"])
        assert now["state"] == "queued", (now, desk.describe())
        return words in now["note"]

    desk.until(is_told, f"a note with {words!r}")


def outcome(desk, prompt):
    return desk.gateway.client.get_prompt(prompt["id"], PATIENCE_S)


def arrives(desk, prompt, text):
    """It is delivered, and once its turn is over the model has had it whole, and once."""
    prompt = outcome(desk, prompt)
    assert prompt["state"] == "delivered", (prompt, desk.describe())
    sent = json.dumps(text, ensure_ascii=False)[1:-1]
    desk.until(lambda: any(sent in request for request in desk.model.requests), "the model to get the prompt")
    desk.session(state="done")
    assert max(request.count(sent) for request in desk.model.requests) == 1
    return prompt


def begin_endless_turn(desk, text):
    desk.model.may_answer.clear()
    assert outcome(desk, say(desk, text))["state"] == "delivered", desk.describe()
    desk.until(lambda: any(text in request for request in desk.model.requests), "the turn to begin")
    desk.session(state="working")


def interrupt(desk):
    return outcome(desk, desk.gateway.client.interrupt(desk.session()["slot"], wait_s=0))


def type_keys(desk, keys, shown):
    desk.tmux("send-keys", "-l", keys)
    desk.until(lambda: desk.shows(shown), repr(shown))


def test_claude_in_a_shell_gets_its_prompts_only_in_its_empty_box(workstation):
    desk = workstation("claude")
    client = desk.gateway.client
    desk.env["CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION"] = "1"  # as with a real account
    at_rest = threading.Event()  # a suggestion that comes any sooner is not shown
    desk.model.script = lambda sent, _: "run the linter" if "SUGGESTION MODE" in sent and at_rest.wait(30) else "Done."
    desk.open_terminal(["sh", "-i"])  # which would run each line of a paste
    desk.model.may_answer.clear()
    desk.tmux("send-keys", shlex.join(desk.profile.interactive), "Enter")
    agent = psutil.Process(desk.session(state="working")["pid"])
    first, second = say(desk, LONG), say(desk, SHORT)
    waits_for(desk, first, "behind the turn")
    waits_for(desk, second, "behind an earlier prompt")
    desk.model.may_answer.set()
    arrives(desk, second, SHORT)
    arrives(desk, first, LONG)
    desk.until(lambda: [turn["role"] for turn in client.get_session(0)["turns"]] == ["user", "agent"] * 3, "3 turns")

    desk.until(lambda: not desk.shows("esc to interrupt"), "the turn's end to be drawn")
    at_rest.set()
    desk.until(lambda: desk.shows("❯\N{NO-BREAK SPACE}run the linter"), "its suggestion, which is no draft")
    desk.tmux("resize-window", "-x", "50", "-y", "14", ";", "copy-mode")
    prompt = say(desk, WIDE)
    waits_for(desk, prompt, "copy mode")
    desk.tmux("copy-mode", "-q")
    arrives(desk, prompt, WIDE)

    type_keys(desk, "my draft", "my draft")
    prompt = say(desk, "touch ran.txt\ntouch ran.txt")
    waits_for(desk, prompt, "draft")
    desk.tmux("send-keys", "C-z")
    waits_for(desk, prompt, "suspended")
    agent.kill()
    assert outcome(desk, prompt)["state"] == "failed"
    desk.tmux("send-keys", "C-u", "touch shell.txt", "Enter")
    desk.until((desk.project / "shell.txt").exists, "the shell to have the terminal")
    assert not (desk.project / "ran.txt").exists()


def test_claude_s_menus_and_dialogs_get_no_key_but_an_interrupt_s(workstation):
    desk = workstation("claude")
    client = desk.gateway.client
    desk.open_terminal()
    desk.session(state="done")
    assert "No turn is running" in interrupt(desk)["note"]
    assert "command of its own" in say(desk, "exit")["note"]

    type_keys(desk, "/model", "/model")
    desk.tmux("send-keys", "Enter")
    desk.until(lambda: desk.shows("Select model"), "the menu")
    desk.model.play(desk.profile.shell_call("touch made.txt"))
    prompt = say(desk, "Make the file")
    waits_for(desk, prompt, "a dialog, a menu or shell mode")
    desk.tmux("send-keys", "Escape")
    assert outcome(desk, prompt)["state"] == "delivered"

    ask = desk.ask()
    desk.until(lambda: desk.shows("Do you want to proceed?"), "the dialog")
    behind = say(desk, "1")
    waits_for(desk, behind, ask["id"])
    assert interrupt(desk)["state"] == "delivered"
    assert outcome(desk, behind)["state"] == "cancelled"
    assert client.get_ask(ask["id"], PATIENCE_S)["state"] == "withdrawn"
    assert not (desk.project / "made.txt").exists()

    # Stopped before its first word, it puts the prompt back into its box.
    begin_endless_turn(desk, "Think for ever")
    assert interrupt(desk)["state"] == "delivered"
    desk.model.may_answer.set()
    arrives(desk, say(desk, "Ends in a backslash \\"), "Ends in a backslash \\")


@pytest.mark.parametrize("cli", ["gemini", "copilot", "codex"])
def test_the_others_are_typed_into_and_stopped(workstation, cli):
    desk = workstation(cli)
    desk.open_terminal()
    desk.session(state="done")

    type_keys(desk, "my draft", "my draft")
    prompt = say(desk, LONG)
    waits_for(desk, prompt, "draft")
    desk.tmux("send-keys", "C-u")
    arrives(desk, prompt, LONG)

    begin_endless_turn(desk, "Think for ever")
    assert interrupt(desk)["state"] == "delivered", desk.describe()
    desk.model.may_answer.set()
    arrives(desk, say(desk, SHORT), SHORT)

    desk.tmux("send-keys", "-l", "!")
    desk.until(lambda: "shell" in desk.tmux("capture-pane", "-p").lower(), "shell mode")
    waits_for(desk, say(desk, "touch ran.txt"), "shell mode")


def test_claude_outside_tmux_takes_a_teammate_s_request_and_stops_at_a_tool(workstation):
    desk = workstation("claude")
    client = desk.gateway.client
    desk.open_terminal([*OUTSIDE_TMUX, *desk.profile.interactive])
    desk.session(state="done")
    prompt = arrives(desk, say(desk, SHORT), SHORT)
    assert "teammate's request" in prompt["note"] and "teammate's request" in desk.model.requests[-1]

    desk.model.play(desk.profile.shell_call("touch asked.txt"), desk.profile.shell_call("touch next.txt"))
    say(desk, "Make the file")
    ask = desk.ask()
    assert interrupt(desk)["state"] == "delivered", desk.describe()
    assert client.get_ask(ask["id"])["reason"] == "its turn was interrupted"

    begin_endless_turn(desk, "Make the next one")
    stop = client.interrupt(0, wait_s=PATIENCE_S)
    assert (stop["state"], "next tool call" in stop["note"]) == ("sending", True)
    desk.model.may_answer.set()
    assert outcome(desk, stop)["state"] == "delivered", desk.describe()
    assert len(client.asks(state=None)) == 1 and not list(desk.project.glob("*.txt"))

    [key] = Path(desk.env["HOME"], ".claude/sessions").glob("*.key")
    token = json.loads(key.read_text())["peerToken"].encode()
    assert [path for path in desk.gateway.home.root.rglob("*") if path.is_file() and token in path.read_bytes()] == []
    assert token.decode() not in desk.gateway.log.read_text()


def test_a_session_that_joins_at_rest_is_woken_and_never_over_a_draft(workstation):
    desk = workstation("claude")
    desk.open_terminal()
    desk.session(state="done")
    type_keys(desk, "my draft", "my draft")
    join(desk, "monitor")
    send(desk)
    [waking] = desk.until(lambda: desk.gateway.client.get_session(0)["prompts"], "the waking")
    assert (waking["who"], waking["text"]) == ("team", WAKE_NOTE)
    waits_for(desk, waking, "draft")
    desk.tmux("send-keys", "C-u")
    await_handover(desk)
    assert not any("my draft" in request for request in desk.model.requests)
