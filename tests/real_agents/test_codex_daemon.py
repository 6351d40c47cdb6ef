"""The real Codex in its daemon, as it runs by default, with the gateway as the daemon's second client."""

import asyncio
import json
import shlex
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import psutil
import pytest

from gateway.agents.clis.codex import plan_dialog
from gateway.agents.registry import CLIS
from gateway.agents.terminal.pane import PASTED_AT, has_unread_input
from gateway.agents.terminal.sender import pane_of
from gateway.client import Conflict
from hil.bench.waiting import until
from tests.gateway.agents.clis.codex import samples
from tests.gateway.agents.clis.codex.test_offers import offer, reply
from tests.real_agents.profiles import RESETS_AT
from tests.support.commands import run_command

COMMAND_DIALOG, PLAN_DIALOG = "Would you like to run the following command?", "Implement this plan?"
OPTIONS = [{"label": "Postgres", "description": "big"}, {"label": "SQLite", "description": "small"}]
QUESTION = {"id": "db", "header": "DB", "question": "Which database?", "options": OPTIONS}
MCP_SERVER = """
import json, sys
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": "bell", "version": "1"}},
    "tools/list": {"tools": [{"name": "ring", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "it rang"}]},
}
for call in map(json.loads, sys.stdin):
    if "id" in call:
        known = call["method"] in results
        reply = {"result": results[call["method"]]} if known else {"error": {"code": -32601, "message": "no"}}
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **reply}), flush=True)
"""


@pytest.fixture
def desk(workstation):
    desk = workstation("codex", daemon=True)
    yield desk
    assert "Traceback" not in desk.gateway.log.read_text(), desk.gateway.log.read_text()


def plan(heading):
    return f"<proposed_plan>\n# {heading}\n\n1. Do it\n</proposed_plan>"


def type_in(desk, text, is_taken=None):
    """Codex takes an Enter right after a letter for a part of a paste, and drops one while it starts a thread."""
    earlier = len(desk.model.requests)

    def is_sent():
        lines = desk.tmux("capture-pane", "-p").splitlines()
        if [line for line in lines if line.startswith("›")][-1:] == [f"› {text}"]:
            desk.tmux("send-keys", "End", "Enter")
        with suppress(TimeoutError):
            return until(is_taken or (lambda: len(desk.model.requests) > earlier), timeout_s=2)

    desk.tmux("send-keys", "-l", text)
    desk.until(lambda: desk.shows(f"› {text}"), "the draft")
    desk.until(is_sent, f"{text} to be taken")


def say(desk, text, *steps):
    desk.model.play(*steps)
    client = desk.gateway.client
    prompt = client.say(0, text)
    desk.until(lambda: client.get_prompt(prompt["id"])["state"] == "delivered", f"the delivery of {prompt}")


def last_input(desk):
    return [json.loads(sent)["input"] for sent in desk.model.requests if '"exec_command"' in sent][-1]


def pane_process(desk, pane="%0"):
    return psutil.Process(int(desk.tmux("display-message", "-p", "-t", pane, "#{pane_pid}")))


def test_approvals_are_answered_at_the_desk_or_the_keyboard_and_rules_are_kept(desk):
    client, run, home = desk.gateway.client, desk.profile.shell_call, Path(desk.env["HOME"], ".codex")
    with (home / "config.toml").open("a") as config:
        config.write(f"[mcp_servers.bell]\nrequired = true\ncommand = {json.dumps(sys.executable)}\n")
        config.write(f"args = {json.dumps(['-c', MCP_SERVER])}\n")
    counted, ring = """echo "it's $((1+1))" >> count.txt""", ("mcp__bell/ring", {"times": 2})
    desk.model.play(
        *(run(counted), run(counted), run("touch always.txt"), run("touch always.txt more.txt")),
        *(run("touch denied.txt"), run("touch keyboard.txt"), desk.profile.write_call("note.txt"), ring, ring),
        "All is in place.",
    )
    desk.open_terminal()

    first = desk.ask()
    assert (first["text"], first["detail"]) == (counted, "May I?")
    assert first["rules"]["session"] == "this exact command, in this folder, until this session ends"
    desk.until(lambda: desk.shows(COMMAND_DIALOG), "its own dialog")
    desk.gateway.stop()
    desk.gateway.start()
    client = desk.gateway.client
    client.answer(first["id"], "allow", remember="session")

    ask = desk.ask()
    assert ask["text"] == "touch always.txt"
    assert "starts with `touch always.txt`" in ask["rules"]["always"]
    client.answer(ask["id"], "allow", remember="always")

    ask = desk.ask()
    assert ask["text"] == "touch denied.txt"
    client.answer(ask["id"], "deny", text="that name is taken")

    ask = desk.ask()
    assert "that name is taken" in json.dumps(last_input(desk)[-1])
    desk.answer_dialog("$ touch keyboard.txt", "Enter")
    desk.until(lambda: client.get_ask(ask["id"])["state"] == "withdrawn", "the ask to clear")
    with pytest.raises(Conflict):
        client.answer(ask["id"], "deny")

    ask = desk.ask()
    assert (ask["text"], ask["detail"], ask["risk"]) == ("write note.txt (+1 -0 lines)", "+hello", "L2")
    client.answer(ask["id"], "allow")

    ask = desk.ask()
    assert ask["text"] == 'mcp__bell__ring {"times":2}'
    client.answer(ask["id"], "allow", remember="session")

    desk.session(state="done", last_message="All is in place.", title="Do the scripted task", tmux_pane="%0")
    assert len(client.asks(state=None)) == 6
    assert {path.name for path in desk.project.glob("*.txt")} == {
        f"{name}.txt" for name in ("count", "always", "more", "keyboard", "note")
    }
    assert (desk.project / "count.txt").read_text() == "it's 2\nit's 2\n"
    assert json.dumps(last_input(desk)).count("it rang") == 2
    assert "always.txt" in (home / "rules/default.rules").read_text()
    desk.until(lambda: desk.shows("All is in place.") and not desk.shows(COMMAND_DIALOG), "the dialogs to be gone")
    doctor = run_command("doctor", "--json", env=desk.env | {"GATEWAY_HOME": str(desk.gateway.home.root)})
    assert "in use for slot 0" in doctor.stdout


def test_a_question_is_answered_and_a_plan_is_sent_back_and_then_approved(desk):
    client = desk.gateway.client
    desk.open_terminal()
    desk.session(state="done", title="Do the scripted task")
    question = ("message_user/request_user_input", {"questions": [QUESTION]})
    desk.model.play(question, plan("First"), plan("Second"), "Which account should I use?")
    type_in(desk, "/plan a store")

    ask = desk.ask()
    assert (ask["kind"], ask["questions"][0]["options"]) == ("question", OPTIONS)
    client.answer(ask["id"], answers={"Which database?": "SQLite"})

    ask = desk.ask()
    assert "SQLite" in desk.model.tool_results[-1]
    assert (ask["kind"], ask["text"], ask["detail"].strip()) == ("plan", "First", "# First\n\n1. Do it")
    desk.until(lambda: desk.shows(PLAN_DIALOG), "its own dialog")
    client.answer(ask["id"], "deny", text="Add a backup")

    ask = desk.ask()
    assert ask["text"] == "Second"
    assert "Add a backup" in json.dumps(last_input(desk)[-1])
    assert modes(desk)[-1] == "plan"
    desk.until(lambda: desk.shows("# Second") and desk.shows(PLAN_DIALOG), "its own dialog")
    client.answer(ask["id"], "allow")

    desk.session(state="waiting", question="Which account should I use?")
    assert "Implement the plan." in json.dumps(last_input(desk))
    assert modes(desk)[-1] == "default"
    desk.until(lambda: desk.shows("Which account") and not desk.shows(PLAN_DIALOG), "the dialog to be gone")

    desk.tmux("send-keys", "-l", "a draft")
    say(desk, "The second one", "Fine.")
    desk.session(state="done", last_message="Fine.")
    assert json.dumps(last_input(desk)).count("The second one") == 1
    assert desk.shows("› a draft")
    assert len(client.asks(state=None)) == 3

    subprocess.run(["codex", "app-server", "daemon", "restart"], env=desk.env, check=True, capture_output=True)
    desk.until(lambda: "Codex's daemon in" in desk.gateway.log.read_text(), "the link to be lost")
    desk.until(lambda: "in use for" in CLIS["codex"].live_checks(str(desk.gateway.home.root))[0].detail, "the link")
    desk.session(slot=0, pid=pane_process(desk).pid, tmux_pane="%0")
    say(desk, "Once more", desk.profile.shell_call("touch again.txt"))
    client.answer(desk.ask()["id"], "allow")
    desk.until((desk.project / "again.txt").exists, "the command to run")


async def test_a_plans_dialog_gets_one_esc_and_is_waited_for_in_a_terminal_that_hangs(desk):
    # Under a shell, since tmux would at once continue a pane's own process.
    desk.open_terminal(["sh", "-c", '"$@"; exit', "-", *desk.profile.interactive])
    desk.session(state="done", title="Do the scripted task")
    desk.model.play(plan("Only"))
    type_in(desk, "/plan a store")
    desk.until(lambda: desk.shows(PLAN_DIALOG), "its own dialog")
    session = SimpleNamespace(**desk.session(state="waiting", tmux_pane="%0"))
    terminal, pane = psutil.Process(session.pid), pane_of(session)
    before = await pane.look()

    terminal.suspend()
    desk.until(lambda: terminal.status() == psutil.STATUS_STOPPED, "the terminal to hang")
    closing = asyncio.create_task(plan_dialog.close(session))
    await asyncio.to_thread(desk.until, lambda: has_unread_input(before.tty), "the key")
    pressed = await pane.look()
    await plan_dialog.close(session)
    assert before.facts[PASTED_AT] != pressed.facts[PASTED_AT] == (await pane.look()).facts[PASTED_AT]
    assert not closing.done()

    terminal.resume()
    await closing
    assert not desk.shows(PLAN_DIALOG)


def modes(desk):
    [rollout] = Path(desk.env["HOME"]).glob(".codex/sessions/*/*/*/*.jsonl")
    events = [json.loads(line)["payload"] for line in rollout.read_text().splitlines()]
    return [event["collaboration_mode_kind"] for event in events if event.get("type") == "task_started"]


@pytest.mark.parametrize("daemon", [True, False], ids=["daemon", "hooks"])
def test_the_light_is_right_where_no_hook_fires(workstation, daemon):
    desk = workstation("codex", daemon=daemon)
    desk.model.play((400, {"message": "the model broke"}))
    desk.open_terminal()
    assert "the model broke" in desk.session(state="error", title="Do the scripted task")["detail"]

    desk.model.play(desk.profile.out_of_quota)
    type_in(desk, "again")
    assert desk.session(state="limited")["resets_at"] == RESETS_AT

    server = "until [ -e stop ]; do sleep 0.1; done"
    desk.model.play(desk.profile.background_call(server), "It serves.")
    type_in(desk, "serve")
    desk.session(state="done", last_message="It serves.")

    desk.model.may_answer.clear()
    type_in(desk, "/compact")
    desk.session(state="working")
    desk.model.may_answer.set()
    desk.session(state="done")

    desk.model.may_answer.clear()
    type_in(desk, "think")
    desk.session(state="working")
    desk.until(lambda: desk.shows("esc to interrupt"), "its turn")
    desk.tmux("send-keys", "Escape")
    old = desk.session(state="idle")
    desk.model.may_answer.set()

    desk.model.text = "Anew."
    type_in(desk, "/new", lambda: not desk.shows("It serves."))
    if daemon:
        desk.until(lambda: desk.session()["session"] != old["session"], "the new thread to take the light")
        say(desk, "hello")
    else:
        type_in(desk, "hello")
    new = desk.session(state="done", last_message="Anew.")
    assert (new["slot"], new["pid"]) == (old["slot"], old["pid"])
    assert new["session"] != old["session"]


def test_a_silent_tool_and_a_subagent_keep_it_working_and_the_desk_queues_and_interrupts(workstation):
    desk = workstation("codex", "[sessions]\nworking_ttl_s = 2", daemon=True)
    client, over = desk.gateway.client, threading.Event()
    desk.model.play(("exec_command", {"cmd": "until [ -e finish ]; do sleep 0.1; done", "yield_time_ms": 30000}))
    desk.open_terminal()
    desk.session(state="working", activity="Bash: until [ -e finish ]; do sleep 0.1; done")
    queued = client.say(0, "then this")
    assert queued["state"] == "queued"
    desk.until(lambda: client.sessions()[0]["age_s"] > 3, "its time to live to pass")
    desk.session(state="working")
    (desk.project / "finish").touch()
    desk.until(lambda: "then this" in json.dumps(last_input(desk)[-1]), "the queued prompt")
    desk.session(state="done")
    assert client.interrupt(0, 60)["state"] == "failed"

    say(desk, "ask me", desk.profile.shell_call("touch never.txt"))
    ask = desk.ask()
    assert client.interrupt(0, 60)["state"] == "delivered"
    desk.session(state="idle")
    assert client.get_ask(ask["id"])["state"] == "withdrawn"

    def delegate(sent, _results):
        items = json.loads(sent)["input"]
        if "spawn one" in sent:
            is_next = "spawn one" in json.dumps(items[-1])
            return ("multi_agent_v1/spawn_agent", {"message": "help"}) if is_next else "It is handed on."
        if items[-1]["type"] == "function_call_output":
            return over.wait(150) and "Helped."
        desk.session(last_message="It is handed on.")
        return desk.profile.shell_call("touch helped.txt")

    desk.model.script = delegate
    try:
        client.say(0, "spawn one")
        ask = desk.ask()
        assert ask["text"] == "touch helped.txt"
        client.answer(ask["id"], "allow")
        desk.session(state="working", detail="its subagents run")
    finally:
        over.set()
    desk.session(state="done", last_message="It is handed on.")
    assert (desk.project / "helped.txt").exists()


def test_two_terminals_in_one_folder_keep_their_own_lights_and_the_gateway_leaves_with_them(desk):
    client, run = desk.gateway.client, desk.profile.shell_call
    desk.model.script = lambda sent, results: (
        "Done." if results else run(f"touch {'two' if 'job two' in sent else 'one'}")
    )
    desk.open_terminal()
    one = desk.ask()
    desk.tmux("new-window", f"exec {shlex.join([*desk.profile.interactive[:-1], 'job two'])}")
    two = desk.until(lambda: client.asks()[1:], "the second ask")[0]
    terminals = [pane_process(desk, pane) for pane in ("%0", "%1")]

    def lights():
        return [(each["state"], each["pid"], each["tmux_pane"]) for each in client.sessions()]

    desk.until(lambda: lights() == [("waiting", each.pid, f"%{n}") for n, each in enumerate(terminals)], "two lights")
    terminals[0].kill()
    desk.until(lambda: client.get_ask(one["id"])["state"] == "withdrawn", "the first ask to go with its terminal")
    client.answer(two["id"], "allow")
    desk.until(lambda: [light[0] for light in lights()] == ["offline", "done"], "only the second to go on")
    assert [path.name for path in desk.project.glob("[ot]*")] == ["two"]

    # The daemon unloads a thread for a terminal that resumes it only if the thread has no subscriber left.
    desk.tmux("new-window", "exec sleep 600")
    terminals[1].kill()
    desk.until(lambda: lights()[1][0] == "offline", "the second to end")
    desk.tmux("new-window", f"exec codex resume {two['session']}")
    resumed = ("idle", pane_process(desk, "%3").pid, "%3")
    desk.until(lambda: [light for light in lights() if light[0] != "offline"] == [resumed], "its new terminal")


def test_the_sample_requests_and_every_reply_to_them_fit_codex_s_own_schema(offline_desk, tmp_path):
    command = ["codex", "app-server", "generate-json-schema", "--experimental", "--out", tmp_path / "schema"]
    subprocess.run(command, env=offline_desk("codex").env, check=True, capture_output=True)
    requests = [
        ("CommandExecutionRequestApproval", samples.command()),
        ("CommandExecutionRequestApproval", samples.network()),
        ("FileChangeRequestApproval", samples.file_change()),
        ("PermissionsRequestApproval", samples.permissions()),
        ("ToolRequestUserInput", samples.question()),
        ("McpServerElicitationRequest", samples.mcp_tool()),
    ]
    for name, request in requests:
        params, response = (
            json.loads((tmp_path / f"schema/{name}{part}.json").read_text()) for part in ("Params", "Response")
        )
        jsonschema.validate(request[1], params)
        offered = offer(request, samples.CHANGES)
        for decision in [("denied",), ("allowed",), *(("allowed", scope) for scope in offered.ask.rules)]:
            jsonschema.validate(reply(offered, *decision), response)
