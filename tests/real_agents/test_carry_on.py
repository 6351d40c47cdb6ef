"""Claude Code hits its limit, and its work goes on. Both agents are as `gateway setup` writes them."""

import json
import time
from contextlib import ExitStack

import pytest

from gateway.server.carry_on_holds import HoldFiles
from host.carry_on.follower import Hold
from host.jobs.prompts import QUOTA_IS_BACK
from tests.real_agents import rate_limits
from tests.real_agents.conftest import cancel_jobs
from tests.real_agents.model_server import ModelServer
from tests.real_agents.profiles import PROMPT
from tests.real_agents.prompting import type_line, wait_for_screen
from tests.real_agents.test_prompts import OUTSIDE_TMUX
from tests.real_agents.workstation import PATIENCE_S, Workstation
from tests.repositories import with_a_file
from tests.support.gateways import GatewayProcess

# Claude Code goes on by itself a minute or so after this.
RESETS_IN_S = 20


@pytest.fixture
def desks(tmp_path_factory):
    """Claude Code for a terminal and Codex for jobs, each with a home and a model server, and one gateway."""
    with ExitStack() as stack:
        gateway = GatewayProcess(tmp_path_factory.mktemp("home"))
        claude, codex = (
            stack.enter_context(
                Workstation(cli, tmp_path_factory.mktemp(cli), gateway, stack.enter_context(ModelServer()))
            )
            for cli in ("claude", "codex")
        )
        own = {name: value for name, value in gateway.environment.items() if name.startswith("GATEWAY_")}
        gateway.environment = codex.env | own
        stack.enter_context(gateway)
        stack.callback(cancel_jobs, gateway)
        yield claude, codex


def turns(desk):
    """A request with no tools is only for a title."""
    return [request for request in desk.model.requests if json.loads(request).get("tools")]


@pytest.mark.lasts(100)
def test_codex_carries_on_and_claude_code_does_not_join_in_at_its_reset(desks):
    claude, codex = desks
    client = claude.gateway.client
    with_a_file(claude.project)
    (claude.project / "src/name").write_text("half done\n")
    claude.subscribe()
    claude.model.failure = rate_limits.anthropic_refusal(int(time.time()) + RESETS_IN_S)
    claude.open_terminal([*OUTSIDE_TMUX, *claude.profile.interactive])
    wait_for_screen(claude, "Continuing automatically")
    claude.until(lambda: client.sessions()[0]["evidence"] != "reported UserPromptSubmit", "its limit")
    claude.model.failure, asked = None, turns(claude)
    codex.model.play(codex.profile.write_call("finished.txt"))

    made = json.loads(claude.gateway.run("carry-on", "0", "--json").stdout)

    ask = codex.ask()
    request = codex.model.requests[0]
    assert made["agent"] == "codex"
    assert PROMPT in request
    assert r"> -original\n> +half done" in request

    wait_for_screen(claude, "does not go on by itself")
    assert turns(claude) == asked
    claude.until(lambda: made["job"] in client.get_session(0)["session"]["detail"], "its light to name the job")

    type_line(claude, "How far is it?")
    wait_for_screen(claude, "UserPromptSubmit says: [andon]")
    claude.until(lambda: "may be changing these files" in turns(claude)[-1], "its model to be told")

    client.answer(ask["id"], "allow")
    assert client.get_job(made["job"], wait_s=PATIENCE_S)["state"] == "done"
    assert (claude.project / "finished.txt").exists()


def test_claude_code_is_prompted_once_its_limit_is_over(workstation):
    desk = workstation("claude")
    desk.subscribe()
    desk.model.failure = rate_limits.anthropic_refusal(int(time.time()) + 3600)
    desk.open_terminal()
    wait_for_screen(desk, "Continuing automatically")
    desk.gateway.client.carry_on(desk.session(state="limited")["id"], wait=True)
    desk.model.failure = None

    desk.gateway.client.lift("claude")

    desk.session(state="done")
    assert turns(desk)[-1].count(QUOTA_IS_BACK) == 1
    desk.until(lambda: not desk.gateway.client.carry_ons(), "the carry-on to be over")


@pytest.mark.parametrize("cli", ["codex", "gemini"])
def test_the_owner_and_the_model_are_told_of_the_other_writer(workstation, cli):
    desk = workstation(cli)
    desk.open_terminal()
    session = desk.session(state="done")
    HoldFiles(desk.gateway.home.root).hold([Hold(cli, session["session"], "Zebra has the work.", "abc", True)])

    desk.gateway.client.say(session["slot"], "How far is it?")

    wait_for_screen(desk, "Zebra has the work.")
    desk.until(lambda: any("may be changing these files" in each for each in desk.model.requests), "its model to hear")
