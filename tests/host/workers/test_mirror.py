"""The desk's copies of a worker's sessions and asks."""

import pytest

from host.auth.tokens import Caller
from host.base.errors import Forbidden
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer
from host.desk.sessions import records
from host.desk.sessions.reports import Report
from host.desk.sessions.states import SessionSettings, Signal
from host.store.sql import PageRequest
from host.workers import remote_attempts, snapshots
from host.workers.service import INVITATION_S, Invitation


async def test_ages_and_deadlines_are_true_whatever_the_workers_clock_says(pair):
    ask = await pair.ask()
    await pair.wait(10)
    await pair.sync()
    assert pair.now - pair.desk.sessions.in_slot(0).since == 10
    assert pair.desk.asks.get(ask.id).expires_at - pair.now == 50


async def test_an_answer_given_just_before_a_cut_arrives_after_it_and_is_not_asked_for_again(pair):
    ask = await pair.ask()
    await pair.sync()
    await pair.desk.asks.answer(ask.id, Answer(decision="allow"), Answerer("node01", "button"))
    await pair.sync()
    assert pair.desk.lights() == [("s", "working")]
    await pair.cut()
    await pair.sync()
    await pair.follow_orders()
    await pair.sync()
    assert [(each.state, each.who) for each in pair.desk.asks.list(PageRequest()).items] == [("allowed", "node01")]
    assert (pair.laptop.asks.get(ask.id).state, pair.desk.lights()) == ("allowed", [("s", "working")])
    assert not remote_attempts.current(pair.desk.store, "laptop").closures


async def test_a_new_talk_keeps_every_ask_and_answer_though_it_tells_only_a_few_at_a_time(pair):
    asked = [await pair.ask() for _ in range(2 * snapshots.NEW_ASKS_AT_ONCE)]
    await pair.sync()
    await pair.desk.asks.answer(asked[-1].id, Answer(decision="deny"), Answerer("owner", "api"))
    pair.builder = None
    await pair.sync()
    await pair.follow_orders()
    for machine in (pair.desk, pair.laptop):
        assert [machine.asks.get(ask.id).state for ask in asked] == ["open"] * (len(asked) - 1) + ["denied"]


async def test_a_late_answer_does_not_reach_the_next_ask(pair):
    first = await pair.ask()
    await pair.sync()
    await pair.report("done")
    second = await pair.ask()
    await pair.desk.asks.answer(first.id, Answer(decision="allow"), Answerer("owner", "api"))
    await pair.follow_orders()
    await pair.sync()
    assert [pair.laptop.asks.get(ask.id).state for ask in (first, second)] == ["withdrawn", "open"]
    assert pair.desk.asks.get(second.id).state == "open"


async def test_an_outcome_that_was_seen_stays_seen_through_a_cut_and_a_new_one_does_not(pair):
    await pair.report("done")
    await pair.sync()
    await pair.desk.sessions.ack()
    for happening, is_seen in (((), True), (("working", "done"), False)):
        await pair.wait(5)
        for state in happening:
            await pair.report(state)
        await pair.wait(15)
        await pair.cut()
        assert pair.desk.lights() == [("s", "stale")]
        await pair.sync()
        assert (pair.desk.lights(), pair.desk.sessions.in_slot(0).acked) == ([("s", "done")], is_seen)


async def test_a_closing_question_that_was_seen_stays_seen_and_the_next_does_not(pair):
    for message in ("Which account should I use?", "Which region should I use?"):
        await pair.report("working")
        await pair.wait(5)
        await pair.laptop.sessions.report(Report(agent="claude", session="s", state="done", message=message))
        await pair.sync()
        assert pair.desk.lights() == [("s", "waiting")]
        await pair.wait(5)
        await pair.desk.sessions.ack()
        await pair.cut()
        await pair.sync()
        seen = pair.desk.sessions.in_slot(0)
        assert (seen.light, seen.acked, seen.ended_on_question) == ("done", True, False)


async def test_an_error_that_no_hook_reported_stays_seen(pair):
    await pair.report("working")
    await pair.wait(5)
    own = pair.laptop.sessions
    await own.store.write(lambda tx: records.signal(tx, own.in_slot(0), Signal.FAILED, "its files", own.settings))
    await pair.sync()
    await pair.desk.sessions.ack()
    await own.report(Report(agent="claude", session="other", state="idle"))
    await pair.sync()
    assert (pair.desk.lights()[0], pair.desk.sessions.in_slot(0).acked) == (("s", "error"), True)


async def test_an_outcome_stays_seen_though_a_snapshot_is_slower_than_the_last(pair):
    await pair.report("done")
    await pair.sync()
    await pair.desk.sessions.ack()
    snapshot = snapshots.SnapshotBuilder(pair.laptop.store, "laptop").news(pair.offer)
    await pair.wait(0.6)
    await pair.workers.apply_snapshot("laptop", snapshot)
    assert pair.desk.sessions.in_slot(0).acked


async def test_a_light_lasts_while_the_worker_vouches_for_it_and_goes_out_if_the_worker_never_returns(pair):
    await pair.report("working")
    await pair.sync()
    for _ in range(3):
        await pair.wait(100)
        await pair.report("working")
    assert pair.desk.lights() == [("s", "working")]
    await pair.cut()
    await pair.wait(SessionSettings().resting_ttl_s)
    await pair.wait(SessionSettings().linger_s)
    assert pair.desk.lights() == []


async def test_a_session_that_ended_keeps_its_outcome_for_a_while_and_then_frees_its_slot(pair):
    for state in ("error", "offline"):
        await pair.report(state)
    await pair.sync()
    assert pair.desk.lights() == [("s", "error")]
    await pair.wait(SessionSettings().linger_s)
    await pair.sync()
    assert pair.desk.lights() == []


async def test_an_old_invitation_is_refused(pair):
    await pair.workers.invite(Invitation(name="tower"), "invitation", "hash")
    await pair.wait(INVITATION_S + 1)
    with pytest.raises(Forbidden, match="over a day old"):
        await pair.workers.join("tower", "key")


async def test_a_workers_ask_is_masked_in_both_stores_and_whole_for_the_owner(pair, tmp_path):
    typed = "mysql -pS3cr3t9xyz1 shop"
    own = await pair.laptop.asks.open(AskRequest(agent="claude", session="s", tool="Bash", text=typed))
    await pair.sync()

    copy = pair.desk.asks.get(own.id)
    assert own.text == copy.text == "mysql -p[redacted] shop"
    assert pair.desk.asks.as_seen_by(Caller("owner", "owner"), copy).text == typed
    await pair.desk.asks.answer(copy.id, Answer(decision="allow"), Answerer("owner", "api"))
    await pair.follow_orders()
    assert pair.laptop.asks.get(own.id).state == "allowed"
    assert not any(b"S3cr3t9" in path.read_bytes() for path in tmp_path.rglob("*.db*"))


async def test_a_secret_answer_reaches_the_asker_on_a_worker_and_is_then_erased(pair, tmp_path):
    question = AskRequest(agent="claude", session="s", tool="question", kind="question", text="How do I log in?")
    own = await pair.laptop.asks.open(question, asker="hooks")
    await pair.sync()
    await pair.desk.asks.answer(own.id, Answer(text="DB_PASS=Xk29fjq81Lm"), Answerer("owner", "api"))
    await pair.follow_orders()

    def answer():
        return pair.laptop.asks.as_seen_by(Caller("hooks", "agent"), pair.laptop.asks.get(own.id)).answer

    assert answer() == "DB_PASS=Xk29fjq81Lm"
    assert pair.laptop.asks.next_deadline() == pair.laptop.store.clock() + 300
    await pair.wait(300)
    assert answer() == "DB_PASS=[redacted]"
    assert not any(b"Xk29fjq" in path.read_bytes() for path in tmp_path.rglob("*.db*"))
