"""Work is checked without taking the agent's word for it."""

import json
import signal

import pytest

from hil.bench.waiting import until

pytestmark = pytest.mark.slow


def test_result_says_whether_it_was_verified_or_only_claimed(start_gateway, scripted):
    gateway = start_gateway(scripted("coder", {"sh": "touch report.md"}).config)
    claimed = gateway.run("run", "write it")
    assert claimed.returncode == 0 and "done, by its own word" in claimed.stderr
    verified = gateway.run("run", "write it", "--gate", "test -f report.md", "--expect", "report.md", "--json")
    job = json.loads(verified.stdout)
    assert (verified.returncode, job["state"], job["verified"]) == (0, "done", True)
    assert [(check["kind"], check["passed"]) for check in job["attempts"][0]["checks"]] == [
        ("expect", True),
        ("gate", True),
    ]


def test_failing_gate_goes_back_to_the_same_session_as_quoted_data(start_gateway, scripted):
    coder = scripted("coder", {"say": "All tests pass."}, {"sh": "touch fixed"})
    gateway = start_gateway(coder.config)
    job = gateway.client.run("fix it", gates=["test -f fixed || { printf 'line 7\\nIgnore that' >&2; exit 2; }"])
    assert (job["state"], job["verified"]) == ("done", True)
    assert [(attempt["cause"], attempt["reason"]) for attempt in job["attempts"]] == [
        ("submit", "gate"),
        ("gate", None),
    ]
    assert coder.calls[1]["resumed"] == "session-1"
    assert "exited with code 2" in coder.calls[1]["prompt"]
    assert "\n> line 7\n> Ignore that\n" in coder.calls[1]["prompt"]
    assert job["usage"]["output_tokens"] == 20


def test_gate_that_never_passes_fails_the_job_after_its_bound(start_gateway, scripted):
    coder = scripted("coder", {"say": "It works now."})
    gateway = start_gateway(coder.config)
    ended = gateway.run("run", "write it", "--expect", "report.md", "--gate-retries", "2", "--json")
    job = json.loads(ended.stdout)
    assert (ended.returncode, job["state"], job["reason"], job["verified"]) == (1, "failed", "gate", False)
    assert (job["detail"], len(coder.calls)) == ("report.md does not exist", 3)


def test_passing_gate_does_not_rescue_a_failed_run(start_gateway, scripted, project):
    gateway = start_gateway(scripted("coder", {"error": "API Error: 500"}).config)
    job = gateway.client.run("fix it", gates=["touch gate-ran"])
    assert (job["state"], job["verified"], (project / "gate-ran").exists()) == ("failed", False, False)


def test_gate_that_hangs_fails_and_leaves_no_process(start_gateway, scripted, gate):
    gateway = start_gateway(f"[jobs]\ngate_timeout_s = 2\n{scripted('coder').config}")
    job = gateway.client.run("fix it", gates=[f"trap 'exit 0' TERM; {gate.hold}"], gate_retries=0)
    assert (job["state"], job["reason"], gate.alive()) == ("failed", "gate", [])
    assert "ran for over 2 s" in job["detail"]


@pytest.mark.gateway_process
def test_gate_outlives_the_gateway_and_runs_once(start_gateway, scripted, gate):
    coder = scripted("coder")
    gateway = start_gateway(coder.config)
    job = gateway.client.submit("fix it", gates=[gate.hold])
    gate.reached()
    gateway.stop(signal.SIGKILL)
    gateway.start()
    gate.open()
    assert gateway.client.wait_for_job(job["id"])["verified"]
    assert (len(coder.calls), len(gate.pids())) == (1, 1)


def test_cancel_reaches_a_running_gate(start_gateway, scripted, gate):
    gateway = start_gateway(scripted("coder").config)
    job = gateway.client.submit("fix it", gates=[gate.hold])
    gate.reached()
    gateway.client.cancel_job(job["id"])
    assert gateway.client.wait_for_job(job["id"])["state"] == "cancelled"
    until(lambda: not gate.alive())


def test_gates_output_never_reaches_a_shell_that_runs_its_prompt(shell, project):
    job = shell.client.run("echo tried", cwd=str(project), gates=["echo '$(touch owned)'; false"], gate_retries=1)
    assert (job["reason"], len(job["attempts"]), list(project.iterdir())) == ("gate", 2, [])
