"""A folder on a worker is another project than the same path on the gateway's machine, which here it really is."""

import pytest

from tests.gateway.workers.conftest import data
from tests.memory.calls import AGENTS, LESSON, TASK, command, outcome
from tests.repositories import repository, worktree

pytestmark = pytest.mark.slow


def test_a_workers_repository_shares_with_its_worktrees_and_not_with_the_same_path_here(cluster):
    laptop = cluster.add("laptop", config=AGENTS)
    shop = repository(laptop.work / "shop")
    feature = worktree(shop, laptop.work / "feature")
    here = data(cluster.gateway, "memory", "add", f"{LESSON}!", "--project", ".", cwd=shop)["id"]
    there = data(laptop, "memory", "add", LESSON, "--project", ".", cwd=shop)["id"]
    job = cluster.ended(cluster.client.submit(TASK, agent="echo", host="laptop", cwd=str(feature)))
    assert job["entries"] == data(laptop, "memory", "context", TASK, cwd=feature)["entries"] == [there]
    assert cluster.client.memory_context(TASK, str(shop))["entries"] == [here]
    assert (outcome(cluster, job)["project"], outcome(cluster, job)["project_id"]) == ("shop", f"laptop:{shop}")

    by_name = [cluster.client.remember("Named", project=name)["project_id"] for name in ("shop", "laptop:shop")]
    assert by_name == [str(shop), f"laptop:{shop}"]
    assert [each["id"] for each in data(laptop, "memory", "search", "VPN", "--project", ".", cwd=feature)["items"]] == [
        there
    ]


def test_a_job_on_a_worker_that_is_told_of_or_fetches_an_untrusted_entry_is_untrusted(cluster):
    cluster.gateway.configure(
        cluster.gateway.home.config.read_text().replace("[memory]", "[memory]\ncontext_untrusted = true")
    )
    cluster.client.reload()
    laptop = cluster.add("laptop", config=AGENTS)
    entry = cluster.client.remember(LESSON, untrusted=True)["id"]
    script = f"{command('memory', 'show', entry)} && {command('memory', 'add', 'After', '--kind', 'lesson')}"
    for agent, prompt in (("echo", TASK), ("sh", script)):
        job = cluster.ended(cluster.client.submit(prompt, agent=agent, host="laptop", cwd=str(laptop.work)))
        assert LESSON in job["result"] and job["untrusted"] and outcome(cluster, job)["untrusted"]
    assert [each["untrusted"] for each in cluster.client.list_memory(kind="lesson")] == [True]
