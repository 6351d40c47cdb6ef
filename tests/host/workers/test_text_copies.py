"""A worker's texts, questions, plans and rules, as the desk gets them and answers them."""

import pytest

from gateway.api.app import MAX_BODY_BYTES
from host.auth.tokens import Caller
from host.base.limits import MAX_MESSAGE_CHARS
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer
from host.desk.asks.records import open_asks
from host.desk.session_page import page_of
from host.desk.sessions.reports import Report
from host.desk.sessions.states import SessionSettings
from host.workers import snapshots
from host.workers.messages import AskClosure

HOOKS = Caller("hooks", "agent")


async def say(pair, state, session="s", **said):
    pair.now += 1
    await pair.laptop.sessions.report(Report(agent="claude", session=session, state=state, **said))


def page(pair, slot=0):
    return page_of(pair.desk.sessions, pair.desk.sessions.in_slot(slot))


def stored(pair):
    return [turn for table in ("texts", "turns") for turn in pair.desk.store.all(f"SELECT * FROM session_{table}")]


async def test_the_desk_shows_what_a_workers_session_does_says_and_asks(pair):
    await say(pair, "working", prompt="Deploy it")
    await say(pair, "working", activity="Bash: PASS=Xk29fjq81Lm make")
    await pair.sync()
    assert [page(pair)["session"][name] for name in ("title", "activity")] == [
        "Deploy it",
        "Bash: PASS=[redacted] make",
    ]

    await say(pair, "done", message="Built.\n\nWhich account should I use?")
    await pair.sync()
    session = page(pair)["session"]
    assert (session["light"], session["ended_on_question"]) == ("waiting", True)
    assert session["question"] == "Which account should I use?"

    await say(pair, "working", prompt="Staging")
    await say(pair, "idle")
    await pair.sync()
    await pair.cut()
    await pair.sync()
    assert (page(pair)["session"]["last_message"], page(pair)["session"]["ended_on_question"]) == (None, False)
    assert [turn["role"] for turn in page(pair)["turns"]] == ["user", "agent", "user"]


@pytest.mark.slow
async def test_each_long_text_travels_once_and_no_snapshot_is_too_large(pair):
    for number in range(24):
        await say(pair, "done", f"s{number}", message=chr(number % 8 + 14) * MAX_MESSAGE_CHARS)  # six bytes each
    sent = await pair.sync()
    sizes = [len(snapshot.model_dump_json().encode()) for snapshot in sent]
    assert max(sizes) < MAX_BODY_BYTES < sum(sizes)
    assert sum(len(copy.turns) for snapshot in sent for copy in snapshot.texts) == 24
    assert {len(page(pair, slot)["session"]["last_message"]) for slot in range(24)} == {MAX_MESSAGE_CHARS}

    await say(pair, "working", "s0", activity="Read: a.py")
    [snapshot] = await pair.sync()
    assert [(copy.session, copy.turns) for copy in snapshot.texts] == [("s0", [])]


async def test_a_worker_that_switches_them_off_has_the_desk_erase_its_copies(pair):
    await say(pair, "done", title="Login", message="Fixed.")
    await pair.sync()
    assert stored(pair)
    pair.laptop.sessions.settings = SessionSettings(texts=False)
    await pair.sync()
    assert not stored(pair)


async def test_a_desk_that_has_them_off_stores_none_even_if_they_come(pair):
    pair.desk.sessions.settings = SessionSettings(texts=False)
    await say(pair, "done", title="Login", message="Shall I go on?")
    await pair.sync()
    assert (stored(pair), page(pair)["session"]["light"]) == ([], "waiting")


@pytest.mark.parametrize("machine", ["desk", "laptop"])
async def test_the_shorter_of_the_two_times_holds_though_the_worker_is_away(pair, machine):
    getattr(pair, machine).sessions.settings = SessionSettings(texts_kept_s=100)
    await say(pair, "done", message="Fixed.")
    await pair.sync()
    await pair.cut()
    for is_kept in (True, False):
        pair.now += 60
        await pair.desk.sessions.text_keeper.erase(pair.desk.sessions.settings)
        assert bool(stored(pair)) == is_kept


async def answered(pair, answer, **asked):
    """The ask as the desk showed it, and as the worker's hook gets it back."""
    own = await pair.laptop.asks.open(AskRequest(agent="claude", session="s", tool="Tool", **asked), asker=HOOKS.name)
    await pair.sync()
    [shown] = open_asks(pair.desk.store)
    await pair.desk.asks.answer(shown.id, Answer(**answer), Answerer("owner", "api"))
    await pair.follow_orders()
    return shown.public(), pair.laptop.asks.as_seen_by(HOOKS, pair.laptop.asks.get(own.id)).public()


async def test_choices_and_a_secret_reach_the_workers_agent(pair):
    options = [{"label": "Auth", "description": "sign-in"}, {"label": "Logs, all", "description": ""}]
    questions = [{"question": "Which parts?", "multiple": True, "options": options}, {"question": "Which password?"}]
    answers = {"Which parts?": ["Auth", "Logs, all"], "Which password?": ["Hunter22"]}
    shown, ended = await answered(pair, {"answers": answers}, kind="question", text="Two", questions=questions)
    assert shown["questions"][0]["options"] == options
    assert (ended["state"], ended["answers"]) == ("answered", answers)
    for machine in (pair.desk, pair.laptop):
        assert "Hunter22" not in str(
            machine.store.all("SELECT * FROM asks") + machine.store.all("SELECT * FROM events")
        )


@pytest.mark.parametrize(("decision", "state", "text"), [("allow", "allowed", None), ("deny", "denied", "Add tests")])
async def test_a_workers_plan_is_approved_or_sent_back(pair, decision, state, text):
    answer = {"decision": decision, "text": text}
    shown, ended = await answered(pair, answer, kind="plan", text="Plan", detail="# Plan\n\n1. Build", timeout_s=10**6)
    assert (shown["detail"], shown["detail_kind"], shown["risk"]) == ("# Plan\n\n1. Build", "markdown", None)
    assert (ended["state"], ended["answer"]) == (state, text)


async def test_a_rule_is_shown_at_the_desk_and_remembered_on_the_worker(pair):
    rules = {"session": "Bash(make)", "always": "Bash(make *)"}
    shown, ended = await answered(pair, {"decision": "allow", "remember": "always"}, text="make", rules=rules)
    assert (shown["rules"], ended["state"], ended["remembered"]) == (rules, "allowed", "always")


async def test_an_answer_that_does_not_fit_hands_the_question_back_to_its_keyboard(pair):
    questions = [{"question": "Which?"}, {"question": "When?"}]
    request = AskRequest(agent="claude", session="s", tool="Tool", kind="question", text="Two", questions=questions)
    own = await pair.laptop.asks.open(request)
    closure = AskClosure(state="answered", answer="One text for both", who="owner", door="api", unseen=False)
    await snapshots.close(pair.laptop.asks, own.id, closure)
    assert (pair.laptop.asks.get(own.id).state, pair.laptop.lights()) == ("withdrawn", [("s", "waiting")])
