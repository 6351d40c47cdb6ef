"""The hook with bad input, and with no gateway to talk to."""

import json
import socket
import subprocess
import sys

import pytest

from gateway.agents.registry import CLIS
from gateway.hook.run import MAX_PAYLOAD_BYTES
from tests.gateway.hook.payloads import recorded, run_hook

STOP = recorded("claude", "Stop")
REQUEST = recorded("claude", "PermissionRequest")


def spooled(home):
    return [json.loads(path.read_bytes()) for path in sorted((home / "spool").glob("*.json"))]


@pytest.fixture(params=["stopped", "killed", "hung", "garbled"])
def absent_gateway(request, tmp_path):
    (tmp_path / "agent-token").write_text("token\n")
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        runtime = json.dumps({"api_host": "127.0.0.1", "api_port": port.getsockname()[1]})
        if request.param == "hung":
            port.listen()
        if request.param != "stopped":
            (tmp_path / "runtime.json").write_text(runtime[:9] if request.param == "garbled" else runtime)
        yield tmp_path


def test_a_status_hook_stays_silent_and_keeps_its_report_without_a_gateway(absent_gateway):
    assert run_hook(absent_gateway, "claude", STOP) == ""
    [report] = spooled(absent_gateway)
    assert (report["agent"], report["session"], report["state"]) == ("claude", STOP["session_id"], "done")
    assert report["at"] > 0


def test_a_request_gets_no_decision_without_a_gateway(absent_gateway):
    assert run_hook(absent_gateway, "claude", REQUEST) == ""
    assert [report["state"] for report in spooled(absent_gateway)] == ["waiting"]


def test_the_spool_keeps_every_report_in_order(tmp_path):
    run_hook(tmp_path, "claude", recorded("claude", "UserPromptSubmit"))
    run_hook(tmp_path, "claude", STOP)
    run_hook(tmp_path, "claude", recorded("claude", "UserPromptSubmit", session_id="../../other"))
    states = [(report["session"], report["state"]) for report in spooled(tmp_path)]
    assert states == [(STOP["session_id"], "working"), (STOP["session_id"], "done"), ("../../other", "working")]


def test_a_missing_home_is_not_created(tmp_path):
    assert run_hook(tmp_path / "none", "claude", STOP) == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe\x00",
        pytest.param(b"[" * 100_000, id="deep"),
        {"hook_event_name": "Stop"},
        STOP | {"session_id": 7},
        STOP | {"hook_event_name": "FromTheFuture"},
        REQUEST | {"tool_input": None},
    ],
)
def test_a_bad_payload_does_nothing(tmp_path, payload):
    assert run_hook(tmp_path, "claude", payload) == ""
    assert spooled(tmp_path) == []


def test_a_payload_over_the_limit_is_read_to_its_end_and_dropped(tmp_path):
    assert run_hook(tmp_path, "claude", STOP | {"last_assistant_message": "x" * (MAX_PAYLOAD_BYTES + 2**20)}) == ""
    assert spooled(tmp_path) == []


@pytest.mark.parametrize(("agent", "flags"), [("claude", ["--bad", "1"]), ("claude", ["--event"]), ("run", [])])
def test_a_bad_command_line_never_exits_2_which_would_deny(tmp_path, agent, flags):
    assert run_hook(tmp_path, agent, REQUEST, *flags) == ""
    assert spooled(tmp_path) == []


def test_the_home_comes_from_the_environment_without_the_flag(tmp_path):
    default = tmp_path / "andon"
    default.mkdir()
    for env, home in [({"GATEWAY_HOME": tmp_path}, tmp_path), ({"XDG_DATA_HOME": tmp_path}, default)]:
        command = [sys.executable, "-m", "gateway", "hook", "claude"]
        subprocess.run(command, input=json.dumps(STOP), text=True, env=env | {"HOME": tmp_path}, check=True)
        assert len(spooled(home)) == 1


@pytest.mark.parametrize("agent", CLIS)
def test_a_status_hook_imports_nothing_heavy(agent):
    code = (
        "import sys; before = set(sys.modules);"
        f"import gateway.__main__, gateway.hook.run, gateway.agents.clis.{agent}.hook;"
        "print(*sys.modules.keys() - before)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded.isdisjoint({"typing", "dataclasses", "pathlib", "socket", "hashlib", "argparse", "platformdirs"})
    assert loaded.isdisjoint({"json", "re", "memory"})
    package = f"gateway.agents.clis.{agent}"
    assert {name for name in loaded if name.startswith("gateway.agents.clis.")} == {package, f"{package}.hook"}
    assert loaded.isdisjoint({"gateway.agents.declaration", "gateway.agents.setup", "gateway.team"})


def test_the_terminal_is_sent_only_when_it_is_the_session_s_own(tmp_path):
    env = {"TERM_PROGRAM": "tmux", "TMUX": "/tmp/a,b/default,123,0", "TMUX_PANE": "%7"}
    run_hook(tmp_path, "codex", recorded("codex", "Stop"), env=env)
    [report] = spooled(tmp_path)
    assert (report["terminal"], report["tmux_socket"], report["tmux_pane"]) == ("tmux", "/tmp/a,b/default", "%7")

    shared_server = {"PATH": "/home/user/.codex/packages/app-server-daemon/releases/1/codex-path"}
    run_hook(tmp_path, "codex", recorded("codex", "Stop"), env=env | shared_server)
    assert spooled(tmp_path)[-1].keys().isdisjoint({"terminal", "tmux_socket", "tmux_pane"})

    run_hook(tmp_path, "codex", recorded("codex", "UserPromptSubmit"), env=env | {"ANDON_JOB_SESSION": "codex/job"})
    [of_job] = [report for report in spooled(tmp_path) if report["session"] == "job"]
    assert of_job.keys().isdisjoint({"terminal", "tmux_socket", "tmux_pane"})
