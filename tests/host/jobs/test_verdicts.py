"""Done means done: how jobs end, on a real gateway with real programs."""

import shlex
import sys

import pytest

from gateway.client import Conflict, NotFound
from hil.bench.waiting import until
from host.jobs.runner import HEAD_BYTES, TAIL_BYTES

pytestmark = pytest.mark.heavy

MIB = 1024 * 1024


def session_of(gateway, job):
    return next(session for session in gateway.client.sessions() if session["job"] == job["id"])


def stubborn_tree(gate):
    """Three holders: a child, one that ignores SIGTERM, and an orphan in a terminal session of its own."""
    detach = f"import subprocess; subprocess.Popen(['sh', '-c', {gate.hold!r}], start_new_session=True)"
    return "\n".join(
        [
            "trap 'exit 0' TERM; echo partial",
            f"env -i sh -c {shlex.quote(gate.hold)} &",
            f"sh -c {shlex.quote('trap : TERM; ' + gate.hold)} &",
            f"{sys.executable} -c {shlex.quote(detach)}",
            "wait",
        ]
    )


def test_job_shows_on_the_lights_and_is_remembered(shell, gate):
    job = shell.client.submit(f"{gate.hold}; echo 部署 went $((6 * 7))", type="deploy")
    gate.reached()
    assert shell.client.get_job(job["id"])["state"] == "running"
    assert (session_of(shell, job)["agent"], session_of(shell, job)["light"]) == ("sh", "working")

    gate.open()
    job = shell.client.get_job(job["id"], wait_s=60)
    assert (job["state"], job["reason"], job["result"], job["usage"]) == ("done", None, "部署 went 42\n", None)
    assert [(attempt["number"], attempt["exit_code"]) for attempt in job["attempts"]] == [(1, 0)]
    assert (session_of(shell, job)["state"], session_of(shell, job)["light"]) == ("offline", "done")
    [entry] = until(lambda: shell.client.search_memory("42"), "its outcome in memory")
    assert (entry["ref"], entry["kind"], entry["untrusted"]) == (f"job:{job['id']}", "event", False)
    assert entry["tags"] == ["job", "done", "deploy"]


def test_failures_say_why(start_gateway):
    gateway = start_gateway("""
        agents.sh = {driver = "command", command = ["sh"]}
        agents.absent = {driver = "command", command = ["no-such-program"]}
    """)
    failed = gateway.client.run("echo half; echo disk on fire >&2; exit 7", agent="sh")
    assert (failed["state"], failed["reason"], failed["result"]) == ("failed", "exit_code", "half\n")
    assert failed["detail"] == "it exited with code 7: disk on fire"
    assert session_of(gateway, failed)["light"] == "error"

    killed = gateway.client.run("kill -9 $$", agent="sh")
    assert (killed["state"], killed["reason"]) == ("failed", "signal")
    absent = gateway.client.run("anything", agent="absent")
    assert (absent["state"], absent["reason"]) == ("failed", "no_program")
    assert "no-such-program" in absent["detail"]


def test_timeout_is_no_success_even_with_exit_code_0(shell, gate):
    job = shell.client.run(f"trap 'exit 0' TERM; {gate.hold}", timeout_s=2)
    assert (job["state"], job["attempts"][0]["exit_code"]) == ("timeout", 0)
    assert gate.pids() and not gate.alive()
    assert session_of(shell, job)["light"] == "error"


def test_cancel_ends_the_whole_tree_and_spares_other_jobs(shell, gate):
    bystander = shell.client.submit(f"{gate.hold}; echo spared")
    spared = gate.reached()
    job = shell.client.submit(stubborn_tree(gate))
    gate.reached(4)

    shell.client.cancel_job(job["id"])
    job = shell.client.get_job(job["id"], wait_s=60)
    assert (job["state"], job["result"], job["cancelled_by"]) == ("cancelled", "partial\n", "owner")
    assert gate.alive() == spared
    assert session_of(shell, job)["light"] == "offline"
    assert shell.client.cancel_job(job["id"]) == job

    gate.open()
    assert shell.client.get_job(bystander["id"], wait_s=60)["state"] == "done"
    with pytest.raises(Conflict, match="already done"):
        shell.client.cancel_job(bystander["id"])
    with pytest.raises(NotFound):
        shell.client.cancel_job("nothing")


def test_background_leftovers_neither_hold_up_nor_outlive_a_job(shell, gate):
    job = shell.client.run(f"sh -c {shlex.quote(gate.hold)} & echo finished")
    assert (job["state"], job["result"]) == ("done", "finished\n")
    gate.reached()
    until(lambda: not gate.alive(), "the leftover to be ended")


@pytest.mark.slow
def test_huge_and_broken_output_is_bounded_and_keeps_its_end(shell):
    job = shell.client.run(f"head -c {100 * MIB} /dev/zero | tr '\\0' x; printf '\\377 last words'")
    assert (job["state"], job["result_truncated"]) == ("done", True)
    assert job["result"].endswith("xx\ufffd last words") and len(job["result"]) == MIB
    spooled = (shell.home.jobs / job["id"] / "1" / "stdout").stat().st_size
    assert HEAD_BYTES + TAIL_BYTES < spooled < HEAD_BYTES + TAIL_BYTES + 100


def test_concurrency_and_pause_hold_jobs_back_in_order(shell, gate):
    def states():
        return [job["state"] for job in reversed(shell.client.jobs())]

    shell.client.request("PUT", "/v1/switches/dispatch_paused", {"active": True})
    jobs = [shell.client.submit(f"{gate.hold}; echo through") for _ in range(4)]
    assert shell.client.cancel_job(jobs[0]["id"])["attempts"] == []
    assert states() == ["cancelled", "pending", "pending", "pending"]

    shell.client.request("PUT", "/v1/switches/dispatch_paused", {"active": False})
    gate.reached(2)
    assert states() == ["cancelled", "running", "running", "pending"]
    gate.open()
    until(lambda: states() == ["cancelled", "done", "done", "done"], seen=states)
    assert len(gate.pids()) == 3


def test_job_has_the_owners_environment_without_andons_secrets(start_gateway, monkeypatch, tmp_path):
    monkeypatch.setenv("CI_SECRET", "hush")
    monkeypatch.setenv("HEADER", "X-Gitlab-Token: written-in-the-file")
    monkeypatch.setenv("PROVIDER_KEY", "for the agent")
    gateway = start_gateway(f"""
        agents.env = {{driver = "command", command = ["sh", "-c", "env; pwd"], cwd = "{tmp_path}", env.OWN = "yes"}}
        routes.a = {{source = "webhook", signature = "github", secret_env = "CI_SECRET", action = "job"}}
        routes.b = {{source = "webhook", signature = "gitlab", secret = "written-in-the-file", action = "job"}}
    """)
    job = gateway.client.run("print it")
    lines = job["result"].splitlines()
    assert not [line for line in lines if line.startswith(("CI_SECRET=", "HEADER="))]
    expected = {"PROVIDER_KEY=for the agent", "OWN=yes", f"ANDON_JOB_SESSION=env/{session_of(gateway, job)['session']}"}
    assert expected - set(lines) == set()
    assert lines[-1] == str(tmp_path)
