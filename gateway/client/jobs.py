"""Jobs, the choice of their agents, and goals."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from gateway.client.connection import TIMEOUT_S, Connection, Items, Json, Paging, keyed, segment

if TYPE_CHECKING:
    from gateway.replies import Completion, Model, Models
    from host.replies.jobs import Agent, Choice, Goal, Job, JobStats, Lifted, Notification, Output, Score, View


class JobCalls(Connection):
    def submit(
        self, prompt: str, *, idempotency_key: str | None = None, sign_with: str | Path | None = None, **fields: Any
    ) -> Job:
        """Queue a job and return it at once. The fields are those of `POST /v1/jobs`; `sign_with` is a key's file."""
        body = {"prompt": prompt, **fields}
        if sign_with:
            from host.auth.identity import keys, requests  # every command loads the client, and few of them sign

            body = requests.sign(body, keys.read_key(Path(sign_with).expanduser()), time.time(), idempotency_key)
        return self.request("POST", "/v1/jobs", body, headers=keyed(idempotency_key))

    def run(self, prompt: str, **fields: Any) -> Job:
        """Submit a job and return it once it has ended, in whatever state."""
        return self.wait_for_job(self.submit(prompt, **fields)["id"])

    def wait_for_job(self, job_id: str) -> Job:
        while (job := self.get_job(job_id, TIMEOUT_S))["ended_at"] is None:
            pass
        return job

    def jobs(self, state: str | None = None, agent: str | None = None, **paging: Unpack[Paging]) -> Items[Job]:
        """Newest first. Long prompts and results are cut, which `abridged` tells."""
        return self._list("/v1/jobs", state=state, agent=agent, **paging)

    def get_job(self, job_id: str, wait_s: float = 0) -> Job:
        """With `wait_s`, returns as soon as the job has ended."""
        return self.request("GET", f"/v1/jobs/{segment(job_id)}", wait=wait_s)

    def read_output(self, job_id: str, cursor: str | None = None, view: View = "text", wait_s: float = 0) -> Output:
        """One piece. With `wait_s`, returns as soon as there is one."""
        return self.request("GET", f"/v1/jobs/{segment(job_id)}/output", cursor=cursor, view=view, wait=wait_s)

    def job_output(self, job_id: str, cursor: str | None = None, view: View = "text") -> Iterator[Output]:
        """Replay a job's output and follow it to its end. A piece has `text`, `attempt` and the cursor `next`."""
        while True:
            piece = self.read_output(job_id, cursor, view, TIMEOUT_S)
            if (cursor := piece["next"]) is None:
                return
            if piece["attempt"]:
                yield piece

    def cancel_job(self, job_id: str) -> Job:
        return self.request("POST", f"/v1/jobs/{segment(job_id)}/cancel")

    def retry_job(
        self,
        job_id: str,
        agent: str | None = None,
        timeout_s: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Job:
        """Queue an ended job again, and return it at once."""
        body = {"agent": agent, "timeout_s": timeout_s}
        return self.request("POST", f"/v1/jobs/{segment(job_id)}/retry", body, headers=keyed(idempotency_key))

    def reply_to_job(self, job_id: str, text: str, *, idempotency_key: str | None = None) -> Job:
        """Go on with an ended job in its agent's own session, and return it at once."""
        return self.request("POST", f"/v1/jobs/{segment(job_id)}/reply", {"text": text}, headers=keyed(idempotency_key))

    def job_stats(self, days: float | None = None) -> Items[JobStats]:
        return self._list("/v1/jobs/stats", days=days)

    def agents(self) -> Items[Agent]:
        return self._list("/v1/agents")

    def lift(self, agent: str) -> Lifted:
        """Let an agent that is limited or backing off take jobs again now."""
        return self.request("POST", f"/v1/agents/{segment(agent)}/lift")

    def notifications(
        self, agent: str | None = None, acknowledged: bool = False, **paging: Unpack[Paging]
    ) -> Items[Notification]:
        """The completions that nobody has acknowledged, oldest first; with `acknowledged`, the others too."""
        return self._list("/v1/notifications", agent=agent, acknowledged=acknowledged, **paging)

    def acknowledge(self, notification_ids: list[int]) -> int:
        return self.request("POST", "/v1/notifications/ack", {"ids": notification_ids})["acknowledged"]

    def delegate(self, task: Json, **fields: Any) -> Job:
        """Start a job within the rights of the agent that the fields name, as `POST /v1/delegations` takes them."""
        return self.request("POST", "/v1/delegations", {"task": task, **fields})

    def cancel_delegation(self, job_id: str, **fields: Any) -> Job:
        return self.request("POST", f"/v1/delegations/{segment(job_id)}/cancel", fields)

    def models(self) -> Models:
        return self.request("GET", "/v1/models")

    def get_model(self, model: str) -> Model:
        return self.request("GET", f"/v1/models/{segment(model)}")

    def complete_chat(self, model: str, messages: list[Json], cwd: str | None = None) -> Completion:
        """The whole answer, once its job has ended. For a stream, use one of OpenAI's clients."""
        return self._await("POST", "/v1/chat/completions", {"model": model, "messages": messages, "cwd": cwd})

    def route(
        self,
        prompt: str = "",
        *,
        type: str | None = None,
        agents: Sequence[str] | None = None,
        default_cwd: str | None = None,
        delegated: bool = False,
    ) -> Choice:
        """Which agent such a job would get now, and why, with each candidate's figures. Give a prompt or a type."""
        question = {"prompt": prompt, "type": type, "agents": agents, "default_cwd": default_cwd}
        return self.request("POST", "/v1/routing", question | {"delegated": delegated})

    def record_score(self, agent: str, type: str, success: bool, **figures: float) -> Score:
        """Count work that was done outside any job. The figures are `duration_s`, `cost_usd` and `tokens`."""
        return self.request("POST", "/v1/scores", {"agent": agent, "type": type, "success": success, **figures})

    def scores(self, agent: str | None = None, type: str | None = None, **paging: Unpack[Paging]) -> Items[Score]:
        return self._list("/v1/scores", agent=agent, type=type, **paging)

    def start_goal(self, objective: str, *, idempotency_key: str | None = None, **fields: Any) -> Goal:
        """Return the goal at once. The fields are those of `POST /v1/goals`."""
        return self.request("POST", "/v1/goals", {"objective": objective, **fields}, headers=keyed(idempotency_key))

    def goals(self, state: str | None = None, **paging: Unpack[Paging]) -> Items[Goal]:
        return self._list("/v1/goals", state=state, **paging)

    def get_goal(self, goal_id: str, wait_s: float = 0) -> Goal:
        """With `wait_s`, returns as soon as the goal is no longer active."""
        return self.request("GET", f"/v1/goals/{segment(goal_id)}", wait=wait_s)

    def pause_goal(self, goal_id: str) -> Goal:
        return self.request("POST", f"/v1/goals/{segment(goal_id)}/pause")

    def resume_goal(
        self,
        goal_id: str,
        budget: Json | None = None,
        *,
        answer: str | None = None,
        question: str | None = None,
        idempotency_key: str | None = None,
    ) -> Goal:
        """`budget` gives new totals for any of `turns`, `tokens`, `cost_usd` and `time_s`.

        A goal that has a `question` needs an `answer`. With that question's id, no other can get it.
        """
        body = {"budget": budget or {}, "answer": answer, "question": question}
        return self.request("POST", f"/v1/goals/{segment(goal_id)}/resume", body, headers=keyed(idempotency_key))

    def stop_goal(self, goal_id: str) -> Goal:
        return self.request("POST", f"/v1/goals/{segment(goal_id)}/stop")


def place(cwd: Path | None) -> dict[str, Any]:
    """The fields that say where a job is to run."""
    return {"cwd": str(cwd.expanduser().absolute()) if cwd else None, "default_cwd": str(Path.cwd())}
