"""Sessions are never mixed up, and no light moves."""

import subprocess

import psutil

from hil.bench.waiting import until
from host.desk.sessions.records import slotted
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.jobs.queries import is_running


async def test_two_agents_in_one_folder_keep_their_own_states(desk):
    desk.restart(discover=True)
    first, second = desk.launch(), desk.launch()
    await desk.hook(first, "working", "a", cwd=str(desk.folder))
    await desk.hook(second, "waiting", "b", cwd=str(desk.folder))
    await desk.hook(first, "done", "a", cwd=str(desk.folder))
    await desk.advance(20)
    assert desk.lights() == {0: "done", 1: "waiting"}


async def test_nested_agent_neither_changes_nor_ends_its_parent(desk):
    desk.restart(discover=True)
    outer = desk.launch()
    await desk.hook(outer, "working", "outer")
    inner = psutil.Process(outer.start("(exec -a claude bash -c 'sleep 600; :')"))
    [hook] = until(inner.children)
    until(lambda: hook.name() == "sleep")
    await desk.advance(20)
    assert desk.lights() == {0: "working"}
    assert (await desk.report("done", "inner", reporter_pid=hook.pid)).pid == inner.pid
    outer.end(inner.pid)
    await desk.look()
    assert [(s.session, s.state) for s in slotted(desk.store)] == [("outer", "working"), ("inner", "offline")]


async def test_same_path_name_and_pid_on_another_host_is_another_session(desk):
    agent = desk.launch()
    await desk.hook(agent, "done", cwd="/srv/app")
    await desk.report("offline")
    server = Sessions(desk.store, "server", desk.sessions.settings, desk.sessions.find_process, is_running)
    await server.report(Report(agent="claude", session="s", state="waiting", cwd="/srv/app", pid=agent.pid))
    agent.process.kill()
    agent.process.wait()
    await desk.look()
    assert [(s.slot, s.host, s.light) for s in slotted(desk.store)] == [(0, "desk", "done"), (1, "server", "waiting")]


async def test_no_light_moves_on_a_cd_a_neighbour_s_exit_or_a_restart(desk):
    project = desk.folder / "shop"
    subprocess.run(["git", "init", "--quiet", "--initial-branch=fix/cart", project], check=True)
    neighbour, agent = desk.launch(), desk.launch()
    await desk.hook(neighbour, "working", "neighbour")
    await desk.hook(agent, "working", cwd=str(project / "src"))
    await desk.hook(agent, "waiting", cwd="/usr")
    neighbour.process.kill()
    neighbour.process.wait()
    await desk.advance(70)
    desk.restart(discover=True)
    await desk.advance(20)
    assert desk.lights() == {1: "waiting"}
    assert (desk.session().project, desk.session().branch, desk.session().cwd) == ("shop", "fix/cart", "/usr")


async def test_cleared_conversation_keeps_its_terminal_s_light(desk):
    agent = desk.launch()
    await desk.hook(agent, "done", "before")
    await desk.hook(agent, "offline", "before")
    await desk.hook(agent, "idle", "after")
    assert desk.lights() == {0: "idle"}


async def test_hook_from_a_shared_server_belongs_to_the_terminal_in_its_folder(desk):
    first = desk.launch("codex")
    server = psutil.Process(first.start("(exec -a codex bash -c 'sleep 600; :' --managed-daemon)"))
    [hook] = until(server.children)
    desk.folder /= "other"
    desk.folder.mkdir()
    second = desk.launch("codex")

    async def bound_pid(session):
        report = Report(agent="codex", session=session, state="working", cwd=str(desk.folder), reporter_pid=hook.pid)
        return (await desk.sessions.report(report)).pid

    assert await bound_pid("alone") == second.pid
    desk.launch("codex")
    assert await bound_pid("one of two") is None


async def test_hook_that_trails_its_agent_s_exit_sets_the_light_and_revives_nothing(desk):
    agent = desk.launch()
    await desk.hook(agent, "working")
    await desk.hook(agent, "offline")
    await desk.hook(desk.launch("sh"), "error")
    assert (desk.session().state, desk.lights()) == ("offline", {0: "error"})
