"""Peers in a real tmux, on a socket of its own, and the jobs that they are handed."""

import signal
import sys
from pathlib import Path

import psutil
import pytest

from hil.bench.waiting import until
from host.auth.identity import receipts
from host.auth.identity.keys import Keys
from host.base.errors import Invalid
from host.team.processes import describe
from tests.gateway.team.scratch_team import PATIENCE_S

pytestmark = pytest.mark.heavy

PEER = [sys.executable, str(Path(__file__).with_name("scripted_peer.py"))]


def spawn(team, *options, name="dee", program=PEER, **running):
    where = ["--team", "shop", "--socket", team.socket]
    return team.run("team", "spawn", "command", name, *where, *options, "--", *program, **running)


def holder(team, name="dee"):
    return team.mail.member("shop", name).holder


def hand(team, gateway, task, **fields):
    """Submit a job, and wait until the peer has it."""
    job = gateway.client.submit(task, peer="dee", **fields)["id"]

    def is_read():
        return any(each.job == job and each.state == "read" for each in team.mail.history("shop", "dee"))

    until(is_read, "the peer to read its job", PATIENCE_S, seen=lambda: gateway.client.get_job(job))
    return job


def ending(gateway, job):
    ended = gateway.client.get_job(job, wait_s=PATIENCE_S)
    return ended["state"], ended["reason"]


def test_a_peer_in_tmux_finishes_a_job(served, gateway):
    spawn(served, at="ada")
    megabyte = "123456789\n" * 100_000
    task = f'{megabyte}gateway jobs finish $JOB "$(grep -cx 123456789) lines, $TMUX_PANE in $PWD"'
    job = served.json("run", "-", "--peer", "dee", text=task)
    assert (job["state"], job["agent"]) == ("done", "shop/dee")
    assert job["result"] == f"100000 lines, {holder(served).tmux_pane} in {served.folder / 'ada'}"


def test_a_peer_gets_a_key_and_a_damaged_one_costs_a_receipt_but_no_verdict(served, gateway):
    spawn(served)
    keys, task = Keys(gateway.home.keys), "gateway jobs finish $JOB Counted"
    gateway.home.keys.mkdir(exist_ok=True)
    keys.file("shop/dee").touch()
    job = gateway.client.run(task, peer="dee")
    assert (job["state"], job["receipt"]) == ("done", None)
    assert f"job {job['id']} gets no receipt" in gateway.log.read_text()
    keys.file("shop/dee").unlink()
    assert receipts.verify(gateway.client.run(task, peer="dee")).did == keys.did("shop/dee")


@pytest.mark.slow
def test_a_peer_can_fail_or_ask_and_be_answered(served, gateway):
    spawn(served)
    failing = hand(served, gateway, "gateway jobs finish $JOB 'No such cart' --failed")
    assert ending(gateway, failing) == ("failed", "peer_failed")
    asking = hand(served, gateway, "gateway jobs finish $JOB 'Which cart?' --needs-input")
    assert ending(gateway, asking) == ("needs_input", "question")
    gateway.client.reply_to_job(asking, "gateway jobs finish $JOB 'The red one'")
    assert gateway.client.get_job(asking, wait_s=PATIENCE_S)["result"] == "The red one"
    assert "reported as done already" in served.run("jobs", "finish", asking, "The blue one", code=1)


def test_what_a_peer_shows_on_its_screen_ends_no_job(served, gateway):
    spawn(served)
    job = hand(served, gateway, "echo Job $JOB is reported as done.")
    until(lambda: "reported as done" in served.tmux("capture-pane", "-p", "-t", holder(served).tmux_pane))
    assert "has yet to report" in served.run("team", "despawn", "dee", code=1)
    served.run("team", "despawn", "dee", "--force")
    assert ending(gateway, job) == ("failed", "peer_gone")
    with pytest.raises(Invalid, match="held by no live session"):
        gateway.client.submit("true", peer="dee")


@pytest.mark.gateway_process
def test_a_report_made_while_the_gateway_is_dead_ends_the_job(served, gateway):
    spawn(served)
    job = hand(served, gateway, "true")
    gateway.stop(signal.SIGKILL)
    served.run("jobs", "finish", job[:5], "-", text="Three carts")
    gateway.start()
    assert ending(gateway, job) == ("done", None)
    assert gateway.client.get_job(job)["result"] == "Three carts"


def test_a_cancelled_job_is_called_off_and_takes_no_report(served, gateway):
    spawn(served)
    job = hand(served, gateway, "true")
    gateway.client.cancel_job(job)
    assert ending(gateway, job)[0] == "cancelled"
    assert "Stop working on it" in served.mail.history("shop", "dee")[0].text
    assert "was not recorded" in served.run("jobs", "finish", job, "Too late", code=1)
    assert "not handed to a peer" in served.run("jobs", "finish", "unknown", "What?", code=1)


def test_a_job_that_ended_unseen_is_never_handed_over(served, gateway):
    spawn(served, program=["cat"])
    job = gateway.client.submit("true", peer="dee")["id"]
    until(lambda: served.unread("dee"), "the job's message", PATIENCE_S)
    gateway.client.cancel_job(job)
    assert ending(gateway, job)[0] == "cancelled"
    assert served.json("msg", "inbox", "--as", "dee")["items"] == []


@pytest.mark.slow
def test_a_session_that_ends_its_turn_without_a_report_is_reminded_once(served, gateway):
    served.run("team", "actas", "dee")
    job = gateway.client.submit("Count the carts", peer="dee")["id"]
    until(lambda: served.unread("dee"), "the job's message", PATIENCE_S)
    assert "> Count the carts" in served.hook("Stop")["reason"]
    assert f"Job {job} is still open" in served.hook("Stop", stop_hook_active=True)["reason"]
    assert served.hook("Stop", stop_hook_active=True) is None
    served.run("team", "drop")
    assert ending(gateway, job) == ("failed", "peer_gone")


def test_a_name_a_folder_and_arguments_stay_text_in_tmux(team):
    odd = "#(touch made) $(touch made);"
    (team.folder / odd).mkdir()
    program = ["sh", "-c", 'printf %s "$0" > seen; cat', odd]
    spawn(team, "--project", odd, "--boot-prompt", odd, name=odd, program=program)
    until(lambda: (seen := team.folder / odd / "seen").exists() and seen.read_text() == odd)
    assert team.tmux("list-windows", "-a", "-F", "#W") == f"{odd}\n"
    assert [message.text for message in team.mail.history("shop", odd)] == [odd]
    assert not list(team.folder.rglob("made"))


def test_despawn_ends_even_what_ignores_the_hang_up_and_frees_the_name(team):
    spawn(team, program=["sh", "-c", "trap '' HUP; sleep 600; true"])
    shell = psutil.Process(holder(team).process.pid)
    family = [shell, *until(shell.children)]
    assert "held by a live session" in spawn(team, code=1)
    team.run("team", "despawn", "dee")
    until(lambda: not any(describe(process.pid) for process in family), "its processes to end")
    assert holder(team) is None


def test_despawn_closes_only_what_spawn_opened(team):
    spawn(team, program=["cat"])
    own_pane = team.tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "cat").strip()
    for mark in ("", holder(team).mark):
        with team.mail.database.writing() as db:
            db.execute("UPDATE roles SET holder = json_set(holder, '$.tmux_pane', ?, '$.mark', ?)", (own_pane, mark))
        assert "was not opened by" in team.run("team", "despawn", "dee", code=1)
    assert own_pane in team.tmux("list-panes", "-a", "-F", "#{pane_id}").split()


def test_inside_tmux_a_peer_can_take_half_of_the_pane(team):
    spawn(team, program=["cat"])
    inside = {"TMUX": f"{team.socket},1,0", "TMUX_PANE": holder(team).tmux_pane}
    team.run("team", "spawn", "command", "eve", "--split", "h", "--", "cat", env=inside)
    assert team.tmux("list-windows", "-a", "-F", "#{window_panes}") == "2\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["clod", "dee"], "there is no CLI 'clod'"),
        (["command", "dee"], "name the program"),
        (["command", "dee", "--", "no-such-program"], "not on PATH"),
        (["command", "dee", "--split", "h", "--", "cat"], "--split divides"),
    ],
)
def test_a_spawn_that_cannot_work_says_why_and_joins_nobody(team, arguments, complaint):
    assert complaint in team.run("team", "spawn", "--socket", team.socket, *arguments, code=1)
    assert len(team.mail.members()) == 3
