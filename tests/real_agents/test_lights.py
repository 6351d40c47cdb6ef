"""What fires no hook, or a misleading one, at the keyboards of Claude Code, Gemini and Copilot."""

import json
import shlex
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from hil.bench.waiting import until
from host.team.local_mail import LocalMail
from host.team.records import Seat
from tests.real_agents.profiles import PROMPT

SERVER = f"{shlex.quote(sys.executable)} -m http.server 0 --bind 127.0.0.1"
BUILD = "until [ -e built ]; do sleep 0.1; done"
LONG_COMMAND = "touch started; sleep 600"
NO_MODEL = (400, {"type": "invalid_request_error", "message": "no such model"})
QUESTION = "Which account should I use?"
# Two Esc without a gap are one other key, and an Enter right after text is part of a paste.
KEY_GAP_S = 0.15


def press_until(desk, condition, *keys):
    """A terminal drops keys while it draws."""
    for _ in range(30):
        for key in keys:
            desk.tmux("send-keys", key)
            time.sleep(KEY_GAP_S)
        with suppress(TimeoutError):
            return until(condition, timeout_s=1.5)
    raise AssertionError(f"{keys} had no effect: {desk.describe()}")


def enter(desk, text, condition=None):
    """By default, until the model is asked."""
    desk.model.asked.clear()
    desk.tmux("send-keys", "C-u")  # Esc may have put the last prompt back
    desk.tmux("send-keys", "-l", text)
    desk.until(lambda: desk.shows(text), f"{text!r} in its box")
    time.sleep(KEY_GAP_S)
    press_until(desk, condition or desk.model.asked.is_set, "Enter")


def lights(desk):
    return [session["light"] for session in desk.gateway.client.sessions()]


def await_lights(desk, *expected):
    desk.until(lambda: lights(desk) == [*expected], f"the lights {expected}")


def said_by_the_user(desk, slot=0):
    return [turn["text"] for turn in desk.gateway.client.get_session(slot)["turns"] if turn["role"] == "user"]


def clear(desk, command="/clear"):
    before = desk.session()["session"]
    enter(desk, command, lambda: desk.gateway.client.sessions()[0]["session"] != before)
    desk.session(slot=0, state="idle", last_message=None)


def test_claude_s_light_follows_esc_compaction_a_new_name_and_clear(workstation):
    desk = workstation("claude")
    desk.model.text = json.dumps({"title": "Fix the cart"})  # what it asks for beside the turn
    desk.model.play("Fixed.", desk.profile.shell_call(LONG_COMMAND))
    desk.open_terminal([*desk.profile.interactive, "--allowedTools", "Bash"])
    desk.session(state="done", title="Fix the cart", last_message="Fixed.")

    enter(desk, "Now the tests")
    desk.until((desk.project / "started").exists, "the command to start")
    desk.session(state="working", activity=f"Bash: {LONG_COMMAND}")
    desk.answer_dialog("esc to interrupt", "Escape")
    desk.session(state="idle")

    desk.model.may_answer.clear()
    enter(desk, "/compact")
    desk.session(state="working")
    desk.model.may_answer.set()
    desk.session(state="done", detail="compacted")

    enter(desk, "/rename Ship the cart", lambda: desk.shows("renamed"))
    desk.session(title="Ship the cart")
    clear(desk)


def test_claude_is_done_beside_a_server_but_not_beside_a_build_or_a_subagent(workstation):
    desk, subagent_may_end = workstation("claude"), threading.Event()
    steps = [[desk.profile.background_call(command) for command in (SERVER, BUILD)], "Building.", "Serving."]
    steps += [("Agent", {"description": "Help", "prompt": "Do your part"}), "It is helping.", QUESTION]

    def script(sent, _results):
        if PROMPT in json.dumps(json.loads(sent)["messages"][0]):
            return steps.pop(0)
        subagent_may_end.wait()
        return "My part is done."

    def has_been_looked_at():
        """Its files are read for a title in the same looks that examine what it left running."""
        for title in ("First look", "Second look"):
            enter(desk, f"/rename {title}", lambda title=title: desk.shows(f"renamed to: {title}"))
            desk.session(title=title)

    desk.model.script = script
    desk.open_terminal([*desk.profile.interactive, "--allowedTools", "Bash"])
    try:
        desk.session(state="working", detail="2 in the background", last_message="Building.")
        has_been_looked_at()
        desk.session(state="working", detail="2 in the background")
        (desk.project / "built").touch()
        assert " on port " in desk.session(state="done", last_message="Serving.")["detail"]

        enter(desk, "Get some help")
        desk.session(state="working", detail="2 in the background", last_message="It is helping.")
    finally:
        subagent_may_end.set()
    desk.session(state="waiting", question=QUESTION)
    assert said_by_the_user(desk) == [PROMPT, "Get some help"]


def test_claude_continued_in_a_second_terminal_is_a_session_of_its_own(workstation):
    desk = workstation("claude")
    message = "The cart rounds 0.005 down"
    with LocalMail(desk.gateway.home.team_db) as mail:
        mail.join("shop", "bob", Seat(str(desk.project), "claude"), "monitor")
    desk.model.play(desk.profile.shell_call("touch made.txt"), "The second is done.", "The first is done.")
    desk.open_terminal()
    ask, first = desk.ask(), desk.session(state="waiting")

    desk.tmux("new-window", "exec claude --continue")
    await_lights(desk, "waiting", "idle")
    desk.until(lambda: desk.shows("❯"), "its box")
    enter(desk, "Something else")
    await_lights(desk, "waiting", "done")
    second = psutil.Process(desk.gateway.client.sessions()[1]["pid"])

    desk.gateway.stop()  # so that its end comes through the spool, from a process that is gone
    second.terminate()
    desk.until(lambda: len(desk.tmux("list-windows").splitlines()) == 1, "its terminal to close")
    assert any(b"SessionEnd" in path.read_bytes() for path in desk.gateway.home.spool.glob("*.json"))
    desk.gateway.start()
    client = desk.gateway.client
    desk.until(lambda: client.sessions()[1]["state"] == "offline", "the second to end")
    assert (client.sessions()[0]["pid"], lights(desk)) == (first["pid"], ["waiting", "done"])
    assert client.sessions()[1]["last_message"] == "The second is done."

    if client.get_ask(ask["id"])["state"] == "open":
        client.answer(ask["id"], "allow")
    else:  # on a slow machine the restart outlasts its hook's patience
        desk.answer_dialog("Do you want to", "Enter")
    desk.until(lambda: client.sessions()[0]["last_message"] == "The first is done.", "the first to finish")
    assert (desk.project / "made.txt").exists()
    with LocalMail(desk.gateway.home.team_db) as mail:
        mail.send("shop", "ada", "bob", message, force=True)
    desk.until(lambda: any(message in request for request in desk.model.requests), "the first to be woken")
    assert said_by_the_user(desk) == [PROMPT]


def test_claude_without_a_terminal_fails_red_even_if_that_hook_never_runs(workstation):
    desk = workstation("claude")
    path = Path(desk.env["HOME"], ".claude/settings.json")
    settings = json.loads(path.read_bytes())
    del settings["hooks"]["StopFailure"]
    path.write_text(json.dumps(settings))
    desk.model.failure = NO_MODEL
    assert desk.run() == 1
    assert "no such model" in desk.session(state="offline", light="error")["detail"]


def test_gemini_s_light_follows_esc_an_error_and_clear(workstation):
    desk = workstation("gemini")
    desk.model.play(QUESTION, desk.profile.shell_call("touch made.txt"), desk.profile.shell_call(LONG_COMMAND))
    desk.open_terminal()
    desk.session(state="waiting", question=QUESTION, title=PROMPT)

    enter(desk, "The first one")
    desk.session(state="waiting", detail="touch made.txt")
    desk.answer_dialog("Allow once", "Escape")
    desk.session(state="idle")

    enter(desk, "Take your time")
    desk.answer_dialog("Allow once", "Enter")
    desk.session(state="working", activity=f"run_shell_command: {LONG_COMMAND}")
    desk.answer_dialog("esc to cancel", "Escape")
    [transcript] = Path(desk.env["HOME"]).glob(".gemini/tmp/*/chats/*")
    desk.until(lambda: "functionResponse" in transcript.read_text(), "the cancelled tool's hook to have run")
    desk.session(state="idle")

    desk.model.failure = NO_MODEL
    enter(desk, "Once more")
    assert "no such model" in desk.session(state="error")["detail"]
    assert said_by_the_user(desk) == [PROMPT, "The first one", "Take your time", "Once more"]
    clear(desk)


def test_copilot_s_light_follows_esc_a_subagent_compaction_and_a_new_session(workstation):
    desk = workstation("copilot")
    helper = "task", {"description": "Help", "prompt": "Do your part", "agent_type": "general-purpose", "name": "h"}
    desk.model.play(helper, "My part is done.", QUESTION, desk.profile.shell_call(LONG_COMMAND))
    desk.open_terminal()
    desk.session(state="waiting", question=QUESTION, title=PROMPT)

    enter(desk, "The first one")
    desk.session(state="waiting", detail=f"Run command: {LONG_COMMAND}")
    press_until(desk, lambda: lights(desk) == ["idle"], "Escape")

    desk.model.may_answer.clear()
    enter(desk, "Think it over")
    desk.session(state="working")
    press_until(desk, lambda: not desk.shows("Working"), "Escape", "Escape")
    desk.session(state="idle")

    enter(desk, "/compact")
    desk.session(state="working")
    desk.model.may_answer.set()
    desk.session(state="done", detail="compacted")
    assert said_by_the_user(desk) == [PROMPT, "The first one", "Think it over"]

    enter(desk, "/new", lambda: desk.shows("new session"))
    enter(desk, "Start afresh")
    desk.session(slot=0, state="done", title="Start afresh", last_message=desk.model.text)
