"""Jobs and goals that are each made to end in one known way, on the gateway or on the worker."""

import random
from contextlib import suppress
from functools import partial
from itertools import count, cycle

from gateway.client import Json
from hil.bench.waiting import until
from hil.chaos.caller import STALL_S, Caller
from hil.chaos.doors import AGENT
from hil.chaos.judge.verdicts import GOAL_ENDINGS, JOB_ENDINGS, MACHINES, UNDER_WAY
from hil.chaos.records import Input, Receipt, Records
from hil.chaos.site import WORKER, Site
from hil.chaos.witness import MADE, TURNS
from host.errors import Conflict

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
NEVER_END_BY_THEMSELVES = ("timeout", "cancelled")


class Work:
    """Its clients go through every kind at least once, however early the load winds down."""

    def __init__(self, records: Records, caller: Caller, site: Site) -> None:
        self._records, self._caller, self._site = records, caller, site
        self._numbers = count()

    def keep_submitting(self, machine: str, chance: random.Random) -> None:
        for number, kind in enumerate(cycle(JOB_ENDINGS)):
            if self._caller.ending.wait(chance.uniform(0, 1.5)) and number >= len(JOB_ENDINGS):
                return
            until(lambda: not self._caller.is_queue_long(AGENT_ON[machine]), "the queue to move", STALL_S)
            prompt = self.new_job(kind, machine, "held" if kind in NEVER_END_BY_THEMSELVES else chance.choice((0, 1)))
            self.submit(prompt)
            if kind == "cancelled":
                self._await_start(prompt, self.path_of(prompt))
                self.cancel(prompt)

    def keep_pursuing(self, chance: random.Random) -> None:
        goals = [(kind, machine) for kind in GOAL_ENDINGS for machine in MACHINES]
        for number, (kind, machine) in enumerate(cycle(goals)):
            if self._caller.ending.wait(chance.uniform(0, 1.5)) and number >= len(goals):
                return
            objective = f"goal-{kind}_{machine}_{number}_0.3"
            (folder := self._site.work / objective).mkdir()
            body = {"objective": objective, "agent": AGENT_ON[machine], "cwd": str(folder)} | GOAL_FIELDS.get(kind, {})
            self._records.objectives[objective] = kind
            goal = self._caller.insist(partial(self._caller.api.start_goal, idempotency_key=objective, **body))
            self._await_start(objective, f"/v1/goals/{goal['id']}")

    def new_job(self, kind: str, machine: str, lasts: float | str) -> str:
        """Return its prompt. It is not sent yet."""
        prompt = f"{kind}_{machine}_{next(self._numbers)}_{lasts}"
        self._records.inputs[prompt] = Input(machine, "job", kind=kind)
        return prompt

    def offer(self, prompt: str) -> None:
        """Try once."""
        sent = self._records.inputs[prompt]
        body = {"prompt": prompt, "agent": AGENT_ON[sent.door], "cwd": str(self._site.repository), "priority": "high"}
        job = self._caller.api.request(
            "POST", "/v1/jobs", body | JOB_FIELDS.get(sent.kind, {}), headers={"Idempotency-Key": prompt}
        )
        sent.receipts.append(Receipt(job=job["id"]))

    def submit(self, prompt: str) -> None:
        self._caller.insist(partial(self.offer, prompt))

    def start_held(self, kind: str = "done", machine: str = "gateway") -> str:
        """Return the prompt of a job that is running, and goes on until it is released."""
        self.submit(prompt := self.new_job(kind, machine, "held"))
        self._await_start(prompt, self.path_of(prompt))
        return prompt

    def finish(self, prompt: str) -> None:
        """Let a held job's program reach its end."""
        self._site.witness.release(prompt)
        until(lambda: prompt not in self._site.witness.running(), f"{prompt} to end", STALL_S)

    def cancel(self, prompt: str) -> None:
        with suppress(Conflict):  # a resend of a cancel that counted
            self._caller.post(f"{self.path_of(prompt)}/cancel")

    def path_of(self, prompt: str) -> str:
        return f"/v1/jobs/{self._records.inputs[prompt].receipts[0].job}"

    def _await_start(self, prompt: str, path: str) -> None:
        """Or its end without one, which the verdict will name."""

        def is_settled() -> bool:
            if prompt in self._site.witness.noted("start") or self._caller.abandoned.is_set():
                return True
            return self._caller.get(path)["state"] not in (*UNDER_WAY, "active")

        until(is_settled, f"{prompt} to start", STALL_S)
