"""What the real CLIs leave running when they answer. The jobs of one test run side by side, to share their waits."""

import re
import shlex
import sys
import threading

import psutil
import pytest

from tests.real_agents.model_server import FINAL_TEXT
from tests.real_agents.profiles import PROFILES, detached
from tests.real_agents.workstation import PATIENCE_S

SERVING = (
    "import os, pathlib, http.server as h; s = h.HTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler);"
    " pathlib.Path('server.pid').write_text(str(os.getpid())); s.serve_forever()"
)
SERVER = shlex.join([sys.executable, "-c", SERVING])
WATCHER = "touch log; echo $$ > watcher.pid; tail -f log | grep error"
BUILD = "sleep 14; touch built"
REFUSAL = (400, {"type": "invalid_request_error", "message": "The subtask is malformed."})
# Claude Code refuses to skip its permissions for root, which a container often is.
UNASKED = {"claude": {"permissions": "edit", "command": ["claude", "--allowedTools=Bash"]}}
ACP = {"gemini": ["gemini", "--acp", "-m", "gemini-2.5-pro"], "copilot": ["copilot", "--acp"]}
SUBAGENT_CALLS = {
    "claude": lambda task: ("Agent", {"description": "Port it", "prompt": task, "run_in_background": True}),
    "codex": lambda task: ("multi_agent_v1/spawn_agent", {"message": task}),
}


class Cases:
    """Each job's prompt names its case, and the model plays that case's steps: a call, or a function that gives one."""

    def __init__(self, desk):
        self.desk, self._steps, self._jobs = desk, {}, {}
        desk.model.script = self._reply

    def add(self, name, *steps):
        self._steps[name] = steps
        return f"Play case-{name}."

    def start(self, name, *steps):
        self.folder(name).mkdir()
        prompt, cwd = self.add(name, *steps), str(self.folder(name))
        self._jobs[name] = self.desk.gateway.client.submit(prompt, agent="worker", cwd=cwd, timeout_s=PATIENCE_S)

    def folder(self, name):
        return self.desk.project / name

    def ended(self, name):
        def job():
            found = self.desk.gateway.client.get_job(self._jobs[name]["id"], wait_s=5)
            return found["state"] not in ("pending", "running") and found

        return job() or self.desk.until(job, f"the job {name} to end")

    def outcome(self, name):
        return self.ended(name)["state"], self.ended(name)["reason"]

    def is_running(self, name, pid_file):
        pid = int((self.folder(name) / pid_file).read_text())
        return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE

    def _reply(self, request, results):
        steps = self._steps[re.search(r"Play case-(\w+)", request)[1]]
        step = steps[len(results)] if len(results) < len(steps) else FINAL_TEXT
        return step(results) if callable(step) else step


@pytest.fixture
def cases(job_desk):
    def set_up(cli, **settings):
        unasked = UNASKED.get(cli, {"permissions": "all"})
        desk = job_desk(cli, **{"concurrency": 8, "context": False} | unasked | settings)
        desk.add_mcp()  # a helper that is no task of the agent's
        return Cases(desk)

    return set_up


def once_it_listens(cases, name):
    """The answer, when a model that had checked its server would give it."""
    listens = (cases.folder(name) / "server.pid").exists
    return lambda _: cases.desk.until(listens, "the server to listen") and FINAL_TEXT


def assert_server_was_stopped(cases, name):
    job = cases.ended(name)
    assert (job["state"], job["result"].endswith(FINAL_TEXT)) == ("done", True), job["detail"]
    assert "running, which was stopped" in job["detail"]
    assert not cases.is_running(name, "server.pid")


@pytest.mark.parametrize("cli", [cli for cli in PROFILES if cli != "gemini"])
def test_build_is_awaited_and_then_server_and_watcher_are_stopped(cases, cli):
    play = cases(cli)
    call = play.desk.profile.background_call
    play.start("all", call(SERVER), call(WATCHER), call(BUILD))
    assert_server_was_stopped(play, "all")
    assert (play.folder("all") / "built").exists()
    assert not play.is_running("all", "watcher.pid")


def test_gemini_is_done_with_a_server_and_not_with_a_build_that_it_kills(cases):
    play = cases("gemini")
    call = play.desk.profile.background_call
    play.start("server", call(SERVER), once_it_listens(play, "server"))
    play.start("build", call("sleep 600; touch built"))
    assert_server_was_stopped(play, "server")
    assert play.outcome("build") == ("failed", "unfinished")


@pytest.mark.parametrize("cli", ACP)
def test_over_acp_build_is_awaited_and_server_is_stopped(cases, cli):
    play = cases(cli, driver="acp", command=ACP[cli], **({"model": "gemini-2.5-pro"} if cli == "gemini" else {}))
    call = play.desk.profile.background_call
    play.start("both", call(SERVER), call("sleep 5; touch built"))
    assert_server_was_stopped(play, "both")
    assert (play.folder("both") / "built").exists()


def test_claude_is_not_done_when_background_work_is_lost_unless_it_saw_to_that(cases):
    play = cases("claude", env={"CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "5000"})
    call, subagent = play.desk.profile.background_call, SUBAGENT_CALLS["claude"]
    over = threading.Event()
    silent = play.add("silent", lambda _: over.wait(PATIENCE_S) and FINAL_TEXT)
    stopping = (
        ("ToolSearch", {"query": "select:TaskStop", "max_results": 1}),
        lambda results: ("TaskStop", {"task_id": re.search(r"(?:ID|agentId): (\w+)", results[0])[1]}),
    )
    play.start("killed", subagent(silent))
    play.start("failed", subagent(play.add("refused", REFUSAL)))
    play.start("expired", ("Bash", call("sleep 600")[1] | {"timeout": 2000}))
    play.start("stopped_subagent", subagent(silent), *stopping)
    play.start("stopped_build", call("sleep 600"), *stopping)
    play.start("finished", subagent(play.add("quick")))
    try:
        for name in ("killed", "failed", "expired"):
            assert play.outcome(name) == ("failed", "unfinished"), name
        for name in ("stopped_subagent", "stopped_build", "finished"):
            assert play.outcome(name) == ("done", None), name
    finally:
        over.set()
    assert play.ended("killed")["detail"] == "the subagent “Port it” was killed unfinished; check its work"


def test_claude_s_detached_build_is_awaited_and_its_subagent_outlasts_a_server(cases):
    play = cases("claude")
    call = play.desk.profile.background_call
    play.start("detached", ("Bash", {"command": detached(SERVER)}), ("Bash", {"command": detached(BUILD)}))
    play.start(
        "subagent",
        call(SERVER),
        SUBAGENT_CALLS["claude"](play.add("builder", ("Bash", {"command": f"sh -c '{BUILD}'"}))),
    )
    for name in ("detached", "subagent"):
        assert_server_was_stopped(play, name)
        assert (play.folder(name) / "built").exists()


def test_codex_is_not_done_when_a_subagent_is_cut_off_or_a_build_fails_behind_its_answer(cases):
    play = cases("codex")
    call, subagent = play.desk.profile.background_call, SUBAGENT_CALLS["codex"]
    over = threading.Event()
    play.start("cut_off", subagent(play.add("silent", lambda _: over.wait(PATIENCE_S) and FINAL_TEXT)))
    play.start("broken", call("sleep 8; exit 2"))
    play.start("prompt", ("exec_command", call(f"{shlex.quote(sys.executable)} -i")[1] | {"tty": True}))

    def once_it_has_ended(_):
        return (
            play.desk.until(lambda: list(play.desk.gateway.home.jobs.glob("*/1/subagents")), "its end") and FINAL_TEXT
        )

    play.start("finished", subagent(play.add("quick")), once_it_has_ended)
    try:
        assert play.outcome("cut_off") == play.outcome("broken") == ("failed", "unfinished")
        assert play.outcome("finished") == play.outcome("prompt") == ("done", None)
    finally:
        over.set()


def test_copilot_is_not_done_when_it_gives_up_on_a_build(cases):
    play = cases("copilot", env={"COPILOT_TASK_WAIT_TIMEOUT_SECONDS": "2"})
    play.start("build", play.desk.profile.background_call("sleep 600"))
    assert play.outcome("build") == ("failed", "unfinished")
