from contextlib import ExitStack

import pytest
import tomlkit

from tests.real_agents import codex_daemon
from tests.real_agents.install import is_installed
from tests.real_agents.model_server import ModelServer
from tests.real_agents.workstation import Workstation
from tests.support.gateways import GatewayProcess


@pytest.fixture(autouse=True)
def gateway_in_a_process(request):
    """As on an owner's machine, the gateway is no ancestor of the CLIs whose processes it watches."""
    request.applymarker(pytest.mark.gateway_process)


@pytest.fixture
def workstation(start_gateway, tmp_path):
    """Sets one CLI up as its owner would, with a gateway that has the given gateway.toml.

    With `daemon`, Codex runs its sessions in its daemon, as it does by default.
    """
    assert is_installed(), "the agents' CLIs are not installed; run `make test-agents`"
    with ExitStack() as stack:

        def set_up(cli, config="", trust=True, daemon=False):
            model = stack.enter_context(ModelServer())
            switch_on = daemon and stack.enter_context(codex_daemon.allowed(tmp_path / ".codex"))
            desk = stack.enter_context(Workstation(cli, tmp_path, start_gateway(config), model))
            if cli == "codex" and trust:
                trust_hooks(desk, tmp_path / ".codex/config.toml")
            if switch_on:
                switch_on()
            return desk

        yield set_up


@pytest.fixture
def offline_desk(tmp_path, tmp_path_factory):
    """One CLI as it is before `gateway setup`. Unless a gateway is given, none runs."""
    assert is_installed(), "the agents' CLIs are not installed; run `make test-agents`"
    with ExitStack() as stack:

        def set_up(cli, gateway=None):
            if not gateway:
                gateway = GatewayProcess(tmp_path_factory.mktemp("home"))
                stack.push(gateway)
            return stack.enter_context(Workstation(cli, tmp_path, gateway, stack.enter_context(ModelServer()), False))

        yield set_up


@pytest.fixture
def job_desk(tmp_path, tmp_path_factory):
    """A gateway whose agent `worker` is the real CLI. Its jobs inherit a clean environment and the scratch home."""
    assert is_installed(), "the agents' CLIs are not installed; run `make test-agents`"
    with ExitStack() as stack:

        def set_up(cli, hooks=False, **settings):
            gateway = GatewayProcess(tmp_path_factory.mktemp("home"))
            desk = stack.enter_context(Workstation(cli, tmp_path, gateway, stack.enter_context(ModelServer()), hooks))
            agent = {"driver": cli, "cwd": str(desk.project), **desk.profile.agent, **settings}
            gateway.configure(tomlkit.dumps({"agents": {"worker": agent}}))
            own = {name: value for name, value in gateway.environment.items() if name.startswith("GATEWAY_")}
            gateway.environment = desk.env | own
            stack.enter_context(gateway)
            stack.callback(cancel_jobs, gateway)
            if cli == "codex" and hooks:
                trust_hooks(desk, tmp_path / ".codex/config.toml")
            return desk

        yield set_up


def cancel_jobs(gateway):
    for job in gateway.client.jobs():
        if job["state"] in ("pending", "running"):
            gateway.client.cancel_job(job["id"])
    assert "Traceback" not in gateway.log.read_text(), gateway.log.read_text()


def trust_hooks(desk, config):
    desk.open_terminal(["codex"])
    desk.answer_dialog("› 1. Review hooks", "Down")
    desk.answer_dialog("› 2. Trust all and continue", "Enter")
    desk.until(lambda: "trusted_hash" in config.read_text(), "Codex to store its trust")
    desk.kill()
