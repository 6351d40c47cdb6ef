"""Carrying a limited session's work on from the phone."""

import time

import pytest

from hil.bench.waiting import until
from tests.host.chat.chat_gateway import answer_to
from tests.host.chat.reporting import reporter
from tests.support.senders import listening

pytestmark = pytest.mark.heavy
WITH_CLAUDE = "Carry on with claude"


@pytest.fixture(scope="module", autouse=True)
def terminals():
    with listening("claude") as listener:
        yield listener


def limited(chat_gateway, name, resets_in_s=3600):
    """In a folder and on an account of its own, so that the configured `claude` can take over."""
    (folder := chat_gateway.folder / name).mkdir(exist_ok=True)
    place, report = {"cwd": str(folder), "account": str(folder / "login")}, reporter(chat_gateway)
    chat_gateway.api.set_away(True)
    report(name, "working", prompt=f"Add the {name} page", **place)
    return report(name, "limited", resets_at=time.time() + resets_in_s, **place)


def jobs_in(chat_gateway, name):
    return [job for job in chat_gateway.jobs() if job["cwd"] == str(chat_gateway.folder / name)]


def test_a_press_starts_one_job_whose_result_comes_back(chat_gateway, telegram, owner, report):
    guest = chat_gateway.admit(telegram.person("Gus"))
    limited(chat_gateway, "login")
    news = owner.wait_for("Add the login page")
    data = news.buttons[WITH_CLAUDE]
    assert [label.split(" at ")[0] for label in news.buttons] == ["Carry on with echo", WITH_CLAUDE, "Go on"]
    assert "only the owner" in guest.press(news, data=data).wait_for_answer()
    chat_gateway.script(text="The page is added.")

    assert owner.press(news, WITH_CLAUDE).wait_for_answer() == "Its work is carried on."

    owner.wait_for("on claude: done", after=owner.wait_for("Its result comes here", after=news))
    until(lambda: not news.buttons)
    assert "has been used" in owner.press(news, data=data).wait_for_answer()
    assert len(jobs_in(chat_gateway, "login")) == 1 and "Add the login page" in chat_gateway.calls[-1]["prompt"]
    answer_to(owner, "/recap 1h", "The work was carried on by claude in job")
    chat_gateway.execute("DELETE FROM chat_copies")  # as the end of the texts' time does
    assert not chat_gateway.execute("SELECT 1 FROM chat_outbox WHERE instr(text, 'Add the login page')")


def test_a_press_does_nothing_to_a_session_that_has_moved_on_nor_to_its_slots_next_holder(chat_gateway, owner, report):
    first = limited(chat_gateway, "cart")
    news = owner.wait_for("Add the cart page")
    report("cart", "working")
    report("cart", "done")
    assert "has moved on" in owner.press(news, WITH_CLAUDE).wait_for_answer()
    chat_gateway.settle()
    chat_gateway.switch("do_not_disturb", True)
    chat_gateway.end_sessions()
    assert limited(chat_gateway, "till")["slot"] == first["slot"]

    assert "has moved on" in owner.press(news, WITH_CLAUDE).wait_for_answer()
    doubt = answer_to(owner, f"/carryon {first['slot']}", "has changed hands")

    assert not jobs_in(chat_gateway, "cart") + jobs_in(chat_gateway, "till")
    answer_to(owner, "/carry Claude", "claude in till", reply_to=doubt)
    assert len(jobs_in(chat_gateway, "till")) == 1


def test_a_second_writer_is_overruled_only_by_a_press_under_its_own_name(chat_gateway, owner, report):
    folder = limited(chat_gateway, "shared")["cwd"]
    news = owner.wait_for("Add the shared page")
    report("rival", "working", agent="codex", cwd=folder)
    assert "somebody else" in owner.press(news, WITH_CLAUDE).wait_for_answer()
    refusal = owner.wait_for("codex in slot", after=news)
    report("rival", "idle", agent="codex")
    report("newcomer", "working", agent="gemini", cwd=folder)

    owner.press(refusal, "Carry on all the same")
    second = owner.wait_for("gemini in slot", after=refusal)
    assert not jobs_in(chat_gateway, "shared")
    owner.press(second, "Carry on all the same")

    owner.wait_for("on claude: done", after=second)


def test_a_wait_is_told_when_the_session_is_prompted_and_can_be_called_off(chat_gateway, owner, report, terminals):
    slot = limited(chat_gateway, "later")["slot"]
    news = owner.wait_for("Add the later page")
    assert owner.press(news, "Go on at").wait_for_answer() == "It waits for its reset."
    waits = owner.wait_for(f"To call that off: /carry {slot} cancel", after=news)
    answer_to(owner, "/carry cancel", "You called it off", reply_to=waits)
    answer_to(owner, f"/carry {slot} cancel", "nothing is being carried on")
    answer_to(owner, f"/carry {slot} claude wait", "write it as /carry SLOT")
    answer_to(owner, f"/carry-on {slot} —wait", "will be prompted")

    report("later", "limited", resets_at=time.time() + 0.5)
    chat_gateway.execute("UPDATE carry_ons SET resumes_at = ? WHERE closed_at ISNULL", time.time())  # the hour is over

    owner.wait_for("the session was prompted to go on", after=waits)
    assert len(terminals.got("later")) == 1 and not chat_gateway.execute("SELECT 1 FROM chat_carry_ons")


def test_a_wait_that_came_to_nothing_is_told_and_is_a_failure_in_the_recap(chat_gateway, owner, report):
    chat_gateway.switch("do_not_disturb", True)
    session = report("deaf", "limited", agent="codex", account="/deaf", resets_at=time.time() + 3600)
    since = time.time()

    answer_to(owner, f"/carry {session['id']} wait", "could not be prompted at its reset")
    report("deaf", "idle", agent="codex")

    [failed] = [each for project in chat_gateway.api.recap(since)["projects"] for each in project["failed"]]
    assert failed["state"] == "failed" and "could not be prompted" in failed["carry_on"]


def test_a_group_and_a_guest_hear_nothing_of_it(chat_gateway, telegram, owner, report):
    guest, in_group = chat_gateway.admit(telegram.person("Gil")), owner.in_group()
    session = limited(chat_gateway, "secret")
    news = owner.wait_for("Add the secret page")
    answer_to(guest, f"/carry {session['slot']}", "the owner's")

    answer_to(in_group, f"/carry {session['id']}", "in your private chat")

    owner.wait_for("on claude: done", after=news)
    assert in_group.texts == ["It is in your private chat."]


def test_without_buttons_each_way_is_a_command_to_send(on_wechat, wechat_owner):
    def send(offered, label, holding):
        [command] = [line.partition(": /")[2] for line in offered.text.split("\n") if line.startswith(label)]
        earlier = len(wechat_owner.received)
        wechat_owner.say(f"/{command}")
        return wechat_owner.wait_for(holding, skip=earlier)

    session = limited(on_wechat, "plain")
    news = wechat_owner.wait_for("Add the plain page")
    assert f": /carry {session['slot']} wait" in news.text
    reporter(on_wechat)("rival", "working", agent="codex", cwd=session["cwd"])

    refusal = send(news, WITH_CLAUDE, "two writers")
    send(refusal, "Carry on all the same", "on claude: done")
