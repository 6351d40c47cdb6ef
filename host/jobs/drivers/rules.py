"""From a transcript to a verdict: the same rules for every CLI, in the order of docs/drivers.md."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from host.base.closing_questions import ends_on_question
from host.base.usage_limits import reset_time
from host.jobs.background import notes
from host.jobs.background.notes import TaskNotes
from host.jobs.drivers import usage
from host.jobs.drivers.causes import FIXES, cause_of
from host.jobs.drivers.interface import ClosedAsk, Run, Verdict
from host.jobs.drivers.transcript import MAX_MESSAGE_CHARS, Failure, Transcript, brief
from host.jobs.spool import tail
from host.jobs.states import JobState

MAX_DETAIL_CHARS = 600
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
DECIDED = ("allowed", "denied", "answered")


def verdict_of(transcript: Transcript, run: Run) -> Verdict:
    failure = transcript.failure or _unfinished(transcript, run)
    state, reason, detail = _failed(failure) if failure else _finished(transcript, run)
    earlier = transcript.began_with or (run.resume or {}).get("totals", {})
    share = usage.since(transcript.totals, {} if transcript.counts_anew else earlier)
    # A program that died in mid-turn may have started a tool that it had yet to tell of.
    told_all = transcript.finished or transcript.failure or not (transcript.events or transcript.stray)
    return Verdict(
        state,
        reason,
        detail,
        result=transcript.text or None,
        result_truncated=transcript.text_truncated,
        usage=(transcript.spent | share) or None,
        memo=None if reason == "unknown_session" else _memo(transcript, run),
        resets_at=_resets_at(transcript, run, failure) if failure else None,
        may_have_acted=transcript.called or transcript.lost or not told_all or run.exit_code is None,
        quotas=(*transcript.quotas.values(),),
    )


def unanswered(asks: Sequence[ClosedAsk]) -> list[ClosedAsk]:
    """Those that nobody decided, then or when the agent asked the same again."""
    decided = {ask.text for ask in asks if ask.state in DECIDED}
    return [ask for ask in asks if ask.text not in decided]


def _unfinished(transcript: Transcript, run: Run) -> Failure | None:
    if transcript.finished and not run.exit_code:
        return None
    code = run.exit_code or 0
    ended = f"signal {-code} ended it" if code < 0 else f"it exited with code {code}"
    output = COLOUR.sub("", f"{transcript.stray}\n{tail(run.stderr, MAX_MESSAGE_CHARS)[0]}").strip()
    last_words = f": {brief(output[-MAX_DETAIL_CHARS // 2 :], MAX_DETAIL_CHARS)}" if output else ""
    if transcript.finished:
        return Failure("exit_code", f"{ended} after its result{last_words}")
    # Once a program has begun its stream, its standard error is a log, where a 401 or a 429 may be anyone's.
    if not transcript.events and (cause := cause_of(output)):
        return Failure(cause, output[-MAX_DETAIL_CHARS:])
    if not transcript.events and code:
        return Failure("crashed", f"{ended} before its first event{last_words}")
    return Failure("no_result", f"{ended} and gave no final result{last_words}")


def _failed(failure: Failure) -> tuple[JobState, str | None, str]:
    detail = brief(failure.message, MAX_DETAIL_CHARS) or "it reported an error, and gave no words for it"
    fix = FIXES.get(failure.reason)
    return JobState.FAILED, failure.reason, f"{detail.rstrip('.')}; {fix}" if fix else detail


def _finished(transcript: Transcript, run: Run) -> tuple[JobState, str | None, str]:
    denials = max(transcript.denials, sum(ask.state == "denied" for ask in run.asks))
    if refused := _undecided(transcript, run, denials):
        detail = f"a tool was refused with no person deciding ({refused}); reply, or widen the agent's `permissions`"
        return JobState.NEEDS_INPUT, "permission", detail
    if ends_on_question(transcript.text):
        return JobState.NEEDS_INPUT, "question", "it ended on a question; reply to it"
    noted = notes.read(run.folder)
    if losses := _losses(transcript, noted):
        return JobState.FAILED, "unfinished", f"{brief('; '.join(losses), MAX_DETAIL_CHARS)}; check its work"
    remarks = _remarks(noted or TaskNotes())
    if denials:
        # Some CLIs end their turn at a denial, without a word.
        return JobState.DONE, None, "; ".join([f"it finished with {denials} of its requests denied", *remarks])
    if not transcript.text.strip():
        return JobState.FAILED, "no_result", "it ended without an answer" + transcript.called * "; check its work"
    return JobState.DONE, None, "; ".join(remarks)


def _losses(transcript: Transcript, noted: TaskNotes | None) -> list[str]:
    """Background work that the answer did not wait for, or that ended badly with nothing done about it."""
    tasks = transcript.tasks
    losses = [*tasks.losses, *(f"{name} was killed unfinished" for name in (noted or TaskNotes()).killed)]
    if transcript.lost:  # the end of a task may be in the part that is missing
        return losses
    # With notes, the commands were awaited, and those that never ended are servers.
    for task in [*tasks.subagents, *(tasks.commands if noted is None else ())]:
        losses.append(f"{tasks.end(task)} was still running when the agent left")
    return losses


def _remarks(noted: TaskNotes) -> list[str]:
    stopped = [f"it left {brief(name)} running, which was stopped" for name in noted.stopped]
    return stopped + [f"it left {brief(name)} running, which showed no progress" for name in noted.silent]


def _undecided(transcript: Transcript, run: Run, denials: int) -> str | None:
    """A refused call that no decision accounts for."""
    waiting = unanswered(run.asks)
    asked_again = sum(ask.state not in DECIDED for ask in run.asks) - len(waiting)
    unmarked_denials = denials - transcript.denials
    if transcript.refusals > unmarked_denials + asked_again:
        return brief(waiting[-1].text) if waiting else transcript.refused or "a tool"
    return brief(waiting[-1].text) if waiting and transcript.lost else None


def _memo(transcript: Transcript, run: Run) -> dict[str, Any] | None:
    earlier = run.resume or {}
    session = transcript.session or earlier.get("session")
    totals = transcript.totals if any(transcript.totals.values()) else earlier.get("totals", {})
    return {"session": session, "totals": totals} if session else None


def _resets_at(transcript: Transcript, run: Run, failure: Failure) -> float | None:
    if failure.reason not in ("quota", "rate_limit"):
        return None
    said_at = time.time()
    with suppress(FileNotFoundError):  # a gateway that was down may judge hours after the message
        said_at = run.stdout.stat().st_mtime
    return transcript.resets_at or reset_time(failure.message, said_at)
