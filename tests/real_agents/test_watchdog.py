"""A real CLI gets an incident from the watchdog, with no gateway running."""

import json
from contextlib import ExitStack

import pytest
import tomlkit

from tests.gateway.ops.watchdog.watched_home import WatchedHome, kinds
from tests.real_agents.install import is_installed
from tests.real_agents.model_server import CACHED, FINAL_TEXT, INPUT, OUTPUT, ModelServer
from tests.real_agents.workstation import Workstation


@pytest.mark.parametrize("cli", ["claude", "pi", "copilot", "opencode"])
def test_analysis_cannot_write_whatever_the_agent_may_and_a_repair_can(cli, tmp_path, tmp_path_factory):
    assert is_installed(), "the agents' CLIs are not installed; run `make test-agents`"
    made = tmp_path / "made.txt"
    check = {"command": ["test", "-e", str(made)], "repair": ["true"]}
    settings = {"failures": 1, "repairs": 1, "checks": {"file": check}, "agent": "worker", "analysis": True}
    with ModelServer() as model, ExitStack() as stack:
        desk = Workstation(cli, tmp_path, None, model, hooks=False)
        stack.push(desk)
        agent = {"driver": cli, "permissions": "all", "env": {"IS_SANDBOX": "1"}, **desk.profile.agent}
        config = tomlkit.dumps({"agents": {"worker": agent}})
        model.call = desk.profile.write_call(str(made))
        with WatchedHome(tmp_path_factory.mktemp("home"), config, settings) as watched_home:
            watched_home.gateway.environment = desk.env | {"GATEWAY_HOME": str(watched_home.home.root)}
            desk.gateway = watched_home.gateway
            desk.add_mcp()  # its tools start jobs, and need nobody's consent
            watched_home.start_watchdog()

            analysis = watched_home.incident(1, "analysis").analysis
            assert (analysis["state"], analysis["text"], made.exists()) == ("done", FINAL_TEXT, False)
            assert analysis["tokens"] == INPUT + CACHED + OUTPUT
            assert "> file: it exited with code 1" in model.requests[-1]
            assert not any(json.loads(request).get("tools") for request in model.requests)

            watched_home.configure(**settings, agent_repair=True)
            incident = watched_home.incident(1, "resolved")
            assert (kinds(incident)[-4:], made.exists()) == (["agent_repair", "note", "verified", "resolved"], True)
