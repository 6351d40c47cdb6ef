"""A real CLI runs on a worker, and its requests show at the gateway."""

import pytest
import tomlkit

from hil.bench.waiting import until
from tests.gateway.workers.conftest import site_in
from tests.real_agents.model_server import ModelServer
from tests.real_agents.test_claude_dialogs import COMMENT, DIALOG, choose
from tests.real_agents.workstation import PATIENCE_S, Workstation


@pytest.fixture
def worker(tmp_path):
    """The gateway's site, and Claude Code on a machine that has joined it."""
    (user := tmp_path.resolve() / "user").mkdir()
    with site_in(tmp_path.resolve()) as site, ModelServer() as model:
        invitation, _ = site.invite("laptop")
        laptop = site.prepare("laptop")
        with Workstation("claude", user, laptop, model) as desk:
            laptop.configure(tomlkit.dumps({"agents": {"claude": {"driver": "claude", **desk.profile.agent}}}))
            own = {name: value for name, value in laptop.environment.items() if name.startswith("GATEWAY_")}
            laptop.environment = desk.env | own
            assert laptop.run("worker", "join", "--folder", str(desk.project), stdin=invitation).returncode == 0
            laptop.start()
            site.await_state("laptop", "online")
            yield site, desk


def test_claude_asks_the_desk_from_a_worker_and_goes_on_in_its_session_there(worker):
    site, desk = worker
    model = desk.model
    model.call = desk.profile.shell_call("touch made.txt")
    job = site.client.submit("Do the scripted task")
    [ask] = until(site.client.asks, "the ask", PATIENCE_S)
    assert (ask["text"], ask["agent"], ask["project"]) == ("touch made.txt", "claude@laptop", "laptop:project")
    site.client.answer(ask["id"], "allow")
    ended = site.ended(job)
    assert ended["state"] == "done" and ended["usage"] and (desk.project / "made.txt").exists()

    model.call = None
    assert site.ended(site.client.reply_to_job(job["id"], "And the second step"))["state"] == "done"
    assert any("Do the scripted task" in each and "the second step" in each for each in model.requests)


def test_a_no_with_a_comment_on_a_worker_takes_the_ask_from_the_desk(worker):
    site, desk = worker
    desk.model.call = desk.profile.shell_call("touch made.txt")
    desk.open_terminal()
    [ask] = until(site.client.asks, "the ask", PATIENCE_S)
    desk.until(lambda: desk.shows(DIALOG), "the dialog")
    desk.model.may_answer.clear()
    choose(desk, "No", COMMENT)
    assert site.client.get_ask(ask["id"], PATIENCE_S)["state"] == "withdrawn"
    site.session(host="laptop", state="working")
