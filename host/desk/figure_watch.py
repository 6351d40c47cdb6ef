"""The watch's reading of the figures in the agents' own files: quotas, context use and tokens."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from host.desk.sessions import figures, records
from host.desk.sessions.agent_files import AgentFiles
from host.desk.sessions.records import Session
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State
from host.desk.usage.readings import Reading, Totals
from host.store.sql import Tx

# During a turn they change with each answer, and each change is a write. Just after it they are read at each look.
EVERY_S = 8.0
# A CLI may write its last figures after its last hook, and a long file takes several looks.
AFTER_END_S = 60.0
Write = Callable[[Tx], object]
Key = tuple[str, str, float]  # a row of `followed_transcripts`: the agent, its conversation, and since when


@dataclass
class FigureWatcher:
    sessions: Sessions
    files: AgentFiles
    _all_read_at: float = -math.inf
    _ended_at: dict[Key, float] = field(default_factory=dict)
    _read: dict[Key, Reading | None] = field(default_factory=dict)
    _stored: dict[Key, Reading | None] = field(default_factory=dict)

    def findings(self, live: list[Session], now: float, tick: float) -> list[Write]:
        """Call `stored` once these have been written."""
        store = self.sessions.store
        if reads_all := tick - self._all_read_at >= EVERY_S:
            self._all_read_at = tick
        # Two terminals may show one conversation, which has one transcript.
        shown = {(session.agent, session.own_id): session for session in live}
        ended_at, self._ended_at, self._read = self._ended_at, {}, {}
        writes: list[Write] = []
        for agent, name, since, session_id in store.tuples(figures.FOLLOWED):
            key = agent, name, since
            self._read[key] = self._stored.get(key)
            if not (session := shown.get((agent, name)) or records.find(store, session_id)):
                writes.append(partial(figures.unfollow, session_id))
                continue
            if session.state is State.OFFLINE:
                self._ended_at[key] = ended_at.get(key, tick)
            elif not reads_all and (session.state is State.WORKING or now - session.since > EVERY_S):
                continue
            if (reading := self.files.usage(session, since)) and reading != self._read[key]:
                self._read[key] = reading
                writes.append(partial(self._record, session, reading, since))
            if tick - self._ended_at.get(key, tick) >= AFTER_END_S:
                writes.append(partial(figures.unfollow, session_id))
        return writes

    def stored(self) -> None:
        self._stored = self._read

    def _record(self, session: Session, reading: Reading, since: float, tx: Tx) -> None:
        counter = {"counter": f"transcript since {since}", "began_with": reading.began_with or Totals()}
        figures.record(tx, session, self.sessions.accounts, reading.model_copy(update=counter), tx.now)
