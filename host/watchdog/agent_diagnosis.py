"""Hands an incident to an agent, under a job's driver and runner, but with no gateway and no database."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from host.base.errors import Unavailable
from host.base.inputs import DAY_S
from host.jobs import drivers
from host.jobs.agents import AgentSettings
from host.jobs.drivers import Call, Run
from host.jobs.executor import Executor
from host.jobs.launching import launch_of
from host.jobs.runner import HEAD_BYTES
from host.jobs.spool import Ending, Launch, Spool, tail
from host.jobs.verdicts import NEVER_RAN, judge
from host.replies.incidents import Consultation
from host.watchdog import prompts
from host.watchdog.agents import without_tools
from host.watchdog.incident import Incident
from host.watchdog.incident_log import IncidentLog
from host.watchdog.settings import WatchdogSettings

METER_S = 0.25
MIN_TOKENS = 2000
# Logs take about this many for a token.
BYTES_PER_TOKEN = 3
MAX_TEXT_CHARS = 16_000


@dataclass(frozen=True)
class IncidentAgent:
    settings: WatchdogSettings
    agents: Mapping[str, AgentSettings]
    incident_log: IncidentLog
    home: Path
    hook: Sequence[str]
    environment: Mapping[str, str]
    scrub: Callable[[str], str]
    # Two incidents at once would each find the whole budget unspent.
    turn: asyncio.Lock

    async def run_agent(self, incident: Incident, may_repair: bool) -> Consultation:
        """Cancelling it ends the agent, and leaves what that had spent in the incident."""
        async with self.turn:
            tokens = self.settings.tokens_per_day - self.incident_log.tokens_since(time.time() - DAY_S)
            if tokens < MIN_TOKENS:
                return self._result("over_budget", "it was not started; raise `tokens_per_day`")
            executor = Executor(self.incident_log.folder, self.environment)
            spool = Spool(self.incident_log.folder / str(incident.number) / ("repair" if may_repair else "analysis"))
            try:
                spool.create()
            except OSError as error:
                return self._result("failed", f"cannot write in {spool.folder} ({error.strerror}); check its disk")
            session = f"{self.settings.agent}/incident-{incident.id}"
            # Half is left for the CLI's own prompt and the answer.
            prompt = prompts.compose(incident, may_repair, tokens * BYTES_PER_TOKEN // 2)
            running = asyncio.create_task(
                executor.run_to_end(spool, lambda: self._prepare(spool, prompt, may_repair, session), session)
            )
            try:
                while not (await asyncio.wait([running], timeout=METER_S))[0]:
                    with suppress(OSError):  # it is metered again in a moment
                        if await asyncio.to_thread(self._spent, spool) > tokens:
                            spool.cancel()
            except asyncio.CancelledError:
                with suppress(OSError):
                    spool.cancel()
                stopped = await self._outcome(spool, running, tokens)
                if may_repair:
                    incident.agent_repair = stopped
                else:
                    incident.analysis = stopped
                self.incident_log.save(incident)
                raise
            finally:
                executor.configure({})  # dismisses the runner that stands by for a next attempt
            return await self._outcome(spool, running, tokens)

    async def _outcome(self, spool: Spool, running: Awaitable[Ending], tokens: int) -> Consultation:
        try:
            return self._judge(spool, await running, tokens)
        except (Unavailable, OSError) as error:  # a full disk, say, which may be the very incident
            spent = 0
            with suppress(OSError):
                spool.cancel()
                spent = self._spent(spool)
            return self._result("failed", f"its run could not be followed: {error}", tokens=spent)

    @property
    def _agent(self) -> AgentSettings:
        return self.agents[self.settings.agent or ""]

    def _prepare(self, spool: Spool, prompt: str, may_repair: bool, session: str) -> tuple[Launch, str] | Ending:
        # No desk may be there to ask, so what needs a person is refused at once.
        agent = self._agent.model_copy(update={"hold_s": 0})
        agent, cwd = (agent, str(self.home)) if may_repair else (without_tools(agent), str(spool.folder))
        call = Call(agent, prompt, cwd, spool.folder, None, self.hook, str(self.home), 0)
        # A repair may be to start a server.
        return launch_of(call, session, self.settings.agent_timeout_s, leave_background=True)

    def _spent(self, spool: Spool) -> int:
        figures = drivers.load(self._agent.driver).usage_so_far(_run_of(spool, None))
        return int(sum(count for name, count in figures.items() if name.endswith("_tokens")))

    def _judge(self, spool: Spool, ending: Ending, tokens: int) -> Consultation:
        verdict = judge(self._agent.driver, _run_of(spool, ending.exit_code), ending)
        if ending.cause in NEVER_RAN:
            return self._result(verdict.state, verdict.detail)
        # A run that reports nothing has still read its prompt.
        spent = self._spent(spool) or len(tail(spool.prompt, HEAD_BYTES)[0]) // BYTES_PER_TOKEN
        if spent > tokens:
            return self._result("over_budget", f"it had {tokens}; raise `tokens_per_day`", verdict.result, spent)
        return self._result(verdict.state, verdict.detail, verdict.result, spent)

    def _result(self, state: str, detail: str, text: str | None = None, tokens: int = 0) -> Consultation:
        return Consultation(
            agent=self.settings.agent or "",
            state=state,
            detail=self.scrub(detail),
            text=self.scrub(text or "")[:MAX_TEXT_CHARS],
            tokens=tokens,
            ended_at=time.time(),
        )


def _run_of(spool: Spool, exit_code: int | None) -> Run:
    return Run(spool.folder, spool.stdout, spool.stderr, exit_code)
