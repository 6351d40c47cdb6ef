"""On WeChat, whose phones quote by id alone: words reach what they are about, or earn a question and start nothing."""

import re

import pytest

from hil.bench.waiting import until
from hil.chat.wechat_people import Message
from tests.host.chat.office import office_in
from tests.host.chat.test_rationed import answer_to, shown_ask

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def office(wechat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    for name in ("shop", "api", "web"):
        (folder / name).mkdir()
    with office_in(folder, wechat.config(cwd=str(folder / "shop"), agent="echo"), {"digest_s": 1}) as office:
        wechat.log_in(office.gateway.home)
        until(lambda: office.channel()["state"] == "ok")
        yield office


@pytest.fixture
def owner(office, wechat):
    wechat.advance(60)  # so that no words of an earlier test count as a repeat
    answer_to(wechat.owner, "/where", "the owner")
    yield wechat.owner
    wechat.owner.quoting = "svr_id"
    office.api.set_away(False)
    office.settle_asks()
    until(lambda: not office.channel()["queued"], "the outbox to empty")


def digest_of(office, owner, news, *folders, state="done"):
    office.switch("do_not_disturb", True)
    office.api.set_away(True)
    for name in folders:
        office.api.report("codex", f"{name} {news}", state, cwd=str(office.folder / name), detail=f"{name} {news}")
    until(lambda: len(office.execute("SELECT 1 FROM chat_news WHERE line NOT NULL")) == len(folders))
    office.switch("do_not_disturb", False)
    return owner.wait_for(f"{folders[0]} {news}")


def choice(question, holding):
    [code] = re.findall(rf"^/to (\w+) - .*{re.escape(holding)}", question.text, re.MULTILINE)
    return code


@pytest.mark.parametrize("quoting", ["svr_id", "msg_id", "text"])
def test_a_reply_answers_the_question_that_it_quotes(office, owner, quoting):
    ask, shown, _ = shown_ask(office, owner, f"Keep the table {quoting}?", kind="question")
    other, _, _ = shown_ask(office, owner, f"Keep the index {quoting}?", kind="question")
    owner.quoting = quoting

    answer_to(owner, "drop it", "Answered", quote=shown)

    assert (office.api.get_ask(ask)["answer"], office.outcome(other, 0)) == ("drop it", "open")
    assert not office.jobs("drop it")


def test_a_reply_to_a_permission_starts_nothing_and_its_words_can_be_the_reason_for_a_denial(office, owner):
    ask, shown, _ = shown_ask(office, owner, "make replied")

    question = answer_to(owner, "drop it", "decided nothing", quote=shown)
    assert (office.outcome(ask, 0), office.jobs("drop it")) == ("open", [])
    answer_to(owner, f"/to {choice(question, 'deny')}", "Denied")
    assert office.api.get_ask(ask)["answer"] == "drop it"

    answer_to(owner, "use the other target then", "that ask is closed", quote=shown)
    assert not office.jobs("the other target")


def test_a_command_that_quotes_an_ask_needs_no_code_unless_the_ask_is_destructive(office, owner):
    ask, shown, _ = shown_ask(office, owner, "sudo rm -rf /var/lib")

    answer_to(owner, "/allow", "only by typing its code", quote=shown)
    answer_to(owner, "/deny not on this machine", "Denied", quote=shown)

    assert office.api.get_ask(ask)["answer"] == "not on this machine"


def test_unquoted_words_beside_an_open_question_wait_until_their_purpose_is_told(office, owner):
    ask, _, _ = shown_ask(office, owner, "Which database?", kind="question")

    question = answer_to(owner, "the one from last week", "What are your words for?")
    answer_to(owner, f"/to {choice(question, 'Which database?')}", "Answered")

    assert office.api.get_ask(ask)["answer"] == "the one from last week"
    assert not office.jobs("last week")


def test_a_bare_answer_starts_no_job_whether_its_ask_is_open_or_has_just_closed(office, owner):
    before = len(office.jobs())
    ask, _, code = shown_ask(office, owner, "make bare")

    answer_to(owner, "yes", f"/allow {code}")
    assert office.outcome(ask, 0) == "open"
    office.api.report("claude", "one", "done")
    assert office.outcome(ask) == "withdrawn"
    answer_to(owner, "ship it", "that ask is closed")

    assert len(office.jobs()) == before


@pytest.mark.parametrize("words", ["go ahead and push", "please wait for the tests first", "请不要推到主分支"])
def test_no_words_beside_an_open_permission_start_a_job_unasked(office, owner, words):
    ask, _, _ = shown_ask(office, owner, f"git push origin main # {len(words)}")

    question = answer_to(owner, words, "decided nothing")
    assert (office.outcome(ask, 0), office.jobs(words)) == ("open", [])
    answer_to(owner, "/deny not yet", "Denied", quote=question)
    answer_to(owner, f"/to {choice(question, 'a new job')}", "goes to")

    assert office.job(words)["cwd"] == str(office.folder / "shop")


def test_the_first_words_after_a_bare_denial_or_an_unnoticed_end_are_asked_about(office, owner):
    _, _, code = shown_ask(office, owner, "make denied")
    answer_to(owner, f"/deny {code}", "Denied")
    answer_to(owner, "use the staging remote instead", "that ask is closed")
    answer_to(owner, "write the release notes", "goes to")

    ask, _, _ = shown_ask(office, owner, "make withdrawn")
    office.api.report("claude", "one", "done")
    assert office.outcome(ask) == "withdrawn"
    answer_to(owner, "go on and build the thing", "that ask is closed")

    assert not office.jobs("staging remote") + office.jobs("build the thing")


def test_cancel_just_after_a_question_drops_the_words_and_stops_no_job(office, owner):
    answer_to(owner, "/run sh sleep 601", "goes to sh")
    question = answer_to(owner, "tidy up after that", "cannot tell", quote=Message(12345, ""))

    answer_to(owner, "/cancel", "No job was stopped")
    answer_to(owner, f"/to {choice(question, 'a new job')}", "no words wait")
    assert office.jobs("sleep 601")[0]["state"] in ("pending", "running")
    owner.service.advance(60)
    answer_to(owner, "/cancel", "cancelled")


def test_a_reply_to_a_digest_about_one_session_starts_a_job_in_its_folder_and_says_so(office, owner):
    digest = digest_of(office, owner, "is red", "api")

    earlier = len(owner.received)
    owner.say("find the cause", quote=digest)

    job = office.job("find the cause")
    assert (job["cwd"], job["untrusted"]) == (str(office.folder / "api"), True)
    assert re.search(r"slot \d+, api, in \S*api$", digest.text, re.MULTILINE)
    assert re.search(r"goes to echo, in \S*api\.", owner.wait_for("goes to", skip=earlier).text)
    answer_to(owner, "/run claude look again", "goes to claude", quote=digest)
    assert office.job("look again")["cwd"] == str(office.folder / "api")


def test_a_reply_to_a_digest_of_several_is_asked_about_and_its_words_are_sent_once(office, owner):
    digest = digest_of(office, owner, "is built", "api", "web")

    question = answer_to(owner, "deploy that build", "several things", quote=digest)
    assert not office.jobs("deploy that build")
    answer_to(owner, f"/to {choice(question, 'web is built')}", "goes to")
    answer_to(owner, f"/to {choice(question, 'api is built')}", "sent already")

    assert office.job("deploy that build")["cwd"] == str(office.folder / "web")


def test_a_quote_of_one_line_of_a_digest_tells_its_subject(office, owner):
    digest = digest_of(office, owner, "is linted", "web", "api")

    answer_to(owner, "commit the fixes", "goes to", quote=digest, selecting="api is linted")
    answer_to(owner, "push the fixes", "several things", quote=digest, selecting="is linted")

    assert office.job("commit the fixes")["cwd"] == str(office.folder / "api")
    assert not office.jobs("push the fixes")


def test_a_reply_to_a_session_that_waits_at_its_own_prompt_starts_nothing(office, owner):
    digest = digest_of(office, owner, "wants a choice", "api", state="waiting")

    answer_to(owner, "take the second option", "waits at its own prompt", quote=digest)

    assert not office.jobs("second option")


@pytest.mark.parametrize("quoting", ["svr_id", "text", "nothing"])
def test_a_reply_to_a_message_that_is_not_known_starts_nothing_until_it_is_told_to(office, owner, quoting):
    owner.quoting, words = quoting, f"carry the {quoting} work on"

    question = answer_to(owner, words, "cannot tell", quote=Message(12345, "Job 0a1b2c on echo: done"))
    assert not office.jobs(words)
    answer_to(owner, f"/to {choice(question, 'a new job')}", "goes to")

    assert office.job(words)["cwd"] == str(office.folder / "shop")


def test_a_reply_to_ones_own_message_reaches_its_job_and_cancel_never_guesses_past_a_quote(office, owner):
    first = owner.say("/run claude write the parser")
    owner.wait_for("on claude: done", skip=len(owner.received))
    answer_to(owner, "and its tests", "on claude: done", quote=Message(first["message_id"], ""))
    assert (office.calls[-1]["prompt"], bool(office.calls[-1]["resumed"])) == ("and its tests", True)

    answer_to(owner, "/run sh sleep 600", "goes to sh")
    answer_to(owner, "/cancel", "not about one job", quote=Message(12345, ""))
    assert office.jobs("sleep 600")[0]["state"] in ("pending", "running")
    answer_to(owner, "/cancel", "cancelled")


def test_a_slip_an_emoticon_or_words_under_a_picture_start_nothing(office, owner):
    before = len(office.jobs())

    answer_to(owner, "/ status", "type /status")
    answer_to(owner, "[强]", "Not done")
    earlier = len(owner.received)
    owner.send_photo("make the page look like this")
    owner.wait_for("came with a picture", skip=earlier)
    owner.send_photo("/run sh ls")
    owner.wait_for("send /run again without it", skip=earlier)

    assert len(office.jobs()) == before


def test_an_allow_that_itself_lets_the_last_parts_go_does_not_count(office, owner):
    diff = "@@\n" + "".join(f"+line {number} {'x' * 70}\n" for number in range(40))
    ask, _, code = shown_ask(office, owner, "edit long.py", detail=diff, action="edit")
    answer_to(owner, f"/allow {code}", f"/detail {code}")
    owner.service.replies_per_message = 2
    owner.say(f"/detail {code}")
    owner.service.replies_per_message = 10
    until(lambda: office.outbox("+line 39", "waiting"))

    answer_to(owner, f"/allow {code.lower()}", "not all of this ask")
    assert office.outcome(ask, 0) == "open"
    owner.wait_for("+line 39")
    answer_to(owner, f"/approve {code}", "Allowed")
