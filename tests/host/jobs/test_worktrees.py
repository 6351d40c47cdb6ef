"""Parallel jobs in checkouts of their own, with real git."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gateway.client import Invalid
from hil.bench.waiting import until
from tests.repositories import COMMIT, git, slow_checkout

pytestmark = pytest.mark.heavy

HIDING = {
    "status.showUntrackedFiles": "no",
    "core.ignoreStat": "true",
    "core.fileMode": "false",
    "diff.ignoreSubmodules": "all",
    "branch.autoSetupMerge": "always",
    "color.ui": "always",
    "column.ui": "always",
}


def test_parallel_jobs_share_no_checkout(shell, repository, gate):
    jobs = [
        shell.client.submit(f"echo {word} > name; {gate.hold}; cat name", cwd=str(repository / "src"), worktree=True)
        for word in ("one", "two")
    ]
    gate.reached(2)
    gate.open()
    jobs = [shell.client.wait_for_job(job["id"]) for job in jobs]
    assert [job["result"] for job in jobs] == ["one\n", "two\n"]
    assert [Path(job["worktree"]["path"], "src/name").read_text() for job in jobs] == ["one\n", "two\n"]
    assert ((repository / "src/name").read_text(), git(repository, "status", "--porcelain")) == ("original\n", "")


def test_a_jobs_light_and_asks_name_its_own_checkout_and_branch(shell, repository, gate):
    job = shell.client.submit(gate.hold, cwd=str(repository / "src"), worktree=True)
    gate.reached()
    [session] = shell.client.sessions()
    own, branch = Path(job["worktree"]["path"]), job["worktree"]["branch"]
    assert (session["project"], session["branch"], session["cwd"]) == (repository.name, branch, str(own / "src"))

    def edit(path):
        names = (session["agent"], session["session"])
        return shell.client.ask(*names, "Edit", "edit name", action="edit", paths=[str(path / "src/name")])

    inside, outside = edit(own), edit(repository)
    assert (inside["project"], inside["folder"], inside["branch"]) == (repository.name, str(own / "src"), branch)
    assert (inside["began_in"], inside["risk"], outside["risk"]) == (None, "L2", "L3")
    gate.open()
    shell.client.wait_for_job(job["id"])
    assert (own.exists(), [each["branch"] for each in shell.client.sessions()]) == (False, [branch])


def test_untouched_worktree_is_removed_and_a_commit_is_kept(shell, repository):
    assert shell.run("run", "ls", "--worktree", cwd=repository).returncode == 0
    assert len(git(repository, "worktree", "list").splitlines()) == len(git(repository, "branch").splitlines()) == 1

    ended = shell.run("run", COMMIT, "--worktree", cwd=repository)
    branch = shell.client.jobs()[0]["worktree"]["branch"]
    assert f"on the branch {branch}" in ended.stderr
    assert git(repository, "log", "--format=%s", branch) == "Second\nFirst\n"


def test_worktree_needs_a_repository_with_a_commit(shell, project):
    with pytest.raises(Invalid, match="in no git repository"):
        shell.client.submit("ls", cwd=str(project), worktree=True)
    git(project, "init")
    job = shell.client.run("ls", cwd=str(project), worktree=True)
    assert (job["state"], job["reason"]) == ("failed", "no_worktree")
    assert "first commit" in job["detail"]


def checkouts_and_branches(repository):
    listed = git(repository, "worktree", "list", "--porcelain").count("worktree /")
    folders = len([*repository.glob(".andon/worktrees/*/")])
    return listed - 1, folders, len(git(repository, "for-each-ref", "refs/heads/andon").splitlines())


@pytest.mark.slow
def test_no_setting_of_the_owner_s_hides_a_job_s_work(shell, repository, tmp_path):
    (tmp_path / "excluded").write_text("*.txt\n")
    for key, value in (HIDING | {"core.excludesFile": tmp_path / "excluded"}).items():
        git(repository, "config", key, value)
    for work, proof in [
        ("echo new > report.md", "test -s report.md"),
        ("echo new > notes.txt", "test -s notes.txt"),
        ("echo changed! > src/name", "grep -q changed src/name"),
        ("git update-index --skip-worktree src/name; echo changed > src/name", "grep -q changed src/name"),
        ("chmod +x src/name", "test -x src/name"),
        ("mkdir output", "test -d output"),
        ("echo staged > new; git add new; rm new", "git cat-file -e :new"),
        (f"git checkout -q --detach; {COMMIT}; git checkout -q -", "git log -g --format=%s | grep -q Second"),
        ('git worktree lock "$PWD"', "true"),
    ]:
        job = shell.client.run(f"{work}; echo ok", cwd=str(repository), worktree=True)
        assert (job["state"], job["worktree"]["kept"]) == ("done", True), work
        subprocess.run(proof, shell=True, cwd=job["worktree"]["path"], check=True)

    before = checkouts_and_branches(repository)
    job = shell.client.run("cp src/name copy; cat copy > src/name; rm -v copy", cwd=str(repository), worktree=True)
    assert (job["state"], job["worktree"]["kept"], checkouts_and_branches(repository)) == ("done", False, before)


def test_git_variables_that_the_gateway_inherited_lead_it_to_no_other_repository(shell, repository, tmp_path):
    git(tmp_path, "init", "other")
    shell.stop()
    shell.environment |= {"GIT_DIR": str(tmp_path / "other/.git"), "GIT_INDEX_FILE": str(tmp_path / "index")}
    shell.start()
    job = shell.client.run("cat src/name", cwd=str(repository), worktree=True)
    assert (job["result"], checkouts_and_branches(repository)) == ("original\n", (0, 0, 0))


@pytest.mark.parametrize("has_begun", [True, False])
def test_a_checkout_stays_for_the_job_that_was_delegated_in_it(start_gateway, repository, gate, has_begun):
    hand_on = (
        "import os; from gateway.client import Client;"
        "task = {'description': 'go', 'agent': 'helper'};"
        "Client().request('POST', '/v1/delegations', {'task': task, 'pid': os.getpid()})"
    )
    helper = json.dumps(["sh", "-c", f"{gate.hold}; echo helped | tee help"])
    gateway = start_gateway(
        f'agents.sh = {{driver = "command", command = ["sh"]}}\n'
        f'agents.helper = {{driver = "command", command = {helper}, concurrency = 1}}'
    )
    if not has_begun:
        gateway.client.submit("takes its only place", agent="helper", cwd=str(repository.parent))
        gate.reached()
    script = f'{sys.executable} -c "{hand_on}" && until [ -e {gate.runs} ]; do sleep 0.05; done; echo ok'
    parent = gateway.client.run(script, agent="sh", cwd=str(repository), worktree=True)
    gate.open()
    child = gateway.client.wait_for_job(gateway.client.jobs()[0]["id"])
    assert (parent["state"], child["parent"], child["state"]) == ("done", parent["id"], "done")
    assert Path(parent["worktree"]["path"], "help").read_text() == "helped\n"


def test_a_checkout_stays_while_a_process_is_in_it(shell, repository, gate):
    job = shell.client.submit(gate.hold, cwd=str(repository), worktree=True)
    gate.reached()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=job["worktree"]["path"]):
        gate.open()
        assert shell.client.wait_for_job(job["id"])["worktree"]["kept"]
    assert Path(job["worktree"]["path"], "src/name").exists()


@pytest.mark.slow
@pytest.mark.gateway_process
@pytest.mark.parametrize("victims", ["gateway and git", "gateway", "git"])
def test_a_kill_during_the_checkout_leaves_the_agent_a_whole_one(shell, repository, gate, victims):
    slow_checkout(repository, gate, files=200)
    job = shell.client.submit("ls slow | wc -l", cwd=str(repository), worktree=True)
    held = psutil.Process(gate.reached()[0])
    checking_out = [held, *(parent for parent in held.parents() if parent.pid != os.getpid())]
    checking_out = checking_out[: [process.pid for process in checking_out].index(shell.process.pid)]
    if "gateway" in victims:
        shell.stop(signal.SIGKILL)
    if "git" in victims:
        for process in reversed(checking_out):
            process.kill()
    if "gateway" in victims:
        shell.start()
    until(lambda: len(gate.pids()) > 1 or shell.client.get_job(job["id"])["ended_at"], "another checkout")
    gate.open()
    job = shell.client.wait_for_job(job["id"])
    assert (job["state"], job["result"].strip()) == ("done", "200")
    assert checkouts_and_branches(repository) == (0, 0, 0)


def test_a_checkout_that_an_earlier_release_left_half_made_is_not_worked_in(shell, repository):
    shell.run("pause", "on")
    job = shell.client.submit("ls", cwd=str(repository), worktree=True)
    git(repository, "worktree", "add", "--no-checkout", "-b", job["worktree"]["branch"], job["worktree"]["path"])
    shell.run("pause", "off")
    job = shell.client.wait_for_job(job["id"])
    assert (job["state"], job["reason"], job["worktree"]["kept"]) == ("failed", "no_worktree", True)
    assert "half checked out" in job["detail"]


def test_a_retry_goes_on_from_the_branch_of_a_checkout_that_was_deleted_by_hand(shell, repository):
    job = shell.client.run(f"git log --format=%s; {COMMIT}", cwd=str(repository), worktree=True)
    subprocess.run(["rm", "-rf", job["worktree"]["path"]], check=True)
    shell.client.retry_job(job["id"])
    assert shell.client.wait_for_job(job["id"])["result"] == "Second\nFirst\n"
    assert git(job["worktree"]["path"], "branch", "--show-current").strip() == job["worktree"]["branch"]
    assert checkouts_and_branches(repository) == (1, 1, 1)
