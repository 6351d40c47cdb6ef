"""What a job's stream leaves out and its rollout holds."""

from functools import partial
from math import inf
from pathlib import Path

from gateway.agents import transcripts
from gateway.agents.clis.codex.figures import quotas_in
from gateway.agents.transcripts import Newest
from gateway.agents.translator import Json
from host.jobs.drivers import Quota


def read(hook_payload: Path) -> tuple[list[Quota], Json, Json]:
    """The account's quotas, and the conversation's totals before the attempt and after it, as Codex names them."""
    rollout = str((transcripts.document(str(hook_payload)) or {}).get("transcript_path") or "")
    reading = Newest(quotas_in, '"used_percent"').of(rollout)
    quotas = [Quota(**vars(window), read_at=reading.at) for window in reading.quotas] if reading else []
    began_at = version.modified_ns / 1e9 if (version := transcripts.version_of(str(hook_payload))) else 0
    before, after = (Newest(partial(_totals_in, at), '"total_token_usage"').of(rollout) for at in (began_at, inf))
    return quotas, before or {}, after or {}


def _totals_in(until: float, entry: Json) -> Json | None:
    """A conversation that was refused as too long has its totals set to zero."""
    match entry:
        case {"payload": {"type": "token_count", "info": {"total_token_usage": {"input_tokens": count} as totals}}}:
            return dict(totals) if count and transcripts.seconds(entry["timestamp"]) < until else None
    return None
