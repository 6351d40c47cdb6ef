from typing import Any

from gateway.client.connection import Connection, Json, keyed, segment


class GoalCalls(Connection):
    def start_goal(self, objective: str, *, idempotency_key: str | None = None, **fields: Any) -> Json:
        """Return the goal at once. The fields are those of `POST /v1/goals`."""
        return self.request("POST", "/v1/goals", {"objective": objective, **fields}, headers=keyed(idempotency_key))

    def goals(self, state: str | None = None) -> list[Json]:
        return list(self.items("/v1/goals", state=state))

    def get_goal(self, goal_id: str, wait_s: float = 0) -> Json:
        """With `wait_s`, returns as soon as the goal is no longer active."""
        return self.request("GET", f"/v1/goals/{segment(goal_id)}", wait=wait_s)

    def pause_goal(self, goal_id: str) -> Json:
        return self.request("POST", f"/v1/goals/{segment(goal_id)}/pause")

    def resume_goal(
        self,
        goal_id: str,
        budget: Json | None = None,
        *,
        answer: str | None = None,
        question: str | None = None,
        idempotency_key: str | None = None,
    ) -> Json:
        """`budget` gives new totals for any of `turns`, `tokens`, `cost_usd` and `time_s`.

        A goal that has a `question` needs an `answer`. With that question's id, no other can get it.
        """
        body = {"budget": budget or {}, "answer": answer, "question": question}
        return self.request("POST", f"/v1/goals/{segment(goal_id)}/resume", body, headers=keyed(idempotency_key))

    def stop_goal(self, goal_id: str) -> Json:
        return self.request("POST", f"/v1/goals/{segment(goal_id)}/stop")
