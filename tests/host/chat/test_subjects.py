"""On WeChat, whose phones quote by id alone: words reach what they are about, or earn a question and start nothing."""

import re

import pytest
import tomlkit

from hil.bench.waiting import until
from hil.chat.wechat_people import WeChatMessage
from tests.host.chat.chat_gateway import DIGEST_S, chat_gateway_in, unpaced_telegram
from tests.host.chat.reporting import reporter, told
from tests.host.chat.test_rationed import answer_to, shown_ask


@pytest.fixture(scope="module")
def chat_gateway(wechat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    for name in ("shop", "api", "web"):
        (folder / name).mkdir()
    with chat_gateway_in(
        folder, wechat.config(cwd=str(folder / "shop"), agent="echo"), {"digest_s": DIGEST_S}
    ) as chat_gateway:
        wechat.log_in(chat_gateway.gateway.home)
        until(lambda: chat_gateway.channel()["state"] == "ok")
        yield chat_gateway


@pytest.fixture
def owner(chat_gateway, wechat):
    wechat.advance(60)  # so that no words of an earlier test count as a repeat
    answer_to(wechat.owner, "/where", "the owner")
    yield wechat.owner
    wechat.owner.quoting = "svr_id"
    chat_gateway.api.set_away(False)
    chat_gateway.settle()


def digest_of(chat_gateway, owner, news, *folders, state="done"):
    chat_gateway.switch("do_not_disturb", True)
    chat_gateway.api.acknowledge_sessions()
    chat_gateway.api.set_away(True)
    for name in folders:
        chat_gateway.api.report(
            "codex", f"{name} {news}", state, cwd=str(chat_gateway.folder / name), detail=f"{name} {news}"
        )
    chat_gateway.switch("do_not_disturb", False)
    return owner.wait_for(f"{folders[0]} {news}")


def prompts_of(chat_gateway, name):
    [session] = [session for session in chat_gateway.api.sessions() if session["session"] == name]
    return [prompt["text"] for prompt in chat_gateway.api.get_session(session["id"])["prompts"]]


def choice(question, holding):
    [code] = re.findall(rf"^/to (\w+) - .*{re.escape(holding)}", question.text, re.MULTILINE)
    return code


@pytest.mark.parametrize("quoting", ["svr_id", "msg_id", "text"])
def test_a_reply_answers_the_question_that_it_quotes(chat_gateway, owner, quoting):
    ask, shown, _ = shown_ask(chat_gateway, owner, f"Keep the table {quoting}?", kind="question")
    other, _, _ = shown_ask(chat_gateway, owner, f"Keep the index {quoting}?", kind="question")
    owner.quoting = quoting

    answer_to(owner, "drop it", "Answered", quote=shown)

    assert (chat_gateway.api.get_ask(ask)["answer"], chat_gateway.outcome(other, 0)) == ("drop it", "open")
    assert not chat_gateway.jobs("drop it")


def test_a_reply_to_a_permission_starts_nothing_and_its_words_can_be_the_reason_for_a_denial(chat_gateway, owner):
    ask, shown, _ = shown_ask(chat_gateway, owner, "make replied")

    question = answer_to(owner, "drop it", "decided nothing", quote=shown)
    assert (chat_gateway.outcome(ask, 0), chat_gateway.jobs("drop it")) == ("open", [])
    answer_to(owner, f"/to {choice(question, 'deny')}", "Denied")
    assert chat_gateway.api.get_ask(ask)["answer"] == "drop it"

    answer_to(owner, "use the other target then", "that ask is closed", quote=shown)
    assert not chat_gateway.jobs("the other target")


def test_a_command_that_quotes_an_ask_needs_no_code_unless_the_ask_is_destructive(chat_gateway, owner):
    ask, shown, _ = shown_ask(chat_gateway, owner, "sudo rm -rf /var/lib")

    answer_to(owner, "/allow", "only by typing its code", quote=shown)
    answer_to(owner, "/deny not on this machine", "Denied", quote=shown)

    assert chat_gateway.api.get_ask(ask)["answer"] == "not on this machine"


def test_unquoted_words_beside_an_open_question_wait_until_their_purpose_is_told(chat_gateway, owner):
    ask, _, _ = shown_ask(chat_gateway, owner, "Which database?", kind="question")

    question = answer_to(owner, "the one from last week", "What are your words for?")
    answer_to(owner, f"/to {choice(question, 'Which database?')}", "Answered")

    assert chat_gateway.api.get_ask(ask)["answer"] == "the one from last week"
    assert not chat_gateway.jobs("last week")


def test_a_bare_answer_starts_no_job_whether_its_ask_is_open_or_has_just_closed(chat_gateway, owner):
    before = len(chat_gateway.jobs())
    ask, _, code = shown_ask(chat_gateway, owner, "make bare")

    answer_to(owner, "yes", f"/allow {code}")
    assert chat_gateway.outcome(ask, 0) == "open"
    chat_gateway.api.report("claude", "one", "done")
    assert chat_gateway.outcome(ask) == "withdrawn"
    answer_to(owner, "ship it", "that ask is closed")

    assert len(chat_gateway.jobs()) == before


@pytest.mark.parametrize("words", ["go ahead and push", "please wait for the tests first", "请不要推到主分支"])
def test_no_words_beside_an_open_permission_start_a_job_unasked(chat_gateway, owner, words):
    ask, _, _ = shown_ask(chat_gateway, owner, f"git push origin main # {len(words)}")

    question = answer_to(owner, words, "decided nothing")
    assert (chat_gateway.outcome(ask, 0), chat_gateway.jobs(words)) == ("open", [])
    answer_to(owner, "/deny not yet", "Denied", quote=question)
    answer_to(owner, f"/to {choice(question, 'a new job')}", "goes to")

    assert chat_gateway.job(words)["cwd"] == str(chat_gateway.folder / "shop")


def test_the_first_words_after_a_bare_denial_or_an_unnoticed_end_are_asked_about(chat_gateway, owner):
    _, _, code = shown_ask(chat_gateway, owner, "make denied")
    answer_to(owner, f"/deny {code}", "Denied")
    answer_to(owner, "use the staging remote instead", "that ask is closed")
    answer_to(owner, "write the release notes", "goes to")

    ask, _, _ = shown_ask(chat_gateway, owner, "make withdrawn")
    chat_gateway.api.report("claude", "one", "done")
    assert chat_gateway.outcome(ask) == "withdrawn"
    answer_to(owner, "go on and build the thing", "that ask is closed")

    assert not chat_gateway.jobs("staging remote") + chat_gateway.jobs("build the thing")


def test_cancel_just_after_a_question_drops_the_words_and_stops_no_job(chat_gateway, owner):
    answer_to(owner, "/run sh sleep 601", "goes to sh")
    question = answer_to(owner, "tidy up after that", "cannot tell", quote=WeChatMessage(12345, ""))

    answer_to(owner, "/cancel", "No job was stopped")
    answer_to(owner, f"/to {choice(question, 'a new job')}", "no words wait")
    assert chat_gateway.jobs("sleep 601")[0]["state"] in ("pending", "running")
    owner.service.advance(60)
    answer_to(owner, "/cancel", "cancelled")


def test_a_reply_to_a_digest_about_one_session_prompts_it_and_only_run_starts_a_job_in_its_folder(chat_gateway, owner):
    digest = digest_of(chat_gateway, owner, "is red", "api")

    answer_to(owner, "find the cause", "Your prompt to codex in api", quote=digest)

    assert (prompts_of(chat_gateway, "api is red"), chat_gateway.jobs("find the cause")) == (["find the cause"], [])
    assert re.search(r"slot \d+, api, in \S*api$", digest.text, re.MULTILINE)
    answer_to(owner, "/run claude look again", "goes to claude", quote=digest)
    job = chat_gateway.job("look again")
    assert (job["cwd"], job["untrusted"]) == (str(chat_gateway.folder / "api"), True)


def test_a_reply_to_a_digest_of_several_is_asked_about_and_its_words_are_sent_once(chat_gateway, owner):
    digest = digest_of(chat_gateway, owner, "is built", "api", "web")

    question = answer_to(owner, "deploy that build", "several things", quote=digest)
    answer_to(owner, f"/to {choice(question, 'codex in web')}", "Your prompt")
    answer_to(owner, f"/to {choice(question, 'codex in api')}", "sent already")

    assert [prompts_of(chat_gateway, f"{name} is built") for name in ("api", "web")] == [[], ["deploy that build"]]


def test_a_quote_of_one_line_of_a_digest_tells_its_subject(chat_gateway, owner):
    digest = digest_of(chat_gateway, owner, "is linted", "web", "api")

    answer_to(owner, "commit the fixes", "Your prompt", quote=digest, selecting="api is linted")
    answer_to(owner, "push the fixes", "several things", quote=digest, selecting="is linted")

    assert [prompts_of(chat_gateway, f"{name} is linted") for name in ("api", "web")] == [["commit the fixes"], []]


def test_a_reply_to_a_session_that_waits_at_its_own_prompt_starts_nothing(chat_gateway, owner):
    digest = digest_of(chat_gateway, owner, "wants a choice", "api", state="waiting")

    answer_to(owner, "take the second option", "waits at its own prompt", quote=digest)

    assert not chat_gateway.jobs("second option")


@pytest.mark.parametrize("quoting", ["svr_id", "text", "nothing"])
def test_a_reply_to_a_message_that_is_not_known_starts_nothing_until_it_is_told_to(chat_gateway, owner, quoting):
    owner.quoting, words = quoting, f"carry the {quoting} work on"

    question = answer_to(owner, words, "cannot tell", quote=WeChatMessage(12345, "Job 0a1b2c on echo: done"))
    assert not chat_gateway.jobs(words)
    answer_to(owner, f"/to {choice(question, 'a new job')}", "goes to")

    assert chat_gateway.job(words)["cwd"] == str(chat_gateway.folder / "shop")


@pytest.mark.slow
def test_a_reply_to_ones_own_message_reaches_its_job_and_cancel_never_guesses_past_a_quote(chat_gateway, owner):
    earlier = len(owner.received)
    first = owner.say("/run claude write the parser")
    owner.wait_for("on claude: done", skip=earlier)
    answer_to(owner, "and its tests", "on claude: done", quote=WeChatMessage(first["message_id"], ""))
    assert (chat_gateway.calls[-1]["prompt"], bool(chat_gateway.calls[-1]["resumed"])) == ("and its tests", True)

    answer_to(owner, "/run sh sleep 600", "goes to sh")
    answer_to(owner, "/cancel", "not about one job", quote=WeChatMessage(12345, ""))
    assert chat_gateway.jobs("sleep 600")[0]["state"] in ("pending", "running")
    answer_to(owner, "/cancel", "cancelled")


def test_a_slip_an_emoticon_or_words_under_a_picture_start_nothing(chat_gateway, owner):
    before = len(chat_gateway.jobs())

    answer_to(owner, "/ status", "type /status")
    answer_to(owner, "[强]", "Not done")
    earlier = len(owner.received)
    owner.send_photo("make the page look like this")
    owner.wait_for("came with a picture", skip=earlier)
    owner.send_photo("/run sh ls")
    owner.wait_for("send /run again without it", skip=earlier)

    assert len(chat_gateway.jobs()) == before


def test_an_allow_that_itself_lets_the_last_parts_go_does_not_count(chat_gateway, owner):
    diff = "@@\n" + "".join(f"+line {number} {'x' * 70}\n" for number in range(40))
    ask, _, code = shown_ask(chat_gateway, owner, "edit long.py", detail=diff, action="edit")
    answer_to(owner, f"/allow {code}", f"/detail {code}")
    owner.service.replies_per_message = 2
    owner.say(f"/detail {code}")
    owner.service.replies_per_message = 10
    until(lambda: chat_gateway.outbox("+line 39", "waiting"))

    answer_to(owner, f"/allow {code.lower()}", "not all of this ask")
    assert chat_gateway.outcome(ask, 0) == "open"
    owner.wait_for("+line 39")
    answer_to(owner, f"/approve {code}", "Allowed")


def test_a_job_in_an_ended_sessions_folder_goes_to_its_kind_of_agent_only_if_that_can_do_it(tmp_path):
    with (
        unpaced_telegram() as telegram,
        chat_gateway_in(tmp_path, telegram.config(agent="echo"), {"digest_s": 0}) as own,
    ):
        config = tomlkit.parse(own.gateway.home.config.read_text())
        config["agents"]["gemini"] = {"driver": "gemini", "command": ["true"], "permissions": "ask"}
        own.gateway.home.config.write_text(tomlkit.dumps(config))
        until(lambda: "gemini" in [agent["name"] for agent in own.api.agents()])
        owner = telegram.owner
        _, shown = told(own, owner, reporter(own), "over", "Done.", agent="gemini", cwd=str(tmp_path / "garden"))
        own.end_sessions()

        for words, agent in (("add a cache", "echo"), ("explain the cache", "gemini")):
            question = owner.wait_for("has ended", after=owner.say(words, reply_to=shown))
            owner.press(question, "a new job")
            assert own.job(words)["agent"] == agent
