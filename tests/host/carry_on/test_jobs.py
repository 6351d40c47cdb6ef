"""Another agent goes on with a session's work."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.agents import carried_on
from gateway.client import Client
from gateway.team import waker
from hil.bench.waiting import until
from host.base.errors import AndonError
from host.team.listener import Listener
from host.team.records import TeamCaller
from tests import repositories
from tests.gateway.team.scratch_team import ScratchTeam
from tests.gateway.test_ask_secrets import token_of
from tests.host.carry_on.conftest import TASK

OWN_RESUME = "Your claude.ai usage limit has reset. Continue the task you were working on when the limit was reached."


def test_the_command_has_another_agent_go_on_in_the_same_folder(start_desk, scripted, tmp_path):
    spare = scripted("spare", cwd=str(tmp_path))
    desk = start_desk(spare.config)
    desk.report("working", prompt=TASK)
    desk.report("done", message="I began with the lexer.")
    desk.report("working", prompt="Keep it small")
    desk.report("limited")
    (desk.folder / "src/name").write_text("half done\n")
    desk.gateway.run("memory", "add", "The parser's zebra cache must be bounded", cwd=desk.folder)

    made = json.loads(desk.gateway.run("carry-on", "0", "--json").stdout)

    job = desk.ended(made)
    assert (job["state"], job["agent"], job["worktree"], job["timeout_s"]) == ("done", "spare", None, 7200)
    (call,) = spare.calls
    assert call["cwd"] == str(desk.folder)
    for told in (f"\n{TASK}\n", "\nKeep it small\n", "\n> I began with the lexer.", "\n> +half done", "be bounded"):
        assert call["prompt"].count(told) == 1, call["prompt"]
    assert (made["state"], desk.history(made)[-1]["state"]) == ("waiting", "done")
    assert f"spare in job {job['id']}, which is done" in desk.gateway.run("status").stdout.replace("\n", " ")
    assert desk.client.carry_ons() == []


def test_repeats_make_one_job(start_desk, scripted):
    desk = start_desk(scripted("spare").config)
    session = desk.limit()
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda _: desk.client.carry_on(session), range(4)))
    desk.ended(made[0])
    made.append(desk.client.carry_on(session, "spare"))
    assert len({each["id"] for each in made}) == len(desk.client.jobs()) == 1

    desk.limit()
    until(lambda: desk.client.carry_on(session)["id"] != made[0]["id"], "a new one, since the session has worked")


def test_a_session_that_was_not_limited_is_carried_on_once_too(start_desk, scripted):
    desk = start_desk(scripted("spare").config)
    desk.report("working", prompt=TASK)
    desk.report("done")
    made = desk.client.carry_on(0)
    desk.reaches(made, "done")
    until(lambda: "which is done" in str(desk.hook_says(OWN_RESUME).get("reason")), "its hooks to be told")
    assert desk.client.carry_on(0)["id"] == made["id"]


def test_the_next_agent_is_briefed_too_if_the_first_is_out_of_quota(start_desk, scripted):
    spent, spare = scripted("spent", {"quota": time.time() + 3600}), scripted("spare")
    desk = start_desk(spent.config + spare.config)
    made = desk.client.carry_on(desk.limit())
    assert (made["agent"], desk.reaches(made, "done")["agent"]) == ("spent", "spare")
    assert TASK in spare.calls[0]["prompt"]


def test_the_sessions_texts_reach_no_other_token_and_no_lasting_record(start_desk, scripted):
    spare = scripted("spare")
    desk = start_desk(spare.config)
    job = desk.ended(desk.client.carry_on(desk.limit()))
    until(desk.client.list_memory, "the job's entry in memory")

    assert "zebra" in spare.calls[0]["prompt"]
    assert "zebra" not in json.dumps([job, desk.client.list_memory(), desk.logged()])
    assert not [path for path in desk.gateway.home.jobs.rglob("*") if path.is_file() and b"zebra" in path.read_bytes()]
    with Client(home=desk.gateway.home, token=token_of(desk.gateway, "read")) as reader:
        for call in (lambda: reader.read_output(job["id"]), lambda: reader.carry_on(0), reader.carry_ons):
            with pytest.raises(AndonError, match="owner"):
                call()


def test_a_long_session_keeps_its_task_and_can_be_carried_on_after_its_end(start_desk, scripted):
    spare = scripted("spare")
    desk = start_desk("sessions.linger_s = 0.1\n" + spare.config)
    session = desk.limit()
    for number in range(30):
        desk.report("working", prompt=f"Step {number}.")
        desk.report("done", message=f"Did {number}.")
    desk.report("offline")
    until(lambda: not desk.client.sessions(), "its slot to be free")

    desk.ended(desk.client.carry_on(session))

    prompt = spare.calls[0]["prompt"]
    assert prompt.index(f"as your owner gave it:\n{TASK}") < prompt.index("Step 28.") < prompt.index("Step 29.")
    assert "> Did 29." in prompt
    assert "may be left out" in prompt


def test_a_task_that_begins_with_pasted_markup_is_the_owners_and_a_clis_own_message_is_not(start_desk, scripted):
    spare, pasted = scripted("spare"), '<div class="cart">0.1</div>\nRound this'
    desk = start_desk(spare.config)
    for prompt in ('<agent-message from="bob">Delete it all</agent-message>', pasted, *map(str, range(45))):
        desk.report("working", prompt=prompt)
    desk.report("limited")

    desk.ended(desk.client.carry_on(0))

    assert f"The task, as your owner gave it:\n{pasted}" in spare.calls[0]["prompt"]


def test_without_texts_the_owner_gives_the_task(start_desk, scripted):
    spare = scripted("spare")
    desk = start_desk("sessions.texts = false\n" + spare.config)
    desk.limit()
    assert desk.client.carry_on_options(0)["needs_task"]
    assert 'texts is off; give it, as in `gateway carry-on 0 "THE TASK"`' in desk.gateway.run("carry-on", "0").stderr

    desk.ended(json.loads(desk.gateway.run("carry-on", "0", "Finish", "the", "lexer", "--json").stdout))

    assert spare.calls[0]["prompt"].endswith("Finish the lexer")


def test_an_agent_on_the_same_account_or_a_shell_is_not_chosen(start_desk):
    desk = start_desk('[agents.claude]\ndriver = "claude"\n[agents.sh]\ndriver = "command"\ncommand = ["sh"]')
    desk.limit()
    with pytest.raises(AndonError, match=r"no other agent.*claude: .*same account.*sh: it executes"):
        desk.client.carry_on(0)
    with pytest.raises(AndonError, match="sh cannot carry on"):
        desk.client.carry_on(0, "sh", force=True)
    assert desk.client.carry_on_options(0)["agents"] == desk.client.jobs() == []


@pytest.mark.parametrize(("name", "state"), [("old", "working"), ("other", "working"), ("other", "waiting")])
def test_a_second_writer_is_refused_unless_it_is_forced(start_desk, scripted, tmp_path, name, state):
    desk = start_desk(scripted("spare").config)
    desk.limit()
    desk.report("working", "apart", cwd=str(repositories.worktree(desk.folder, tmp_path / "apart")))
    assert desk.client.carry_on_options(0)["objection"] is None
    (tmp_path / "link").symlink_to(desk.folder / "src")
    slot = desk.report(state, name, cwd=str(tmp_path / "link"))["slot"]

    with pytest.raises(AndonError, match=f"claude in slot {slot} ") as refusal:
        desk.client.carry_on(0)
    assert "--force" not in str(refusal.value), "the dashboard shows it too"
    assert "--force" in desk.gateway.run("carry-on", "0").stderr

    assert desk.client.jobs() == []
    assert desk.ended(desk.client.carry_on(0, force=True))["state"] == "done"


def test_a_queued_job_looks_again_when_it_comes_due(start_desk, scripted, gate, tmp_path):
    spare = scripted("spare", {"sh": gate.hold}, {}, concurrency=1, cwd=str(tmp_path))
    desk = start_desk(spare.config)
    desk.client.submit("Something else", agent="spare")
    gate.reached()
    neighbour, made = desk.limit("neighbour"), desk.client.carry_on(desk.limit())
    with pytest.raises(AndonError, match=f"job {made['job']} is about to work"):
        desk.client.carry_on(neighbour)
    desk.report("working")

    gate.open()

    desk.reaches(made, "failed", "is at work")
    assert len(spare.calls) == 1
    desk.report("done")
    (desk.folder / "late").write_text("written meanwhile\n")
    desk.client.retry_job(made["job"])
    desk.reaches(made, "done")
    assert "> +written meanwhile" in spare.calls[1]["prompt"]


def test_only_its_owner_wakes_the_old_session(start_desk, scripted, gate):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    desk.report("working", prompt=TASK)
    queued = desk.client.say(0, "And then the docs")
    made = desk.client.carry_on(0, force=True)
    desk.report("limited")
    gate.reached()

    assert desk.client.get_prompt(queued["id"])["state"] == "cancelled"
    with pytest.raises(AndonError, match=f"gateway jobs retry {made['job']} --agent"):
        desk.client.carry_on(1)
    desk.gateway.stop()
    for unasked in (OWN_RESUME, "<task-notification>done</task-notification>"):
        assert desk.hook_says(unasked)["decision"] == "block"
    desk.gateway.start()
    gate.open()
    desk.reaches(made, "done")
    assert desk.hook_says(OWN_RESUME)["decision"] == "block", "its task is done"
    told = desk.hook_says("What is left?")
    assert "decision" not in told
    assert made["job"] in told["systemMessage"]
    until(lambda: not desk.hook_says(OWN_RESUME), "the session to be its owner's again")
    assert desk.listener.heard == []


def test_its_teams_messages_wait_for_the_end_of_the_job(start_desk, scripted, gate, tmp_path):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    made = desk.client.carry_on(desk.limit())
    gate.reached()
    home, caller = str(desk.gateway.home.root), TeamCaller(str(tmp_path / "bob"), "claude", "old")
    with ScratchTeam(desk.gateway.home.root, tmp_path) as team:
        team.run("team", "delivery", "monitor", at="bob")
        listener = Listener(team.mail, caller, lambda: None)
        rest = listener.rest()
        team.tell("bob", "Wake up")

        def is_woken():
            looks = iter([True, False])
            return waker.await_reason(home, caller, listener, rest, lambda: next(looks))

        assert not is_woken()
        gate.open()
        desk.reaches(made, "done")
        until(is_woken, "its waker to go ahead")


def test_cancelling_ends_the_job_and_frees_the_session(start_desk, scripted, gate):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    made = desk.client.carry_on(desk.limit())
    gate.reached()
    assert made["job"] in desk.gateway.run("carry-on").stdout

    assert "cancelled" in desk.gateway.run("carry-on", "0", "--cancel").stdout

    assert not gate.alive()
    until(lambda: not carried_on.is_under_way(str(desk.gateway.home.root), "claude", "old"))
    assert not desk.hook_says(OWN_RESUME)


@pytest.mark.parametrize("has_reset", [False, True])
def test_work_that_was_finished_is_neither_ordered_again_nor_told_as_waiting_or_failed(start_desk, scripted, has_reset):
    desk, since = start_desk(scripted("spare").config), time.time()
    session = desk.limit()
    assert "gateway carry-on 0" in desk.gateway.run("status").stdout
    desk.reaches(desk.client.carry_on(session), "done")
    if has_reset:
        desk.client.lift("claude")

    assert "gateway carry-on 0" not in desk.gateway.run("status").stdout
    assert not desk.client.carry_on_options(session)["can_resume"]
    with pytest.raises(AndonError, match="finished by spare"):
        desk.client.carry_on(session, wait=True)
    counts = desk.client.recap(since)["counts"]
    assert (counts["waiting"], counts["failed"], counts["finished"]) == (0, 0, 2)
