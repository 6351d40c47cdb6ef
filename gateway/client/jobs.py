import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from gateway.client.connection import TIMEOUT_S, Connection, Json, keyed, segment


class JobCalls(Connection):
    def submit(
        self, prompt: str, *, idempotency_key: str | None = None, sign_with: str | Path | None = None, **fields: Any
    ) -> Json:
        """Queue a job and return it at once. The fields are those of `POST /v1/jobs`; `sign_with` is a key's file."""
        body = {"prompt": prompt, **fields}
        if sign_with:
            from host.identity import keys, requests  # every command loads the client, and few of them sign

            body = requests.sign(body, keys.read_key(Path(sign_with).expanduser()), time.time(), idempotency_key)
        return self.request("POST", "/v1/jobs", body, headers=keyed(idempotency_key))

    def run(self, prompt: str, **fields: Any) -> Json:
        """Submit a job and return it once it has ended, in whatever state."""
        return self.wait_for_job(self.submit(prompt, **fields)["id"])

    def wait_for_job(self, job_id: str) -> Json:
        while (job := self.get_job(job_id, TIMEOUT_S))["ended_at"] is None:
            pass
        return job

    def jobs(self, state: str | None = None, agent: str | None = None) -> list[Json]:
        """Newest first. Long prompts and results are cut, which `abridged` tells."""
        return list(self.items("/v1/jobs", state=state, agent=agent))

    def get_job(self, job_id: str, wait_s: float = 0) -> Json:
        """With `wait_s`, returns as soon as the job has ended."""
        return self.request("GET", f"/v1/jobs/{segment(job_id)}", wait=wait_s)

    def job_output(
        self, job_id: str, cursor: str | None = None, view: Literal["text", "raw", "stderr"] = "text"
    ) -> Iterator[Json]:
        """Replay a job's output and follow it to its end. A piece has `text`, `attempt` and the cursor `next`."""
        while True:
            piece = self.request("GET", f"/v1/jobs/{segment(job_id)}/output", cursor=cursor, view=view, wait=TIMEOUT_S)
            if (cursor := piece["next"]) is None:
                return
            if piece["attempt"]:
                yield piece

    def cancel_job(self, job_id: str) -> Json:
        return self.request("POST", f"/v1/jobs/{segment(job_id)}/cancel")

    def retry_job(
        self,
        job_id: str,
        agent: str | None = None,
        timeout_s: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Json:
        """Queue an ended job again, and return it at once."""
        body = {"agent": agent, "timeout_s": timeout_s}
        return self.request("POST", f"/v1/jobs/{segment(job_id)}/retry", body, headers=keyed(idempotency_key))

    def reply_to_job(self, job_id: str, text: str, *, idempotency_key: str | None = None) -> Json:
        """Go on with an ended job in its agent's own session, and return it at once."""
        return self.request("POST", f"/v1/jobs/{segment(job_id)}/reply", {"text": text}, headers=keyed(idempotency_key))

    def job_stats(self, days: float | None = None) -> list[Json]:
        return list(self.items("/v1/jobs/stats", days=days))

    def agents(self) -> list[Json]:
        return list(self.items("/v1/agents"))

    def lift(self, agent: str) -> Json:
        """Let an agent that is limited or backing off take jobs again now."""
        return self.request("POST", f"/v1/agents/{segment(agent)}/lift")

    def notifications(self, agent: str | None = None, acknowledged: bool = False) -> list[Json]:
        """The completions that nobody has acknowledged, oldest first; with `acknowledged`, the others too."""
        return list(self.items("/v1/notifications", agent=agent, acknowledged=acknowledged))

    def acknowledge(self, notification_ids: list[int]) -> int:
        count: int = self.request("POST", "/v1/notifications/ack", {"ids": notification_ids})["acknowledged"]
        return count
