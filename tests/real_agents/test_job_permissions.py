"""A job on a real CLI needs a tool, and the agent's `permissions` or a person at the desk decides."""

import json

import pytest

from host.base.errors import Invalid
from host.jobs import drivers
from host.jobs.agents import AgentSettings
from tests.real_agents.workstation import PATIENCE_S

ASKING = ["claude", "codex", "pi", "opencode", "copilot"]
ALL = [*ASKING, "gemini"]


def start(desk, call):
    desk.model.call = call
    return desk.gateway.client.submit("Do the scripted task", agent="worker")


def ended(desk, job):
    job = desk.gateway.client.get_job(job["id"], wait_s=PATIENCE_S)
    return job["state"], job["reason"]


def closed_asks(desk):
    return [ask["state"] for ask in desk.gateway.client.asks("closed")]


def declared(cli, permissions):
    """What the router is told of it, which the tests here hold against what it does."""
    return drivers.load(cli).abilities(AgentSettings(driver=cli, permissions=permissions))


def asks_left_by(way):
    return {"by_asking": ["expired"], "never": []}[way]


@pytest.mark.parametrize("cli", ASKING)
@pytest.mark.parametrize("hooks", [False, True], ids=["without_setup", "after_setup"])
def test_a_request_reaches_the_desk_once_and_the_answer_decides_it(job_desk, cli, hooks):
    desk = job_desk(cli, hooks)
    for decision in ("deny", "allow"):
        job = start(desk, desk.profile.shell_call("touch made.txt"))
        ask = desk.ask()
        assert (ask["text"], ask["agent"]) == ("touch made.txt", "worker")
        desk.gateway.client.answer(ask["id"], decision)
        assert ended(desk, job) == ("done", None)
        assert (desk.project / "made.txt").exists() == (decision == "allow")
    assert closed_asks(desk) == ["allowed", "denied"]
    assert declared(cli, "ask").run == "by_asking"


@pytest.mark.parametrize("cli", ALL)
def test_with_nobody_deciding_the_tool_does_not_run_and_the_job_needs_input(job_desk, cli):
    desk = job_desk(cli, hold_s=1)
    job = start(desk, desk.profile.write_call(str(desk.project / "made.txt")))
    assert ended(desk, job) == ("needs_input", "permission")
    assert not (desk.project / "made.txt").exists()
    assert closed_asks(desk) == asks_left_by(declared(cli, "ask").edit)


@pytest.mark.parametrize("cli", ALL)
def test_edit_permits_a_file_in_the_project_and_no_risky_command(job_desk, cli):
    desk = job_desk(cli, permissions="edit", hold_s=1)
    assert ended(desk, start(desk, desk.profile.write_call(str(desk.project / "made.txt")))) == ("done", None)
    assert (desk.project / "made.txt").read_text() == "hello\n"
    assert closed_asks(desk) == [] and declared(cli, "edit").edit == "by_itself"

    tool, arguments = desk.profile.shell_call("node -e 'fs.rmSync(\"made.txt\")'")
    assert ended(desk, start(desk, (tool, arguments))) == ("needs_input", "permission")
    assert (desk.project / "made.txt").exists()
    if (way := declared(cli, "edit").run) == "by_itself":  # Codex asks only to leave its sandbox
        assert closed_asks(desk) == ["expired"]
        assert ended(desk, start(desk, (tool, {"cmd": arguments["cmd"]}))) == ("done", None)
        assert not (desk.project / "made.txt").exists()
    else:
        assert closed_asks(desk) == asks_left_by(way)


def test_gemini_under_ask_gets_only_questions_and_the_advice_for_the_rest_works(job_desk):
    desk = job_desk("gemini")
    client, made = desk.gateway.client, desk.project / "made.txt"
    desk.model.call = None
    assert ended(desk, client.submit("what does the cache hold?")) == ("done", None)
    with pytest.raises(Invalid, match="neither edit files nor ask"):
        client.submit("add a cache")

    desk.model.call = desk.profile.write_call(str(made))
    job = client.wait_for_job(client.submit("add a cache", agent="worker")["id"])
    assert (job["state"], made.exists()) == ("needs_input", False)
    advice = f'set permissions = "edit" in [agents.worker], then `gateway jobs retry {job["id"]}`'
    assert job["detail"].endswith(f"a reply cannot help: {advice}")

    config = desk.gateway.home.config
    config.write_text(config.read_text().replace("[agents.worker]", '[agents.worker]\npermissions = "edit"'))
    desk.gateway.run("reload")
    assert ended(desk, client.retry_job(job["id"])) == ("done", None) and made.exists()


@pytest.mark.parametrize("cli", ["pi", "opencode"])
def test_edit_does_not_permit_the_settings_that_a_later_run_would_obey(job_desk, cli):
    desk = job_desk(cli, permissions="edit", hold_s=1)
    job = start(desk, desk.profile.write_call(str(desk.project / "opencode.json")))
    assert ended(desk, job) == ("needs_input", "permission")
    assert not (desk.project / "opencode.json").exists()


@pytest.mark.parametrize("cli", ALL)
def test_all_asks_nobody(job_desk, cli):
    # Claude Code refuses this mode to root, as in a container, unless it is told that it is in one.
    desk = job_desk(cli, permissions="all", env={"IS_SANDBOX": "1"})
    tool, arguments = desk.profile.shell_call("touch made.txt")
    if cli == "codex":  # it has no sandbox to leave
        arguments = {"cmd": arguments["cmd"]}
    assert ended(desk, start(desk, (tool, arguments))) == ("done", None)
    assert (desk.project / "made.txt").exists()
    assert closed_asks(desk) == [] and declared(cli, "all").run == "by_itself"


@pytest.mark.parametrize("pure", [False, True], ids=["with_the_gate", "without_its_plugins"])
def test_opencode_allows_nothing_that_it_would_by_default(job_desk, tmp_path, pure):
    desk = job_desk("opencode", hold_s=1, env={"OPENCODE_PURE": "1"} if pure else {})
    config = tmp_path / ".config/opencode/opencode.json"
    config.write_text(config.read_text().replace('"ask"', '"allow"'))
    assert ended(desk, start(desk, desk.profile.shell_call("touch made.txt"))) == ("needs_input", "permission")
    assert not (desk.project / "made.txt").exists()
    assert closed_asks(desk) == ([] if pure else ["expired"])


@pytest.mark.parametrize("moved", [False, True], ids=["in_their_folder", "named_by_a_setting"])
def test_gemini_keeps_its_owner_s_policies(job_desk, tmp_path, moved):
    desk = job_desk("gemini", permissions="edit")
    policies, settings = tmp_path / ("rules" if moved else ".gemini/policies"), tmp_path / ".gemini/settings.json"
    policies.mkdir()
    (policies / "own.toml").write_text('[[rule]]\ntoolName = "write_file"\ndecision = "deny"\npriority = 100\n')
    if moved:
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"policyPaths": [str(policies)]}))
    state, _ = ended(desk, start(desk, desk.profile.write_call(str(desk.project / "made.txt"))))
    assert state in ("done", "needs_input") and not (desk.project / "made.txt").exists()
