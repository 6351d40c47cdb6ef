"""The faults that last a while. Each sets up what it could harm, and looks at that before the next kill can mend it.

The load goes on meanwhile, and a hook holds an ask through each.
"""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count

from gateway.client import Client
from hil.bench.waiting import until
from hil.chaos.deployment import FILE_LIMIT, Deployment
from hil.chaos.flood import flood
from hil.chaos.held_asks import HeldAsks
from hil.chaos.judge.coverage import LONG_FAULTS
from hil.chaos.kills import Killer
from hil.chaos.light_checks import SETTLE_S, SOON_S, LightChecker
from hil.chaos.records import Observation, Records
from hil.chaos.retrying_client import STALL_S, RetryingClient, is_for_room
from hil.chaos.work import JobLoad
from hil.faults.disk import SmallDisk
from host.base.errors import AndonError, Conflict, Unavailable
from host.replies.desk import Session

KILLS_FOR_EACH_SET = 100
STEP_S = 3600
SHORT_S = 3
STREAMS = FILE_LIMIT + 50
# For the gateway to meet the fault again, once a job has ended or its broker has died.
DWELL_S = 2.0
QUESTION = {"tool_name": "AskUserQuestion", "tool_input": {"questions": []}}


def schedule(seed: int, kills: int) -> dict[int, str]:
    """Each long fault, by the number of the kill that it comes before. The clock goes back before it goes forward."""
    chance, names = random.Random(seed), []
    for _ in range(max(1, kills // KILLS_FOR_EACH_SET)):
        steps = (name for name in LONG_FAULTS if name.startswith("clock"))
        shuffled = chance.sample(LONG_FAULTS, len(LONG_FAULTS))
        names += [next(steps) if name.startswith("clock") else name for name in shuffled]
    return {1 + place * kills // (len(names) + 1): name for place, name in enumerate(names, 1)}


@dataclass
class LongFaults:
    records: Records
    target: Deployment
    caller: RetryingClient
    killer: Killer
    work: JobLoad
    holds: HeldAsks
    light_checks: LightChecker

    def make(self, name: str) -> None:
        # Each returns whether the fault did reach the gateway.
        faults: dict[str, Callable[[], bool]] = {
            "full disk": self._fill_disk,
            "file limit": self._flood,
            "clock back": partial(self._step_clock, -STEP_S),
            "clock forward": partial(self._step_clock, STEP_S),
            "gateway outage": self._stop_gateway,
            "worker outage": self._stop_worker,
        }
        self.records.long_faults[name] += faults[name]()
        self._expect_verdicts(name)

    def _expect_verdicts(self, fault: str) -> None:
        """Of the load's jobs too: any whose program has ended by now must get one, with no restart to help."""
        ended = set(self.target.recorder.noted("end"))

        def unjudged() -> str:
            running = self.caller.read(lambda api: api.jobs("running"))
            # All of a goal's turns have one prompt, so an end that was noted may be an earlier turn's.
            return ", ".join(job["prompt"] for job in running if job["prompt"] in ended and not job["goal"]) or "none"

        with suppress(TimeoutError):
            until(lambda: unjudged() == "none", timeout_s=SETTLE_S)
        self._observe(f"jobs that are still running after `{fault}`, though they have ended", "none", unjudged())

    def _fill_disk(self) -> bool:
        assert self.target.disk
        with self.holds.across_a_fault(), self.holds.terminal("dying") as dying:
            self._await_light(dying.session, "working")
            ending, new = self.work.start_held(), self.work.new_job("done", "gateway", 0)
            with _kept_full(self.target.disk):
                # SQLite writes over its log for a while yet, so this may be acknowledged, and find no room to start.
                with suppress(Unavailable):
                    self.work.offer(new)
                self._use_up_room()
                self.target.disk.fill(names_too=True)
                self.work.finish(ending)
                dying.kill()
                self.light_checks.expect(
                    "a process that died on a full disk", dying.session, "stale", "offline", "gone"
                )
                self.killer.kill_broker()
                time.sleep(DWELL_S)
            self._report("writer", "offline")
            self.work.submit(new)
            self._expect_job("a job that ended on a full disk", ending, "done")
            self._expect_job("a job that was sent to a full disk", new, "done")
        return True

    def _use_up_room(self) -> None:
        numbers = count()

        def is_refused() -> bool:
            try:
                for _ in range(50):
                    self.caller.api.report("script", "writer", "idle", detail=f"{next(numbers):.>2000}")
            except Unavailable as error:
                return is_for_room(error)
            return False

        until(is_refused, "a write to be refused for lack of room", STALL_S)

    def _flood(self) -> bool:
        with self.holds.across_a_fault():
            unwanted = self.work.start_held("cancelled")
            # Several, since a file that some other client has just closed may see one of them through.
            ending = [self.work.start_held() for _ in range(3)]
            with flood(self.target.gateway, STREAMS, SOON_S) as statuses:
                unclear = sum(number for status, number in statuses.items() if status not in ("200", "503"))
                self._observe(f"streams of {STREAMS} that were neither served nor refused", "0", str(unclear))
                cancelled = self._cancel_as_newcomer(self.work.job_of(unwanted))
                self._observe("a cancel among the streams", "cancelled", cancelled)
                for prompt in ending:
                    self.work.finish(prompt)
                    time.sleep(DWELL_S / len(ending))
            self.work.cancel(unwanted)
            for prompt in ending:
                self._expect_job("a job that ended at the file limit", prompt, "done")
            self._expect_job("a job that was cancelled at the file limit", unwanted, "cancelled")
        return 0 < statuses["200"] < STREAMS

    def _cancel_as_newcomer(self, job_id: str) -> str:
        """The `state` of the reply over a new connection, as a command or a hook has to make one."""
        try:
            with Client(home=self.target.gateway.home, timeout_s=SOON_S) as newcomer:
                return newcomer.cancel_job(job_id)["state"]
        except AndonError as error:
            return str(error)

    def _step_clock(self, step_s: float) -> bool:
        after = f"after a clock step of {step_s:+g} s"
        with self.holds.across_a_fault() as holding:
            running = self.work.start_held()
            self._report("lasting", "working", ttl_s=STEP_S / 2)
            self._await_light("lasting", "working")
            self._report("brief", "working", ttl_s=SHORT_S)
            ask = self.caller.write(lambda api: api.ask("script", "hasty", "Bash", "ls hasty", timeout_s=SHORT_S))["id"]
            self.target.clock.step(step_s)

            self.light_checks.expect(f"a TTL of {SHORT_S} s {after}", "brief", "stale")
            self._observe(f"an ask of {SHORT_S} s {after}", "expired", self._ask_state(ask, SOON_S))
            with suppress(Conflict):
                self.caller.write(lambda api: api.answer(ask, "allow"))
            self._observe(f"an ask that was allowed too late {after}", "expired", self._ask_state(ask))
            self.light_checks.expect(f"a TTL of {STEP_S / 2:g} s {after}", "lasting", "working")
            self.light_checks.expect(f"a held ask {after}", holding.session, "waiting")
            self.work.finish(running)
            self._expect_job(f"a job that ran on {after}", running, "done")
        ended = [self._report(session, "offline") for session in ("lasting", "brief", "hasty")]
        return bool(abs(ended[-1]["seen_at"] - self.target.clock.now()) < STEP_S / 2)

    def _stop_gateway(self) -> bool:
        with (
            self.holds.across_a_fault() as holding,
            self.holds.terminal("asking") as asking,
            self.holds.terminal("failing") as failing,
            self.holds.terminal("leaving") as leaving,
        ):
            asking.fire("PermissionRequest", **QUESTION)
            self._await_light(asking.session, "waiting")
            self._await_light(leaving.session, "working")
            running, before = self.work.start_held(), self.light_checks.next_event()

            self.killer.kill(self.target.gateway)
            asking.fire("PostToolUse", **QUESTION)
            asking.fire("PreToolUse", tool_name="Read")
            for terminal in (failing, leaving):
                terminal.fire("StopFailure", error="server_error")
            leaving.fire("SessionEnd")
            leaving.kill()
            self.work.finish(running)
            self.target.gateway.start()

            self.light_checks.expect("a failure in an outage", failing.session, "error", within_s=SETTLE_S)
            self.light_checks.expect("a question that was answered in an outage", asking.session, "working")
            # If its hook has given up meanwhile, the agent waits at its own prompt.
            self.light_checks.expect("a held ask after an outage", holding.session, "waiting")
            self.light_checks.expect_shown("a failure and an exit in an outage", leaving.session, "error", before)
            self._expect_job("a job that ended in an outage", running, "done")
        return True

    def _stop_worker(self) -> bool:
        with self.holds.across_a_fault("worker") as holding:
            self._await_light(holding.session, "waiting")
            running = self.work.start_held(machine="worker")
            self.killer.kill(self.target.worker)
            # Without the broker's word, the gateway waits 15 s for the worker's.
            self.light_checks.expect("an ask on a worker that is down", holding.session, "stale", within_s=15 + SOON_S)
            self.work.finish(running)
            self.target.worker.start()
            self.light_checks.expect("an ask on a worker that is back", holding.session, "waiting", within_s=SETTLE_S)
            self._expect_job("a job that ended while its worker was down", running, "done")
        return True

    def _await_light(self, session: str, light: str) -> None:
        """The console may still be finding its way back from a kill."""
        self.light_checks.expect(f"{session} before its fault", session, light, within_s=SETTLE_S)

    def _report(self, session: str, state: str, **fields: float) -> Session:
        return self.caller.write(lambda api: api.report("script", session, state, **fields))

    def _ask_state(self, ask_id: str, wait_s: float = 0) -> str:
        return self.caller.read(lambda api: api.get_ask(ask_id, wait_s))["state"]

    def _expect_job(self, what: str, prompt: str, right: str) -> None:
        self._observe(
            what, right, self.caller.read(lambda api: api.get_job(self.work.job_of(prompt), 2 * SOON_S))["state"]
        )

    def _observe(self, what: str, right: str, seen: str) -> None:
        self.records.observations.append(Observation(what, right, seen))


@contextmanager
def _kept_full(disk: SmallDisk) -> Iterator[None]:
    """Whatever room a deleted file leaves is taken again, as by the program that filled the disk."""
    is_over = threading.Event()

    def keep_filling() -> None:
        while not is_over.wait(0.05):
            disk.fill()

    with disk.full():
        filler = threading.Thread(target=keep_filling, daemon=True)
        filler.start()
        try:
            yield
        finally:
            is_over.set()
            filler.join()
