"""Which machine gets a job, and what a worker refuses."""

import json
import subprocess
import sys

import pytest

from gateway.client import Invalid
from hil.bench.waiting import until
from tests import repositories
from tests.gateway.workers.conftest import PATIENCE_S, cluster_in, data

pytestmark = pytest.mark.slow


def test_a_job_runs_on_the_named_host_in_its_first_folder(pair):
    job = data(pair.gateway, "run", "abc", "--on", "laptop", "--agent", "echo")
    assert (job["agent"], job["host"], job["cwd"], job["result"]) == (
        "echo@laptop",
        "laptop",
        str(pair.laptop.work),
        "abc",
    )
    assert job["receipt"] and job["attempts"][0]["host"] == "laptop"
    assert data(pair.laptop, "run", "abc", "--on", "server")["result"] == "cba"


def test_work_stays_on_the_machine_whose_folder_it_was_started_in(pair):
    (shop := pair.laptop.work / "shop").mkdir()
    there = data(pair.laptop, "run", "abc", "--agent", "echo", cwd=shop)
    assert (there["host"], there["cwd"], there["submitter"]) == ("laptop", str(shop), "owner@laptop")
    assert data(pair.gateway, "run", "abc", cwd=shop)["host"] == "server"
    assert data(pair.laptop, "route", "abc", cwd=shop)["agent"].endswith("@laptop")
    refused = pair.laptop.run("run", "abc", "--agent", "echo", cwd=pair.laptop.home.root)
    assert refused.returncode == 1 and "laptop allows jobs in" in refused.stderr


def test_what_a_worker_does_not_allow_is_refused_before_it_is_queued(pair):
    for fields, cause in (
        ({"host": "attic"}, "none named 'attic'; name one of server, laptop"),
        ({"host": "server", "agent": "hold"}, "server has no agent hold"),
        ({"host": "laptop", "cwd": f"{pair.laptop.work}/../laptop"}, "extend `folders`"),
        ({"host": "laptop", "cwd": f"{pair.laptop.work}-2"}, "extend `folders`"),
        ({"host": "laptop", "gates": ["test -e made; id"]}, "does not allow the gate"),
    ):
        with pytest.raises(Invalid, match=cause):
            pair.client.submit("abc", **fields)


def test_the_worker_itself_refuses_what_leads_out_of_its_folders(pair):
    (link := pair.laptop.work / "link").symlink_to(pair.laptop.home.root)
    for fields in ({"cwd": str(link)}, {"expect": ["../laptop/token"]}):
        job = pair.client.run("abc", agent="echo@laptop", **fields)
        assert (job["state"], job["reason"], job["result"]) == ("failed", "refused", None)
        assert str(pair.laptop.home.root) in job["detail"]


def test_a_failed_gate_goes_back_to_the_agent_on_the_worker(pair):
    job = pair.client.run("abc", agent="echo@laptop", gates=["test -e made"], gate_retries=1)
    assert (job["reason"], [attempt["cause"] for attempt in job["attempts"]]) == ("gate", ["submit", "gate"])
    (pair.laptop.work / "made").touch()
    again = pair.ended(pair.client.retry_job(job["id"]))
    assert (again["state"], again["verified"], again["host"]) == ("done", True, "laptop")


def test_a_worktree_is_made_in_the_workers_repository(pair):
    (below := pair.laptop.work / "repository/below").mkdir(parents=True)
    git = ["git", "-C", below.parent, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-qm", "First", "--allow-empty"], check=True)
    job = pair.client.run(".\n", agent="hold@laptop", cwd=str(below), worktree=True)
    tree = below.parent / ".andon/worktrees" / job["id"]
    assert (job["worktree"]["path"], job["worktree"]["kept"], (tree / "below/..runs").exists()) == (
        str(tree),
        True,
        True,
    )


def test_a_megabyte_goes_there_and_back_with_what_memory_holds(pair):
    lesson = pair.client.remember("Zebra migrations need the lock table first", kind="lesson")
    job = pair.client.run("Run the zebra migrations", agent="echo@laptop")
    assert lesson["text"] in job["result"] and lesson["id"] in job["entries"]
    prompt = "仓" * 340_000
    job = pair.laptop.client.run(prompt, agent="echo@laptop", context=False)
    assert job["result"] == "".join(piece["text"] for piece in pair.laptop.client.job_output(job["id"])) == prompt


def test_a_goal_takes_all_its_turns_on_the_worker(pair):
    goal = pair.client.start_goal("never enough", host="laptop", agent="echo", expect=["absent"], budget={"turns": 2})
    until(lambda: pair.client.get_goal(goal["id"])["state"] != "active", "the goal to end")
    assert [job["agent"] for job in pair.client.jobs() if job["goal"] == goal["id"]] == ["echo@laptop"] * 2


def test_an_agent_on_a_worker_delegates_in_its_own_folder_there(pair):
    script = (
        "import json, os; from gateway.client import Client; from gateway.home import Home;"
        "client = Client(token=Home.locate().agent_token.read_text().strip());"
        "body = {'task': {'description': 'abc', 'agent': 'echo'}, 'pid': os.getpid()};"
        "print(json.dumps(client.request('POST', '/v1/delegations', body)))"
    )
    said = subprocess.check_output([sys.executable, "-c", script], env=pair.laptop.environment, cwd=pair.laptop.work)
    job = pair.ended(json.loads(said))
    assert (job["state"], job["agent"], job["cwd"], job["permissions"]) == (
        "done",
        "echo@laptop",
        str(pair.laptop.work),
        "ask",
    )


def test_a_jobs_request_on_the_worker_turns_its_light_amber_and_is_answered_at_the_desk(pair):
    asking = {"session_id": "s", "hook_event_name": "PermissionRequest", "tool_name": "Bash"}
    job = pair.client.submit(json.dumps(asking | {"tool_input": {"command": "make it"}}), agent="asker")
    [ask] = until(pair.client.asks, "the job's ask", PATIENCE_S)
    assert pair.session(job=job["id"], state="waiting")["id"] == ask["session_id"]
    pair.client.answer(ask["id"], "allow")
    assert '"allow"' in pair.ended(job)["result"]
    pair.session(job=job["id"], host="laptop", light="done", project="laptop:laptop-work")


def test_a_checkout_on_the_worker_is_removed_unless_a_pending_job_needs_it(pair):
    repository = repositories.with_a_file(pair.laptop.work / "needed")
    untouched = pair.client.run("abc", agent="echo@laptop", cwd=str(repository), worktree=True)
    assert (untouched["worktree"]["kept"], [*repository.glob(".andon/worktrees/*/")]) == (False, [])

    signal = repository.parent / "needed-go"
    first = pair.hold(pair.laptop, signal, cwd=str(repository), worktree=True)
    pair.gateway.run("pause", "on")
    try:
        second = pair.client.submit("abc", agent="echo@laptop", cwd=first["worktree"]["path"])
        signal.touch()
        assert pair.ended(first)["worktree"]["kept"]
    finally:
        pair.gateway.run("pause", "off")
    assert pair.ended(second)["state"] == "done"


def test_a_job_from_outside_gets_an_empty_folder_on_the_worker_too(tmp_path):
    with cluster_in(
        tmp_path.resolve(), 'routes.ci = {source = "mqtt", action = "job", agent = "sh@laptop"}'
    ) as cluster:
        laptop = cluster.add("laptop", config='agents.sh = {driver = "command", command = ["sh"]}')
        job = cluster.ended({"id": cluster.client.test_route("ci", "pwd; ls -A", run=True)["job"]})
    assert (job["result"], job["permissions"]) == (f"{laptop.home.root}/work/ci-{job['id']}\n", "ask")
