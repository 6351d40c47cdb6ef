"""Pi goes on by itself after a run's end: it retries, compacts its context and takes up queued messages."""

import json
import shlex
from pathlib import Path

import psutil
import pytest

from tests.real_agents.model_server import FINAL_TEXT, OUTPUT
from tests.real_agents.profiles import PROMPT
from tests.real_agents.prompting import interrupt, say, sent_by_user, type_line, wait_for_screen
from tests.real_agents.workstation import PATIENCE_S

OVERLOADED = (529, {"type": "overloaded_error", "message": "Overloaded"})
ALWAYS_COMPACT = {"compaction": {"reserveTokens": 10**6, "keepRecentTokens": 1}}
FOLLOW_UP = """
export default function (pi) {
  let sent;
  pi.on("agent_end", () => {
    if (!sent) pi.sendUserMessage("And the second step", { deliverAs: "followUp" });
    sent = true;
  });
}
"""
CONFIRM = """
export default function (pi) {
  pi.on("tool_call", async (_, context) => void (await context.ui.confirm("Run it?", "It writes a file")));
}
"""


def save(desk, name, text):
    path = Path(desk.env["HOME"], ".pi/agent", name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def fail_once(desk):
    failures = [OVERLOADED]
    desk.model.script = lambda *_: failures.pop() if failures else FINAL_TEXT


def hold_the_summary(desk):
    """Return what tells that Pi has asked for it. The model answers once `may_answer` is set."""

    def answer_and_pause(*_):
        desk.model.may_answer.clear()
        return FINAL_TEXT

    save(desk, "settings.json", json.dumps(ALWAYS_COMPACT))
    desk.model.script = answer_and_pause
    return lambda: len(desk.model.requests) > 1


def lights_until_offline(desk):
    lights = []
    for event in desk.gateway.client.events(after=0):
        if event["type"] == "session.changed":
            if event["data"]["state"] == "offline":
                return lights
            if lights[-1:] != [event["data"]["light"]]:
                lights.append(event["data"]["light"])
    raise AssertionError(f"the gateway stopped after {lights}")


def test_an_error_that_pi_retries_is_never_red(workstation):
    desk = workstation("pi")
    fail_once(desk)
    assert desk.run() == 0
    assert len(desk.model.requests) == 2
    assert lights_until_offline(desk) == ["idle", "working", "done"]


def test_pi_is_red_once_its_last_retry_has_failed(workstation):
    desk = workstation("pi")
    save(desk, "settings.json", json.dumps({"retry": {"baseDelayMs": 10}}))
    desk.model.failure = (500, {"type": "api_error", "message": "Internal server error"})
    desk.run()
    assert len(desk.model.requests) > 1
    assert lights_until_offline(desk) == ["idle", "working", "error"]


def test_esc_in_pi_is_no_error(workstation):
    desk = workstation("pi")
    desk.model.may_answer.clear()
    desk.open_terminal()
    desk.until(desk.model.asked.is_set, "a request to the model")
    desk.tmux("send-keys", "Escape")
    desk.session(state="idle", detail="interrupted")


def test_pi_is_not_green_before_a_queued_message(workstation):
    desk = workstation("pi")
    save(desk, "extensions/follow_up.ts", FOLLOW_UP)
    assert desk.run() == 0
    assert "And the second step" in desk.model.requests[-1]
    assert lights_until_offline(desk) == ["idle", "working", "done"]


def test_pi_is_not_green_while_it_compacts(workstation):
    desk = workstation("pi")
    is_compacting = hold_the_summary(desk)
    pi = desk.start()
    desk.until(is_compacting, "the request for a summary")
    pi.terminate()  # it sends all the reports that it owes, and then its last
    lights = lights_until_offline(desk)
    assert "working" in lights and "done" not in lights


def test_an_extension_s_dialog_is_amber_until_it_is_answered(workstation):
    desk = workstation("pi")
    save(desk, "extensions/confirm.ts", CONFIRM)
    desk.model.call = desk.profile.shell_call("until [ -e finish ]; do sleep 0.1; done")
    desk.open_terminal()
    desk.session(state="waiting", detail="Run it?")
    desk.answer_dialog("It writes a file", "Enter")
    assert desk.session(state="working")["evidence"] == "reported ui_prompt_end"


def test_pi_is_read_prompted_and_stopped_from_the_desk(workstation):
    desk = workstation("pi")
    client, loop = desk.gateway.client, "until [ -e finish ]; do sleep 0.1; done"
    save(desk, "settings.json", json.dumps({"compaction": {"keepRecentTokens": 1}}))
    desk.open_terminal(desk.profile.interactive[:-1])
    slot = desk.session(state="idle", evidence="reported session_start")["slot"]
    desk.tmux("send-keys", "-l", "half a thought")
    wait_for_screen(desk, "half a thought")

    desk.model.play(desk.profile.shell_call(loop), "Looped.", "I need one.\n\nWhich account should I use?")
    say(desk, "Mend the 商店\nin two lines")
    desk.session(state="working", title="Mend the 商店", activity=f"bash: {loop}")
    queued = client.say(slot, "And then this")
    assert queued["state"] == "queued"
    (desk.project / "finish").touch()
    desk.session(state="waiting", question="Which account should I use?")
    assert [sent_by_user(desk, text) for text in ("Mend the 商店\nin two lines", "And then this")] == [1, 1]
    assert [turn["role"] for turn in client.get_session(slot)["turns"]] == ["user", "agent", "user", "agent"]

    desk.model.play(desk.profile.shell_call("sleep 600"))
    say(desk, "The test account")
    desk.session(state="working", activity="bash: sleep 600")
    interrupt(desk)
    desk.session(state="idle", detail="interrupted")
    assert desk.shows("half a thought")

    desk.tmux("send-keys", "C-u")
    desk.model.may_answer.clear()
    type_line(desk, "/compact")
    desk.session(state="working", detail="compacting")
    desk.tmux("send-keys", "Escape")
    desk.session(state="idle", detail="interrupted")
    type_line(desk, "/compact now")
    desk.session(state="working", detail="compacting")
    desk.model.may_answer.set()
    desk.session(state="idle", detail="compacted")

    type_line(desk, "/name Shop repairs")
    first = desk.session(state="idle", title="Shop repairs")
    type_line(desk, "/new")
    assert desk.session(state="idle", slot=slot, title=None)["session"] != first["session"]

    desk.model.play("Afresh.")
    say(desk, "Begin again")
    desk.session(state="done", last_message="Afresh.")
    assert sent_by_user(desk, "And then this") == 0


def test_a_prompt_finds_its_own_pi_outside_tmux_and_waits_while_that_is_suspended(workstation):
    desk = workstation("pi")
    # Under a shell, since tmux would at once continue a pane's own process.
    outside_tmux = ["env", "-u", "TMUX", "-u", "TMUX_PANE", "sh", "-c", '"$@"; exit', "-"]
    desk.open_terminal([*outside_tmux, *desk.profile.interactive])
    first = desk.session(state="done", tmux_pane=None)
    desk.tmux("new-window", shlex.join([*outside_tmux, *desk.profile.interactive[:-1], "--continue"]))
    [session] = desk.until(lambda: [s for s in desk.gateway.client.sessions()[1:] if s["title"]], "the second Pi")
    assert (session["title"], session["last_message"]) == (PROMPT, FINAL_TEXT)
    pi = psutil.Process(session["pid"])
    pi.suspend()
    desk.until(lambda: pi.status() == psutil.STATUS_STOPPED, "Pi to be suspended")
    prompt = desk.gateway.client.say(session["slot"], "After the pause")
    assert prompt["state"] == "queued" and "suspended" in prompt["note"]
    pi.resume()
    assert desk.gateway.client.get_prompt(prompt["id"], wait_s=PATIENCE_S)["state"] == "delivered"
    desk.until(lambda: sent_by_user(desk, "After the pause") == 1, "the model to get it")
    assert desk.gateway.client.sessions()[0]["since"] == first["since"]


@pytest.mark.parametrize("detour", ["retry", "queued message", "compaction"])
def test_a_pi_job_is_done_after_a_detour_and_counts_its_tokens(job_desk, detour):
    desk = job_desk("pi")
    if detour == "retry":
        fail_once(desk)
    elif detour == "queued message":
        save(desk, "extensions/follow_up.ts", FOLLOW_UP)
    else:
        save(desk, "settings.json", json.dumps(ALWAYS_COMPACT))
    job = desk.gateway.client.submit(PROMPT, agent="worker")
    job = desk.gateway.client.get_job(job["id"], wait_s=PATIENCE_S)
    assert (job["state"], job["result"], len(job["attempts"])) == ("done", FINAL_TEXT, 1)
    assert len(desk.model.requests) == 2
    assert job["usage"]["output_tokens"] == OUTPUT * (1 if detour == "retry" else 2)
