"""A job whose prompt came from outside works where its route says, or in an empty folder, and asks before it acts."""

from pathlib import Path

import pytest

from gateway.client import Invalid

pytestmark = pytest.mark.heavy

SOURCES = {
    "webhook": 'source = "webhook", signature = "github", secret = "a secret of some length"',
    "mqtt": 'source = "mqtt"',
    "button": 'source = "button"',
}


def route(name, source, extra=""):
    return f'routes.{name} = {{{SOURCES[source]}, action = "job", template = "Look"{extra}}}\n'


def deliver(gateway, name):
    return gateway.client.wait_for_job(gateway.client.test_route(name, {}, run=True)["job"])


def mode_of(call):
    return call["arguments"][call["arguments"].index("--permission-mode") + 1]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["webhook", "mqtt"])
def test_it_gets_an_empty_folder_of_its_own_and_must_ask(start_gateway, scripted, source):
    agent = scripted("trusted", {"sh": "ls -A > ../$(basename $PWD).listing; touch report"}, permissions="all")
    gateway = start_gateway(route("ci", source) + agent.config)
    jobs = [deliver(gateway, "ci") for _ in range(2)]
    folders = [gateway.home.root / "work" / f"ci-{job['id']}" for job in jobs]
    assert [Path(call["cwd"]) for call in agent.calls] == folders == [Path(job["cwd"]) for job in jobs]
    assert [folder.with_suffix(".listing").read_text() for folder in folders] == ["", ""]
    assert all((folder / "report").exists() for folder in folders)
    assert [mode_of(call) for call in agent.calls] == ["default", "default"]

    gateway.client.reply_to_job(jobs[0]["id"], "Go on.")
    gateway.client.wait_for_job(jobs[0]["id"])
    assert (Path(agent.calls[-1]["cwd"]), mode_of(agent.calls[-1])) == (folders[0], "default")


@pytest.mark.slow
def test_its_route_can_say_otherwise_and_never_gives_more_than_the_agent_has(start_gateway, scripted, project):
    trusted, careful = scripted("trusted", permissions="all"), scripted("careful")
    gateway = start_gateway(
        route("named", "webhook", ', agent = "trusted"')
        + route("wide", "webhook", f', agent = "trusted", permissions = "edit", cwd = "{project.parent}"')
        + route("pressed", "button", ', agent = "trusted"')
        + route("capped", "mqtt", ', agent = "careful", permissions = "all"')
        + trusted.config
        + careful.config
    )
    for name in ("named", "wide", "pressed", "capped"):
        deliver(gateway, name)
    assert [(Path(call["cwd"]), mode_of(call)) for call in trusted.calls + careful.calls] == [
        (project, "default"),
        (project.parent, "acceptEdits"),
        (project, "bypassPermissions"),
        (project, "default"),
    ]
    assert [each["permissions"] for each in gateway.client.routes()] == ["ask", "edit", None, "all"]

    gateway.configure(route("wrong", "mqtt", ', permissions = "own"') + careful.config)
    with pytest.raises(Invalid, match=r"routes\.wrong\.permissions"):
        gateway.client.reload()


def test_an_agent_that_cannot_be_made_to_ask_is_not_started(start_gateway):
    agent = '[agents.open]\ndriver = "opencode"\npermissions = "own"\nenv = {OPENCODE_CONFIG_CONTENT = "{}"}'
    gateway = start_gateway(route("ci", "mqtt", ', agent = "open"') + route("any", "mqtt") + agent)
    job = deliver(gateway, "ci")
    assert (job["state"], job["reason"]) == ("failed", "refused") and "cannot be held" in job["detail"]
    with pytest.raises(Invalid, match=r"none can do this job .*cannot be held"):
        deliver(gateway, "any")
