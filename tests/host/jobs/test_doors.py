"""Jobs through the API and the command line."""

import json
import signal

import pytest

from gateway.client import AndonError, Client, Conflict, Invalid
from hil.bench.waiting import until

pytestmark = pytest.mark.slow

MIB = 1024 * 1024
TWO_AGENTS = """
    agents.echo = {driver = "command", command = ["cat"]}
    agents.sh = {driver = "command", command = ["sh"]}
"""


def test_bad_requests_name_the_field_and_leave_no_job(start_gateway):
    gateway = start_gateway(TWO_AGENTS)
    for prompt, fields, complaint in [
        ("x", {"agent": "ech"}, "agent: there is none named 'ech'"),
        ("x", {"agent": "echo", "cwd": "/no/such/folder"}, "cwd: there is no folder /no/such/folder"),
        ("x", {"agent": "echo", "cwd": "relative"}, "cwd: give an absolute path"),
        ("x", {"agent": "echo", "timeout_s": 0}, "timeout_s"),
        (" \n", {"agent": "echo"}, "prompt: it is blank"),
        ("\ud800", {"agent": "echo"}, "prompt"),
        ("界" * (MIB // 3 + 1), {"agent": "echo"}, "prompt: it is over 1 MiB"),
    ]:
        with pytest.raises(Invalid, match=complaint):
            gateway.client.submit(prompt, **fields)
    token = gateway.home.agent_token.read_text().strip()
    with Client(gateway.client.url, token) as agent, pytest.raises(AndonError, match="scope owner"):
        agent.submit("x", agent="echo")
    assert gateway.client.jobs() == []


def test_largest_prompt_comes_back_whole_and_is_abridged_in_lists(start_gateway):
    gateway = start_gateway(TWO_AGENTS)
    prompt = "$(reboot) `id` 界\r\n".ljust(MIB - 4, "x") + "\0."
    job = gateway.client.run(prompt, agent="echo")
    assert (job["result"] == prompt, job["result_truncated"]) == (True, False)
    gateway.client.run("short", agent="echo")
    short, long = gateway.client.items("/v1/jobs", limit=1)
    assert (short["prompt"], short["abridged"]) == ("short", False)
    assert (long["prompt"], long["abridged"]) == (prompt[:4096], True)


@pytest.mark.gateway_process
def test_idempotency_key_holds_across_a_kill(shell):
    first = shell.client.submit("echo once", idempotency_key="k")
    shell.stop(signal.SIGKILL)
    shell.start()
    assert shell.client.submit("echo once", idempotency_key="k")["id"] == first["id"]
    with pytest.raises(Conflict, match="another job"):
        shell.client.submit("echo other", idempotency_key="k")
    assert shell.client.get_job(first["id"], wait_s=60)["result"] == "once\n"
    assert len(shell.client.jobs()) == 1


def test_run_prints_the_result_and_exits_by_the_verdict(shell, gate, tmp_path):
    done = shell.run("run", "-", stdin="\ufeffpwd\r\necho two\r\n", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{tmp_path}\ntwo\n")
    failed = shell.run("run", "printf 'no\\033[2J' >&2; exit 3")
    assert failed.returncode == 1 and "exited with code 3: no<ESC>[2J" in failed.stderr
    late = shell.run("run", gate.hold, "--timeout", "0.5", "--json")
    job = json.loads(late.stdout)
    assert (late.returncode, job["state"]) == (124, "timeout")
    assert {"id", "state", "reason", "agent", "prompt", "result", "usage", "attempts"} <= set(job)


def test_detached_job_is_listed_shown_and_cancelled(shell, gate):
    job_id = shell.run("run", f"{gate.hold} # \x1b[2J", "--detach").stdout.strip()
    gate.reached()
    assert shell.run("jobs", "list").stdout.splitlines()[1].split()[:3] == [job_id, "running", "sh"]
    assert "# <ESC>[2J" in shell.run("jobs", "show", job_id).stdout
    assert json.loads(shell.run("jobs", "cancel", job_id, "--json").stdout)["cancelled_by"] == "owner"
    until(lambda: not gate.alive())


@pytest.mark.gateway_process
def test_run_waits_out_a_restart_of_the_gateway(shell, gate):
    with shell.spawn("run", f"{gate.hold}; echo still here") as command:
        try:
            gate.reached()
            shell.stop(signal.SIGKILL)
            shell.start()
        finally:
            gate.open()
        assert (command.stdout.read(), command.wait()) == ("still here\n", 0)
