"""A folder on a worker is another project than the same path on the gateway's machine, which here it really is."""

import pytest

from tests.gateway.workers.conftest import data
from tests.memory.calls import AGENTS, LESSON, TASK, command, outcome
from tests.repositories import repository, worktree

pytestmark = pytest.mark.slow


def test_a_workers_repository_shares_with_its_worktrees_and_not_with_the_same_path_here(site):
    laptop = site.add("laptop", config=AGENTS)
    shop = repository(laptop.work / "shop")
    feature = worktree(shop, laptop.work / "feature")
    here = data(site.gateway, "memory", "add", f"{LESSON}!", "--project", ".", cwd=shop)["id"]
    there = data(laptop, "memory", "add", LESSON, "--project", ".", cwd=shop)["id"]
    job = site.ended(site.client.submit(TASK, agent="echo", host="laptop", cwd=str(feature)))
    assert job["entries"] == data(laptop, "memory", "context", TASK, cwd=feature)["entries"] == [there]
    assert site.client.memory_context(TASK, str(shop))["entries"] == [here]
    assert (outcome(site, job)["project"], outcome(site, job)["project_id"]) == ("shop", f"laptop:{shop}")

    by_name = [site.client.remember("Named", project=name)["project_id"] for name in ("shop", "laptop:shop")]
    assert by_name == [str(shop), f"laptop:{shop}"]
    assert [each["id"] for each in data(laptop, "memory", "search", "VPN", "--project", ".", cwd=feature)["items"]] == [
        there
    ]


def test_a_job_on_a_worker_that_is_told_of_or_fetches_an_untrusted_entry_is_untrusted(site):
    site.gateway.configure(
        site.gateway.home.config.read_text().replace("[memory]", "[memory]\ncontext_untrusted = true")
    )
    site.client.reload()
    laptop = site.add("laptop", config=AGENTS)
    entry = site.client.remember(LESSON, untrusted=True)["id"]
    script = f"{command('memory', 'show', entry)} && {command('memory', 'add', 'After', '--kind', 'lesson')}"
    for agent, prompt in (("echo", TASK), ("sh", script)):
        job = site.ended(site.client.submit(prompt, agent=agent, host="laptop", cwd=str(laptop.work)))
        assert LESSON in job["result"] and job["untrusted"] and outcome(site, job)["untrusted"]
    assert [each["untrusted"] for each in site.client.list_memory(kind="lesson")] == [True]
