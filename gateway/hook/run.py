"""`gateway hook CLI [--home DIR] [--event NAME]`."""

from __future__ import annotations

import json
import os
import sys

from gateway.hooks import AGENT_NAMES, MAX_HOLD_S, mail
from gateway.hooks.context import MAX_NAME_CHARS, default_home, job_session, terminal_fields
from gateway.hooks.link import Link, Unreachable
from gateway.hooks.translator import Ask, Report, Translator, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from gateway.hooks.translator import Json

MAX_PAYLOAD_BYTES = 32 * 1024 * 1024
REPORT_TIMEOUT_S = 0.18
# A job's verdict ends its session, so the agent's own idea of being done is not passed on.
STATES_IN_A_JOB = ("working", "waiting")
# A plugin's own event: it keeps the hook's input open, to confirm the messages that it is handed.
LISTEN = "listen"
DENIED = "The user denied this request."


def main(arguments: list[str]) -> NoReturn:
    try:
        if reply := _handle(arguments):
            say(reply)
    finally:
        # No fault may show: agents read other exit codes as a denial, and put a hook's output before the model.
        os._exit(0)


def _handle(arguments: list[str]) -> Json | None:
    payload = _read_payload(one_line=arguments[-2:] == ["--event", LISTEN])
    agent, *flags = arguments
    options = dict(zip(flags[::2], flags[1::2], strict=True))
    if agent not in (*AGENT_NAMES, "acp") or options.keys() - {"--home", "--event"}:
        return None
    translator: Translator = __import__(f"gateway.hooks.{agent}", fromlist=["TRANSLATOR"]).TRANSLATOR
    event = options.get("--event") or translator.event_of(payload)
    if event == LISTEN:
        from gateway.team.turns import listen

        listen(options.get("--home") or default_home(), agent, payload)
        return None
    meaning = translator.translate(event, payload)
    if meaning is None:
        return None

    link = Link(options.get("--home") or default_home())
    job = job_session()
    names = job or {"agent": agent, "session": payload[translator.session_field][:MAX_NAME_CHARS]}
    # A job has no keyboard, and so no answers that only a transcript would tell of.
    transcript, call_transcript = (None, None) if job else translator.transcripts(payload)
    origin: Json = {**names, "cwd": payload.get("cwd"), "reporter_pid": os.getpid(), "transcript": transcript}
    if translator.runs_in_its_terminal():
        origin |= terminal_fields()

    if isinstance(meaning, Ask):
        job_hold_s = os.environ.get("ANDON_JOB_HOLD_S") if job else None
        hold_s = float(job_hold_s) if job_hold_s else _hold_s(link, *translator.hold_setting(agent, payload))
        if hold_s > 0:
            from gateway.hooks.hold import hold

            ended = hold(link, origin | {"call_transcript": call_transcript}, meaning, hold_s) or {}
            if ended.get("state") in ("allowed", "denied"):
                return translator.reply(ended["state"] == "allowed", ended.get("answer") or DENIED)
            if ended.get("state") == "withdrawn":
                return None  # the agent may have moved on, so there is no wait to report
        meaning = meaning.unheld()
    if not meaning or (job and meaning.state not in STATES_IN_A_JOB):
        return None
    # A job shares its folder with the owner's own session, whose messages it must leave alone.
    if not job and (moment := mail.moment(link.home, origin, meaning, payload)):
        from gateway.team.turns import Turn

        Turn(link.home, agent, translator, payload).meet(
            moment, meaning, lambda report: _report(link, origin, report, event)
        )
    else:
        _report(link, origin, meaning, event)
    return None


def _read_payload(one_line: bool) -> Json:
    if sys.stdin.isatty():
        return {}
    if one_line:
        first: Json = json.loads(sys.stdin.buffer.readline(MAX_PAYLOAD_BYTES))
        return first
    chunks, size = [], 0
    # Read to the end even past the limit, so that the agent never sees a broken pipe.
    while chunk := sys.stdin.buffer.read(65536):
        size += len(chunk)
        if size <= MAX_PAYLOAD_BYTES:
            chunks.append(chunk)
    payload: Json = json.loads(b"".join(chunks)) if size <= MAX_PAYLOAD_BYTES else {}
    return payload


def _hold_s(link: Link, setting: str, default_s: float) -> float:
    try:
        overrides: dict[str, float] = link.runtime().get("hold_s", {})
    except Unreachable:
        return 0
    return min(overrides.get(setting, default_s), MAX_HOLD_S)


def _report(link: Link, origin: Json, report: Report, event: str) -> None:
    link.report(origin | vars(report) | {"event": event[:MAX_NAME_CHARS]}, REPORT_TIMEOUT_S)
