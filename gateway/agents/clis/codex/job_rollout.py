"""What a job's stream leaves out and its rollout holds."""

from pathlib import Path

from gateway.agents import transcripts
from gateway.agents.clis.codex.figures import quotas_in
from gateway.agents.transcripts import Newest
from gateway.agents.translator import Json
from host.jobs.drivers import Quota


def read(hook_payload: Path) -> tuple[list[Quota], Json]:
    """The account's quotas, and the conversation's totals as Codex names them."""
    rollout = str((transcripts.document(str(hook_payload)) or {}).get("transcript_path") or "")
    reading = Newest(quotas_in, '"used_percent"').of(rollout)
    quotas = [Quota(**vars(window), read_at=reading.at) for window in reading.quotas] if reading else []
    return quotas, Newest(_totals_in, '"total_token_usage"').of(rollout) or {}


def _totals_in(entry: Json) -> Json | None:
    """A conversation that was refused as too long has its totals set to zero."""
    match entry:
        case {"payload": {"type": "token_count", "info": {"total_token_usage": {"input_tokens": count} as totals}}}:
            return dict(totals) if count else None
    return None
