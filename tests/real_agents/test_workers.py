"""A real CLI runs on a worker, and its requests show at the gateway."""

import pytest
import tomlkit

from hil.bench.waiting import until
from tests.gateway.workers.conftest import cluster_in
from tests.real_agents.model_server import ModelServer
from tests.real_agents.test_claude_dialogs import COMMENT, DIALOG, choose
from tests.real_agents.workstation import PATIENCE_S, Workstation


@pytest.fixture
def worker(tmp_path):
    """A gateway, and Claude Code on a machine that has joined it."""
    (user := tmp_path.resolve() / "user").mkdir()
    with cluster_in(tmp_path.resolve()) as cluster, ModelServer() as model:
        invitation, _ = cluster.invite("laptop")
        laptop = cluster.prepare("laptop")
        with Workstation("claude", user, laptop, model) as desk:
            laptop.configure(tomlkit.dumps({"agents": {"claude": {"driver": "claude", **desk.profile.agent}}}))
            own = {name: value for name, value in laptop.environment.items() if name.startswith("GATEWAY_")}
            laptop.environment = desk.env | own
            assert laptop.run("worker", "join", "--folder", str(desk.project), stdin=invitation).returncode == 0
            laptop.start()
            cluster.await_state("laptop", "online")
            yield cluster, desk
            laptop.stop()  # it has the workstation's environment, and would be killed with the CLI


def test_claude_asks_the_desk_from_a_worker_and_goes_on_in_its_session_there(worker):
    cluster, desk = worker
    model = desk.model
    model.call = desk.profile.shell_call("touch made.txt")
    job = cluster.client.submit("Do the scripted task")
    [ask] = until(cluster.client.asks, "the ask", PATIENCE_S)
    assert (ask["text"], ask["agent"], ask["project"]) == ("touch made.txt", "claude@laptop", "laptop:project")
    cluster.client.answer(ask["id"], "allow")
    ended = cluster.ended(job)
    assert ended["state"] == "done" and ended["usage"] and (desk.project / "made.txt").exists()

    model.call = None
    assert cluster.ended(cluster.client.reply_to_job(job["id"], "And the second step"))["state"] == "done"
    assert any("Do the scripted task" in each and "the second step" in each for each in model.requests)


def test_a_no_with_a_comment_on_a_worker_takes_the_ask_from_the_desk(worker):
    cluster, desk = worker
    desk.model.call = desk.profile.shell_call("touch made.txt")
    desk.open_terminal()
    [ask] = until(cluster.client.asks, "the ask", PATIENCE_S)
    desk.until(lambda: desk.shows(DIALOG), "the dialog")
    desk.model.may_answer.clear()
    choose(desk, "No", COMMENT)
    assert cluster.client.get_ask(ask["id"], PATIENCE_S)["state"] == "withdrawn"
    cluster.session(host="laptop", state="working")


def test_a_prompt_and_an_interrupt_reach_claude_on_a_worker(worker):
    cluster, desk = worker
    client = cluster.client
    desk.model.may_answer.clear()
    desk.open_terminal()
    slot = cluster.session(host="laptop", state="working")["slot"]
    desk.until(desk.model.asked.is_set, "the turn to begin")
    regretted = client.say(slot, "Then deploy it", wait_s=PATIENCE_S)
    assert (regretted["state"], "behind the turn" in regretted["note"]) == ("queued", True)
    client.cancel_prompt(regretted["id"])
    assert client.get_prompt(regretted["id"], PATIENCE_S)["state"] == "cancelled"
    assert client.interrupt(slot, wait_s=PATIENCE_S)["state"] == "delivered"
    desk.model.may_answer.set()
    assert client.get_prompt(client.say(slot, "Count the carts")["id"], PATIENCE_S)["state"] == "delivered"
    cluster.session(host="laptop", state="done")
    assert any("Count the carts" in each for each in desk.model.requests)
    assert not any("deploy it" in each for each in desk.model.requests)
