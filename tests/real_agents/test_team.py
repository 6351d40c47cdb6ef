"""Messages and jobs reach the real CLIs: as a turn ends, by waking them, and as peers that `spawn` opened."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gateway.demo.scratch import GATEWAY
from host.team.local_mail import LocalMail
from host.team.records import Seat
from tests.real_agents.profiles import PROFILES, PROMPT
from tests.real_agents.prompting import type_line, wait_for_screen

TEXT = "The cart rounds 0.005 down"
PROGRAM = shlex.quote(str(Path(sys.executable).with_name("gateway")))
FINISH = f"{PROGRAM} jobs finish"
# How each CLI may run `gateway jobs finish` with no person at its keyboard.
PEER_ARGUMENTS = {
    "claude": ["--permission-mode", "manual", "--allowedTools", f"Bash({FINISH}:*)"],
    "codex": ["--sandbox", "workspace-write", "-a", "never"],
    "gemini": ["-m", "gemini-2.5-pro", "--approval-mode", "yolo"],
    "pi": ["--provider", "scripted", "--model", "scripted"],
    "opencode": ["--auto"],
    "copilot": ["--allow-all-tools", "--add-dir", str(Path(sys.executable).parent)],
}


def join(desk, delivery):
    with LocalMail(desk.gateway.home.team_db) as mail:
        mail.join("shop", "bob", Seat(str(desk.project), desk.cli), delivery)


def send(desk):
    with LocalMail(desk.gateway.home.team_db) as mail:
        mail.send("shop", "ada", "bob", TEXT, force=True)


def await_handover(desk):
    desk.until(lambda: any(TEXT in request for request in desk.model.requests), "the model to get the message")
    with LocalMail(desk.gateway.home.team_db) as mail:
        desk.until(lambda: not mail.member("shop", "bob").unread, "the message to be marked read")
    desk.session(state="done")
    # Claude shows a hook's text to the model twice. A second handover would raise the count in a later request.
    assert len({request.count(TEXT) for request in desk.model.requests} - {0}) == 1


def team(desk, *arguments, text=""):
    env = desk.env | {"GATEWAY_HOME": str(desk.gateway.home.root)}
    command = [*GATEWAY, "team", *arguments]
    ended = subprocess.run(command, env=env, cwd=desk.project, input=text, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr + desk.describe()
    return ended.stdout


def spawn(desk, boot_prompt):
    """Return the peer's process, once its first turn is over."""
    desk.open_terminal(["cat"])  # a tmux server that the workstation owns
    options = ["--team", "shop", "--socket", str(Path(desk.scratch.name, "tmux")), "--boot-prompt", "-", "--json"]
    member = team(desk, "spawn", desk.cli, "bob", *options, "--", *PEER_ARGUMENTS[desk.cli], text=boot_prompt)
    desk.session(state="done")
    return psutil.Process(json.loads(member)["holder"]["pid"])


@pytest.mark.parametrize("cli", PROFILES)
def test_a_message_sent_during_a_turn_is_handed_over_at_its_end(workstation, cli):
    desk = workstation(cli)
    join(desk, "turn")
    desk.model.may_answer.clear()
    desk.open_terminal()
    desk.until(desk.model.asked.is_set, "the turn to begin")
    send(desk)
    desk.model.may_answer.set()
    await_handover(desk)


@pytest.mark.parametrize("cli", PROFILES)
def test_a_message_wakes_a_resting_session_that_monitors(workstation, cli):
    desk = workstation(cli)
    join(desk, "monitor")
    desk.open_terminal()
    desk.session(state="done")
    send(desk)
    await_handover(desk)


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini", "copilot"])
def test_of_a_backlog_all_that_is_marked_read_has_reached_the_model_whole(workstation, cli):
    desk = workstation(cli)
    join(desk, "turn")
    with LocalMail(desk.gateway.home.team_db) as mail:
        for number in range(20):
            mail.send("shop", "ada", "bob", f"part {number} " * 400, force=True)
        assert desk.start().wait(250) == 0
        read = [message.text.strip() for message in mail.history("shop") if message.state == "read"]
    seen = "".join(desk.model.requests)
    assert len(read) >= 16 and [text[:10] for text in read if text not in seen] == []


def test_a_role_taken_inside_codex_s_sandbox_ends_with_codex(workstation):
    desk = workstation("codex")
    desk.env["GATEWAY_HOME"] = str(desk.gateway.home.root)
    desk.model.call = "exec_command", {"cmd": f"{PROGRAM} team actas bob --team shop"}
    desk.open_terminal(["codex", "--add-dir", str(desk.gateway.home.commons), *PEER_ARGUMENTS["codex"], PROMPT])
    desk.session(state="done")
    with LocalMail(desk.gateway.home.team_db) as mail:
        assert mail.member("shop", "bob").holder.process, desk.model.tool_results
        desk.kill()
        assert mail.member("shop", "bob").holder is None


def test_a_boot_prompt_of_a_megabyte_is_passed_as_a_file(workstation):
    desk = workstation("claude")
    spawn(desk, task := "x" * 1_000_000)
    file = Path(re.search(r"is in the file (.+?\.txt)", "".join(desk.model.requests))[1])
    assert file.read_text() == task
    team(desk, "despawn", "bob")
    assert not file.exists()


@pytest.mark.parametrize("cli", PROFILES)
def test_a_spawned_peer_is_woken_for_a_job_and_finishes_it(workstation, cli):
    desk = workstation(cli)
    peer = spawn(desk, TEXT)
    assert any(TEXT in request for request in desk.model.requests)
    if cli == "opencode":  # its plugin begins a new conversation without a word to the team
        type_line(desk, "/new")
        wait_for_screen(desk, "Ask anything")
        desk.model.text = "Afresh."
        type_line(desk, "Something else")
        desk.session(state="done", last_message="Afresh.")

    desk.model.may_answer.clear()
    job = desk.gateway.client.submit("Count the carts", peer="bob", cwd=str(desk.project))
    desk.model.cue = f"{FINISH} {job['id']}"
    tool, arguments = desk.profile.shell_call(f"{desk.model.cue} 'Three carts'")
    desk.model.call = tool, {name: arguments[name] for name in arguments.keys() & {"cmd", "command", "description"}}
    desk.model.may_answer.set()
    ended = desk.until(lambda: (now := desk.gateway.client.get_job(job["id"]))["ended_at"] and now, "the job to end")
    assert (ended["state"], ended["result"]) == ("done", "Three carts")
    assert any("Count the carts" in request for request in desk.model.requests)

    team(desk, "despawn", "bob")
    assert not peer.is_running() or peer.status() == psutil.STATUS_ZOMBIE
