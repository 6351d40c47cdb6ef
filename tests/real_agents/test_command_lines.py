"""Which of the real CLIs' processes are sessions."""

import json
import re
import subprocess
from pathlib import Path

import psutil
import pytest

from gateway.agents.process_probe import INSPECTIONS, ProcessProbe
from gateway.agents.processes import identify
from tests.real_agents.profiles import PROFILES, PROMPT
from tests.real_agents.workstation import PATIENCE_S

# The subcommands in which a model works. A release that adds one of either kind fails here until it is sorted.
SESSIONS = {
    "codex": {"app-server", "exec", "fork", "resume", "review"},
    "opencode": {"acp", "github", "pr", "run", "serve", "web"},
    "copilot": {"init", "workflow"},
}


def output(desk, *command):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, env=desk.env, cwd=desk.project, timeout=PATIENCE_S, **options).stdout


def discovered(desk, *known):
    """The agents that a gateway would find among this desk's processes, beside the known ones."""
    family = [each.pid for process in desk.processes for each in (process, *process.children(recursive=True))]
    probe = ProcessProbe(lambda: family)
    for _ in range(INSPECTIONS):
        probe.refresh()
    return probe.discover(known)


@pytest.mark.parametrize("cli", PROFILES)
def test_of_the_subcommands_in_a_cli_s_help_only_those_with_a_model_are_sessions(offline_desk, cli):
    listing = output(offline_desk(cli), cli, "--help").partition("Commands:\n")[2].partition("\n\n")[0]
    names = re.findall(rf"^  (?:{cli} |(?!{cli} ))([a-z][\w|-]*)", listing, re.MULTILINE)
    subcommands = {alias for name in names for alias in name.split("|")}
    assert "mcp" in subcommands
    assert {name for name in subcommands if identify(cli, [cli, name])} == SESSIONS.get(cli, set())


def test_a_background_session_of_claude_is_its_own_process_and_the_daemon_and_the_viewer_are_none(workstation):
    desk = workstation("claude")
    # A hook that holds a request lives until its process has been found. On a busy machine, one that reports may not.
    desk.model.call = desk.profile.shell_call("touch made.txt")
    started = output(desk, "claude", "--permission-mode", "manual", "--bg", PROMPT)
    try:
        worker = psutil.Process(desk.until(lambda: desk.session(state="waiting")["pid"], "the session's process"))
        [daemon] = [process for process in (worker, *worker.parents()) if process.cmdline()[1:2] == ["daemon"]]
        desk.processes.append(daemon)
        assert worker != daemon

        desk.open_terminal(["claude", "attach", re.search(r"claude attach (\w+)", started)[1]])
        desk.until(lambda: desk.shows(PROMPT), "the attached session")
        desk.until(lambda: len(daemon.children()) > 1, "the daemon's next spare process")
        assert discovered(desk, worker.pid) == []

        worker.kill()
        desk.until(
            lambda: all(s["pid"] != worker.pid or s["state"] == "offline" for s in desk.gateway.client.sessions()),
            "its end",
        )
    finally:
        output(desk, "claude", "daemon", "stop", "--any")


def test_claude_s_list_of_agents_takes_no_slot_though_it_starts_a_spare_session(workstation):
    desk = workstation("claude")
    path, started = Path(desk.env["HOME"], ".claude/settings.json"), desk.project / "started"
    settings = json.loads(path.read_bytes())
    settings["hooks"]["SessionStart"].append(
        {"hooks": [{"type": "command", "command": f"echo $CLAUDE_PID > {started}"}]}
    )
    path.write_text(json.dumps(settings))
    desk.open_terminal(["claude", "--model", "opus", "agents"])
    try:
        spare = psutil.Process(int(desk.until(lambda: started.exists() and started.read_text(), "the spare's start")))
        desk.processes.append(spare.parent().parent())
        desk.until(lambda: not spare.children(), "its hooks to end")
        assert desk.gateway.client.sessions() == []
        assert discovered(desk) == []
    finally:
        output(desk, "claude", "daemon", "stop", "--any")
