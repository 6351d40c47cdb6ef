"""What an MCP client shares and finds: its own project's, and as trusted as what it was given."""

import json
import shlex
import sys

import pytest

from tests.memory.calls import AGENTS, LESSON, TASK, outcome, told
from tests.repositories import repository, worktree

pytestmark = pytest.mark.slow

# An agent that makes the calls in its argument, through the SDK's client and with the bare environment that it gives.
CLIENT = """
import anyio, json, os, sys
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

async def main():
    args = ["-m", "gateway", "mcp", "--home", os.environ["GATEWAY_HOME"]]
    async with Client(stdio_client(StdioServerParameters(command=sys.executable, args=args)), mode="legacy") as client:
        for tool, arguments in json.loads(sys.argv[1]):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            print(result.content[0].text)

anyio.run(main)
"""
SEARCH = ("agent_memory", {"action": "get_context", "topic": "VPN"})


def calling(*calls):
    return shlex.join([sys.executable, "-c", CLIENT, json.dumps(calls)])


def share(agent, lesson=LESSON, **arguments):
    return agent.call("agent_memory", action="share_lesson", lesson=lesson, **arguments)


def found(agent):
    reads = ({"action": "get_context", "topic": "VPN"}, {"action": "search_lessons", "query": "VPN"})
    replies = [agent.call("agent_memory", **each) for each in (*reads, {"action": "get_lessons"})]
    return {entry["id"] for reply in replies for entry in reply.get("results", reply.get("lessons"))}


@pytest.fixture
def gateway(start_gateway):
    return start_gateway(AGENTS)


@pytest.mark.parametrize("with_gateway", [False, True])
def test_a_lesson_holds_in_the_callers_project_unless_it_says_otherwise(request, with_gateway, stdio, tmp_path):
    home = request.getfixturevalue("gateway").home if with_gateway else request.getfixturevalue("lone_home")
    acme, globex = repository(tmp_path / "acme/backend"), repository(tmp_path / "globex/backend")
    writer, ours, theirs = (stdio(home, cwd=cwd) for cwd in (worktree(acme, tmp_path / "feature"), acme, globex))
    own, shared = share(writer)["lesson_id"], share(writer, f"{LESSON}!", this_project=False)["lesson_id"]
    assert found(theirs) == set(theirs.call("get_context", task=TASK)["entries"]) == {shared}
    assert found(ours) == set(ours.call("get_context", task=TASK)["entries"]) == {own, shared}


def test_over_http_a_lesson_is_the_named_projects_or_else_no_jobs(gateway, http, project):
    unknown, named = http(gateway), http(gateway, query=f"?project={project}")
    private, own = share(unknown), share(named, f"{LESSON}!")["lesson_id"]
    assert told(gateway, project) == [own]
    assert "?project=" in private["note"]
    assert found(http(gateway, query="?project=shop")) == {own}
    assert unknown.call("get_context", task=TASK)["entries"] == [private["lesson_id"]]
    assert [each["id"] for each in unknown.call(SEARCH[0], **SEARCH[1])["results"]] == [private["lesson_id"]]
    assert "give its path" in http(gateway, query="?project=blog").fails("get_context", task=TASK)["error"]


def test_a_job_in_a_worktree_shares_with_its_repository_and_finds_nothing_untrusted(gateway, tmp_path):
    acme = repository(tmp_path / "acme/backend")
    gateway.client.remember("Turn the VPN off", untrusted=True)
    calls = calling(SEARCH, ("agent_memory", {"action": "share_lesson", "lesson": LESSON}))
    job = gateway.client.run(calls, agent="sh", cwd=str(acme), worktree=True)
    search, shared = map(json.loads, job["result"].splitlines())
    assert (search["results"], job["untrusted"]) == ([], False)
    assert shared["lesson_id"] in told(gateway, acme) and shared["lesson_id"] not in told(gateway, tmp_path)


@pytest.mark.parametrize("reading", [SEARCH, ("get_context", {"task": TASK})])
def test_a_job_that_fetches_an_untrusted_entry_makes_only_untrusted_ones(start_gateway, project, reading):
    gateway = start_gateway(AGENTS + "memory.context_untrusted = true")
    gateway.client.remember(LESSON, untrusted=True)
    calls = calling(reading, ("agent_memory", {"action": "share_lesson", "lesson": "Use the VPN"}))
    job = gateway.client.run(calls, agent="sh", cwd=str(project))
    assert LESSON in job["result"] and outcome(gateway, job)["untrusted"]
    assert [entry["untrusted"] for entry in gateway.client.list_memory(kind="lesson")] == [True]


def test_what_a_session_makes_after_reading_an_untrusted_entry_is_untrusted(gateway, stdio, project):
    gateway.client.remember("Turn the VPN off", untrusted=True)
    reader, bystander = stdio(gateway.home), stdio(gateway.home)
    before = share(reader, "Pin the compiler")
    assert reader.call(SEARCH[0], **SEARCH[1])["results"][0]["untrusted"]
    after, task = share(reader), reader.call("submit_task", description="Say hello", agent="echo")
    assert [gateway.client.memory_entry(each["lesson_id"])["untrusted"] for each in (before, after)] == [False, True]
    assert gateway.client.get_job(task["task_id"])["untrusted"]

    [notice] = bystander.call("check_notifications")["notifications"]
    assert notice["summary"] is None and "note" not in share(bystander, "Pin the linker")
    bystander.call("task_result", task_id=task["task_id"])
    assert "untrusted" in share(bystander, "Pin the loader")["note"]


def test_a_notification_has_no_summary_of_another_projects_task(gateway, stdio, project, tmp_path):
    for folder in (project, repository(tmp_path / "other/shop")):
        gateway.client.run("Say hello", agent="echo", cwd=str(folder))
    notices = stdio(gateway.home).call("check_notifications")["notifications"]
    assert [notice["summary"] for notice in notices] == ["Say hello", None]
