"""Jobs and goals that are each made to end in one known way, on the gateway or on the worker."""

import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count, cycle

from gateway.client import Client, Json
from hil.bench.waiting import until
from hil.chaos.deployment import WORKER, Deployment
from hil.chaos.doors import AGENT
from hil.chaos.judge.verdicts import GOAL_ENDINGS, JOB_ENDINGS, MACHINES, UNDER_WAY
from hil.chaos.recording_agent import MADE, TURNS
from hil.chaos.records import AckRecord, InputRecord, Records
from hil.chaos.retrying_client import STALL_S, RetryingClient
from host.base.errors import Conflict
from host.replies.jobs import Goal, Job

AGENT_ON = {"gateway": AGENT, "worker": f"{AGENT}@{WORKER}"}
JOB_FIELDS: dict[str, Json] = {
    "verified": {"gates": ["sleep 0.3"]},
    "gate": {"gates": ["sleep 0.3; false"], "gate_retries": 0},
    "worktree": {"worktree": True, "expect": [MADE]},
    "timeout": {"timeout_s": 3},
}
GOAL_FIELDS: dict[str, Json] = {
    "verified": {"gates": [f'[ "$(wc -l < {TURNS})" -ge 2 ]']},
    "budget": {"budget": {"turns": 2}},
}


class JobLoad:
    """Its clients go through every kind at least once, however early the load winds down."""

    def __init__(self, records: Records, caller: RetryingClient, target: Deployment) -> None:
        self._records, self._caller, self._target = records, caller, target
        self._numbers = count()

    def keep_submitting(self, machine: str, chance: random.Random) -> None:
        for number, kind in enumerate(cycle(JOB_ENDINGS)):
            if self._caller.ending.wait(chance.uniform(0, 1.5)) and number >= len(JOB_ENDINGS):
                return
            until(lambda: not self._caller.is_queue_long(AGENT_ON[machine]), "the queue to move", STALL_S)
            if kind == "cancelled":
                self.cancel(self.start_held(kind, machine))
            else:
                self.submit(self.new_job(kind, machine, "held" if kind == "timeout" else chance.choice((0, 1))))

    def keep_pursuing(self, chance: random.Random) -> None:
        goals = [(kind, machine) for kind in GOAL_ENDINGS for machine in MACHINES]
        for number, (kind, machine) in enumerate(cycle(goals)):
            if self._caller.ending.wait(chance.uniform(0, 1.5)) and number >= len(goals):
                return
            objective = f"goal-{kind}_{machine}_{number}_0.3"
            (folder := self._target.work / objective).mkdir()
            body = {"objective": objective, "agent": AGENT_ON[machine], "cwd": str(folder)} | GOAL_FIELDS.get(kind, {})
            self._records.objectives[objective] = kind
            goal = self._caller.insist(partial(self._caller.api.start_goal, idempotency_key=objective, **body))
            self._await_start(objective, partial(Client.get_goal, goal_id=goal["id"]))

    def new_job(self, kind: str, machine: str, lasts: float | str) -> str:
        """Return its prompt. It is not sent yet."""
        prompt = f"{kind}_{machine}_{next(self._numbers)}_{lasts}"
        self._records.inputs[prompt] = InputRecord(machine, "job", kind=kind)
        return prompt

    def offer(self, prompt: str) -> None:
        """Try once."""
        sent = self._records.inputs[prompt]
        body = {"prompt": prompt, "agent": AGENT_ON[sent.door], "cwd": str(self._target.repository), "priority": "high"}
        job = self._caller.api.submit(**body | JOB_FIELDS.get(sent.kind, {}), idempotency_key=prompt)
        sent.receipts.append(AckRecord(job=job["id"]))

    def submit(self, prompt: str) -> None:
        self._caller.insist(partial(self.offer, prompt))

    def start_held(self, kind: str = "done", machine: str = "gateway") -> str:
        """Return the prompt of a job that is running, and goes on until it is released."""
        self.submit(prompt := self.new_job(kind, machine, "held"))
        self._await_start(prompt, partial(Client.get_job, job_id=self.job_of(prompt)))
        return prompt

    def finish(self, prompt: str) -> None:
        """Let a held job's program reach its end."""
        self._target.recorder.release(prompt)
        until(lambda: prompt not in self._target.recorder.running(), f"{prompt} to end", STALL_S)

    def cancel(self, prompt: str) -> None:
        with suppress(Conflict):  # a resend of a cancel that counted
            self._caller.write(lambda api: api.cancel_job(self.job_of(prompt)))

    def job_of(self, prompt: str) -> str:
        return str(self._records.inputs[prompt].receipts[0].job)

    def _await_start(self, prompt: str, read: Callable[[Client], Job | Goal]) -> None:
        """Or its end without one, which the verdict will name."""

        def is_settled() -> bool:
            if prompt in self._target.recorder.noted("start") or self._caller.abandoned.is_set():
                return True
            return self._caller.read(read)["state"] not in (*UNDER_WAY, "active")

        until(is_settled, f"{prompt} to start", STALL_S)
