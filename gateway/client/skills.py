from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Unpack

from gateway.client.connection import Connection, Items, Json, Paging, segment

if TYPE_CHECKING:
    from host.replies.skills import CallOutcome, Kernel, Refinement, Skill, Stopped, WholeSkill


class SkillCalls(Connection):
    def skills(self, **paging: Unpack[Paging]) -> Items[Skill]:
        """The installed skills and those of `[skills] folders`, by name."""
        return self._list("/v1/skills", **paging)

    def get_skill(self, name: str) -> WholeSkill:
        """A skill with its `instructions` and the paths of its `files`."""
        return self.request("GET", f"/v1/skills/{segment(name)}")

    def skill_file(self, name: str, path: str) -> str:
        return self._await("GET", f"/v1/skills/{segment(name)}/file", None, path=path)["text"]

    def run_skill(
        self, name: str, arguments: Json | None = None, *, session: str | None = None, **fields: Any
    ) -> CallOutcome:
        """Call a Python skill's `run` in the session's kernel. The fields are `timeout_s` and `cwd`.

        A failure of the skill raises nothing: the reply's `state` and `error` tell of it. Inside a job, the session
        defaults to that job's.
        """
        body = {"arguments": arguments or {}, "session": session or _own_session(), **fields}
        return self._await("POST", f"/v1/skills/{segment(name)}/run", body)

    def run_code(self, code: str, *, session: str | None = None, **fields: Any) -> CallOutcome:
        """As `run_skill`, for any Python. Only the owner may."""
        return self._await("POST", "/v1/kernels/run", {"code": code, "session": session or _own_session(), **fields})

    def kernels(self, **paging: Unpack[Paging]) -> Items[Kernel]:
        return self._list("/v1/kernels", **paging)

    def stop_kernel(self, session: str | None = None) -> Stopped:
        return self.request("DELETE", f"/v1/kernels/{segment(session or _own_session())}")

    def refinements(self, state: str | None = None, **paging: Unpack[Paging]) -> Items[Refinement]:
        """What reviews have found, newest first."""
        return self._list("/v1/refinements", state=state, **paging)

    def get_refinement(self, refinement_id: str) -> Refinement:
        """With the `diff`, if it is an edit."""
        return self.request("GET", f"/v1/refinements/{segment(refinement_id)}")

    def accept_refinement(self, refinement_id: str) -> Refinement:
        return self.request("POST", f"/v1/refinements/{segment(refinement_id)}/accept")

    def reject_refinement(self, refinement_id: str) -> Refinement:
        return self.request("POST", f"/v1/refinements/{segment(refinement_id)}/reject")

    def roll_back_refinement(self, refinement_id: str) -> Refinement:
        return self.request("POST", f"/v1/refinements/{segment(refinement_id)}/rollback")


def _own_session() -> str:
    return os.environ.get("ANDON_JOB_SESSION") or "default"
