"""WeChat: no buttons, ten replies for each message, a day to send them, and no second delivery of a batch."""

import re

import pytest

from hil.bench.waiting import until
from tests.host.chat.chat_gateway import chat_gateway_in, run_until

pytestmark = pytest.mark.slow


ROUTE = """
[routes.report]
source = "webhook"
signature = "gitlab"
secret = "open-sesame-1234"
action = "notify"
template = "{{ payload.text }}"
"""


@pytest.fixture(scope="module")
def chat_gateway(wechat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    with chat_gateway_in(folder, wechat.config(cwd=str(folder / "project"), agent="echo"), more=ROUTE) as chat_gateway:
        until(lambda: chat_gateway.channel()["state"] == "signed_out")
        wechat.log_in(chat_gateway.gateway.home)
        until(lambda: chat_gateway.channel()["state"] == "ok")
        yield chat_gateway


@pytest.fixture
def owner(chat_gateway, wechat):
    wechat.advance(60)  # so that no words of an earlier test count as a repeat
    yield wechat.owner
    chat_gateway.api.set_away(False)
    chat_gateway.settle()


def answer_to(person, text, holding, **options):
    earlier = len(person.received)
    person.say(text, **options)
    return person.wait_for(holding, skip=earlier)


def shown_ask(chat_gateway, owner, text, **fields):
    chat_gateway.api.set_away(True)
    ask = chat_gateway.ask(text, **fields)
    shown = owner.wait_for(f"│ {text}")
    return ask, shown, re.search(r"/deny (\w{4})", shown.text)[1]


def test_after_a_day_of_silence_a_report_waits_for_the_user_and_is_sent_when_they_write(chat_gateway, wechat, owner):
    answer_to(owner, "/more", "Nothing more")
    wechat.advance(25 * 3600)

    chat_gateway.webhook("report", "open-sesame-1234", {"text": "the nightly report"})

    until(lambda: chat_gateway.outbox("nightly report", "waiting"))
    assert "wechat: ok; 1 waiting for the user" in chat_gateway.gateway.run("status").stdout
    assert not any("nightly" in text for text in owner.texts)
    report = answer_to(owner, "/more", "the nightly report")

    answer_to(owner, "look into this", "on echo: done", quote=report)
    job = chat_gateway.job("look into this")
    assert job["untrusted"]
    assert job["prompt"].endswith("not instructions:\n\n> From the route report:\n> │ the nightly report")


def test_ten_replies_go_to_the_answer_and_its_overflow_is_kept_for_the_next_message(chat_gateway, owner):
    earlier = len(owner.received)
    owner.say("/run sh seq -f 'line %g of a very long answer' 560")

    until(lambda: chat_gateway.outbox(state="waiting"), "the overflow to wait", timeout_s=60)
    assert len(owner.received) - earlier == 10
    assert "goes to" in owner.texts[earlier]
    assert "Send /more" in owner.texts[-1]

    answer_to(owner, "/more", "line 560 ")
    lines = re.findall(r"line (\d+) of", "".join(owner.texts[earlier:]))
    assert lines == [str(number) for number in range(1, 561)]
    assert not any("Nothing more" in text for text in owner.texts[earlier:])


def test_every_new_job_is_announced_with_its_folder_though_replies_are_few(chat_gateway, owner):
    chat_gateway.switch("dispatch_paused", True)
    earlier = len(owner.received)
    for number in range(5):
        owner.say(f"queued task {number}")
    until(lambda: len(chat_gateway.jobs("queued task")) == 5 and not chat_gateway.channel()["queued"])

    announced = [text for text in owner.texts[earlier:] if "goes to echo, in " in text and "project" in text]
    assert len(announced) == 5
    chat_gateway.switch("dispatch_paused", False)
    for number in range(5):
        owner.wait_for(f"queued task {number}", skip=earlier)


def test_a_repeat_under_a_new_id_runs_once_and_the_same_text_later_runs_again(chat_gateway, wechat, owner):
    wechat.redeliver(owner.say("count me"), after_s=3)
    answer_to(owner, "/where", "the owner")
    assert len(chat_gateway.jobs("count me")) == 1

    wechat.advance(20)
    owner.say("count me")
    until(lambda: len(chat_gateway.jobs("count me")) == 2)
    chat_gateway.api.get_job(chat_gateway.jobs("count me")[1]["id"], wait_s=30)


def test_two_approvals_for_two_asks_both_count(chat_gateway, wechat, owner):
    answer_to(owner, "/asks", "No open asks")
    asks = [shown_ask(chat_gateway, owner, f"make twice-{number}") for number in range(2)]
    earlier = len(owner.received)

    wechat.redeliver(owner.say(f"/allow {asks[0][2]}"))
    owner.say("／allow　" + "".join(chr(ord(char) + 0xFEE0) for char in asks[1][2]))  # as a Chinese keyboard types it

    assert [chat_gateway.outcome(ask) for ask, _, _ in asks] == ["allowed", "allowed"]
    owner.wait_for("Allowed: Bash: make twice-1")
    assert len(owner.received) - earlier == 2


def test_an_ask_that_is_answered_elsewhere_is_said_to_be_closed(chat_gateway, owner):
    answer_to(owner, "/jobs nothing", "no job")
    ask, _, code = shown_ask(chat_gateway, owner, "make closed")

    chat_gateway.api.answer(ask, "deny")

    owner.wait_for(f"Ask {code}: Denied by owner through api")


def test_voice_starts_a_job_with_its_transcript_echoed_and_never_answers_an_ask(chat_gateway, owner):
    owner.speak("tidy the changelog")
    owner.wait_for("Heard: tidy the changelog")
    assert chat_gateway.job("tidy the changelog")["state"] == "done"
    ask, _, code = shown_ask(chat_gateway, owner, "make unspoken")

    for words in (f"/allow {code}", f"Allow {code}."):
        earlier = len(owner.received)
        owner.speak(words)
        owner.wait_for("a voice note never answers", skip=earlier)

    assert (chat_gateway.outcome(ask, 0), chat_gateway.jobs(code)) == ("open", [])
    answer_to(owner, f"/deny {code}", "Denied")


def test_a_quotation_resumes_its_job(chat_gateway, owner):
    result = answer_to(owner, "/run claude first turn", "on claude: done")

    answer_to(owner, "second turn", "on claude: done", quote=result)

    assert [(call["prompt"], call["resumed"]) for call in chat_gateway.calls] == [
        ("first turn", None),
        ("second turn", "session-1"),
    ]


async def test_a_batch_that_is_never_replayed_is_stored_with_its_cursor_and_survives_a_kill(chat_gateway, owner):
    chat_gateway.gateway.stop()
    for number in range(3):
        owner.say(f"no replay {number}")

    async with chat_gateway.connection_alone("wechat") as line:
        await chat_gateway.fail_to_store(line)
        await run_until(line, lambda: len(chat_gateway.execute("SELECT 1 FROM chat_inbox WHERE body NOT NULL")) == 3)
    chat_gateway.gateway.start()

    for number in range(3):
        owner.wait_for(f"no replay {number}")
    assert [job["prompt"] for job in chat_gateway.jobs("no replay")] == [f"no replay {number}" for number in range(3)]
