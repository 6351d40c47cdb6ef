"""Any order of reports, asks, answers and silences, on a real database and a clock that only the test moves."""

import asyncio
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import strategies as st

from gateway.agents.for_desk import SessionFiles, agent_paths
from host.base.errors import Conflict
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Answerer, Asks, AskSettings
from host.desk.asks import records as ask_records
from host.desk.asks.answers import Answer
from host.desk.risk import RiskRules
from host.desk.sessions import records
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import ALIVE, TRANSITIONS, SessionSettings, Signal, State, light_after
from host.jobs.queries import is_running
from host.store.database import Store
from tests.properties import for_all
from tests.support.databases import with_schema

START = 1_800_000_000
DAY_S = 86400
ADA = Answerer("ada", "api")
NAMES = st.sampled_from("aab")
REFS = st.sampled_from([None, "x", "y"])
SPANS = st.sampled_from([1, 61, 181, 601, DAY_S])
REPORT = {
    "ttl_s": SPANS,
    "ref": REFS,
    "settles": REFS | st.just("*"),
    "background": st.booleans(),
    "resets_at": st.sampled_from([START - 10, START + 100, START + DAY_S]),
    "at": st.sampled_from([START - DAY_S, START - 1, START + 30]),
}
STEPS = st.one_of(
    st.tuples(st.just("report"), st.fixed_dictionaries({"session": NAMES, "state": st.sampled_from(State)})),
    st.tuples(
        st.just("report"), st.fixed_dictionaries({"session": NAMES, "state": st.sampled_from(State)}, optional=REPORT)
    ),
    st.tuples(st.just("ask"), st.fixed_dictionaries({"session": NAMES, "ref": REFS, "timeout_s": SPANS})),
    st.tuples(st.just("close"), st.tuples(st.integers(0, 2), st.sampled_from(["allow", "deny", "release"]))),
    st.tuples(st.just("wait"), SPANS),
    st.tuples(st.just("ack"), st.none()),
)


class Desk:
    def __init__(self, path):
        self.now = START
        self.store = Store(with_schema(path), lambda: self.now)
        self.sessions = Sessions(self.store, "desk", SessionSettings(), lambda origin: None, is_running)
        self.asks = Asks(
            self.sessions,
            AskSettings(),
            RiskRules(path.parent, path.parent, agent_paths(path.parent)),
            lambda pid: None,
            SessionFiles(),
        )
        self.asked, self.decided = [], {}

    async def report(self, fields):
        await self.sessions.report(Report(agent="claude", **fields))

    async def ask(self, fields):
        self.asked.insert(0, (await self.asks.open(AskRequest(agent="claude", tool="Read", text="a", **fields))).id)

    async def close(self, choice):
        age, decision = choice
        for ask_id in self.asked[age : age + 1]:
            with suppress(Conflict):
                if decision == "release":
                    await self.asks.release(ask_id, ADA)
                else:
                    await self.asks.answer(ask_id, Answer(decision=decision), ADA)
                    assert ask_id not in self.decided
                    self.decided[ask_id] = {"allow": "allowed", "deny": "denied"}[decision]

    async def wait(self, seconds):
        self.now += seconds
        await self.store.write(lambda tx: (self.asks.expire(tx), self.sessions.expire(tx)))

    async def ack(self, _):
        await self.sessions.ack()

    def look(self):
        return {s.session: (s.slot, s.light, s.urgent_light) for s in records.slotted(self.store)}


async def play(desk, steps):
    async with desk.store:
        for name, argument in steps:
            before, last_event = desk.look(), desk.store.last_event
            await getattr(desk, name)(argument)
            after = desk.look()
            assert after == before or desk.store.last_event > last_event, "a light changed, and no node would hear"
            assert all(after[name][0] == before[name][0] for name in before.keys() & after.keys()), "a slot moved"
            assert len({slot for slot, *_ in after.values()}) == len(after)
            for ask in ask_records.open_asks(desk.store):
                assert after[ask.session][1] == "waiting"
            for session in records.slotted(desk.store):
                assert session.evidence
                assert session.light in (
                    ("offline", "done", "error") if session.state == "offline" else [session.state]
                )

        for _ in ("an ask expires", "its session is stale", "then offline", "then gone"):
            await desk.wait(2 * DAY_S)
        assert desk.look() == {}, "a light outlasted all evidence"
        asks = {ask_id: desk.asks.get(ask_id).state for ask_id in desk.asked}
        assert {key: state for key, state in asks.items() if state not in ("expired", "withdrawn")} == desk.decided


@pytest.mark.slow
@for_all(60, steps=st.lists(STEPS, min_size=4, max_size=20))
def test_lights_follow_their_evidence_and_only_an_answer_decides(steps):
    with TemporaryDirectory() as folder:
        asyncio.run(play(Desk(Path(folder, "state.db")), steps))


# The others carry the agent's own word, from its files.
INFERRED = [signal for signal in Signal if signal not in (Signal.FINISHED, Signal.FAILED, Signal.HIT_LIMIT)]


@for_all(start=st.sampled_from(ALIVE), signals=st.lists(st.sampled_from(INFERRED)))
def test_no_signal_makes_up_an_outcome_or_keeps_a_dead_session_busy(start, signals):
    state = light = start
    for signal in signals:
        earlier, state = state, TRANSITIONS[signal].get(state, state)
        light = light_after(light, state)
        assert light == start or light not in ("done", "error", "limited")
        assert state != "offline" or light in ("offline", "done", "error")
        assert earlier != "offline" or state == "offline" or signal is Signal.ASKED
        if signal in (Signal.ACTIVE, Signal.PROCESS_LIVELY, Signal.PROCESS_QUIET):
            assert earlier not in ("waiting", "done", "error") or state == earlier
