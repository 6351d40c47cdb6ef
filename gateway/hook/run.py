"""`gateway hook CLI [--home DIR] [--event NAME]`."""

import os
import sys

from gateway.agents.context import default_home, job_session, terminal_fields
from gateway.agents.translator import DECIDED, Ask, Decision, Json, Report, Translator, say
from gateway.hook import mail
from gateway.hook.client import GatewayUnreachable, HookClient
from host.base import quick_json
from host.base.limits import MAX_HOLD_S, MAX_NAME_CHARS
from host.base.marker import MARKER

MAX_PAYLOAD_BYTES = 32 * 1024 * 1024
INTRODUCTION_CHARS = 200
REPORT_TIMEOUT_S = 0.18
# A job's verdict ends its session, so the agent's own idea of being done is not passed on.
STATES_IN_A_JOB = ("working", "waiting")
# A plugin's own event: it keeps the hook's input open, to confirm the messages that it is handed.
LISTEN = "listen"


def main(arguments: list[str]) -> None:
    """Ends the process."""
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
    if not agent.isidentifier() or options.keys() - {"--home", "--event"}:
        return None
    # The registry would load every CLI's declaration. A name that has no package fails here, silently like any fault.
    module = "gateway.hook.acp" if agent == "acp" else f"gateway.agents.clis.{agent}.hook"
    translator: Translator = __import__(module, fromlist=["TRANSLATOR"]).TRANSLATOR
    event = options.get("--event") or translator.event_of(payload)
    if event == LISTEN:
        from gateway.hook.turns import TeamHook

        TeamHook(options.get("--home") or default_home(), agent, translator, payload).listen()
        return None
    meaning = translator.translate(event, payload)
    if meaning is None:
        return None

    client = HookClient(options.get("--home") or default_home())
    job = job_session()
    names = job or {"agent": agent, "session": payload[translator.session_field][:MAX_NAME_CHARS]}
    # A job has no keyboard, and so no answers that only a transcript would tell of.
    transcript, call_transcript = (None, None) if job else translator.transcripts(payload)
    origin: Json = {**names, "cwd": payload.get("cwd"), "reporter_pid": os.getpid(), "transcript": transcript}
    if not job and (pid := os.environ.get(translator.pid_variable, "")).isdecimal() and 0 < int(pid) < 2**31:
        origin["agent_pid"] = int(pid)
    origin["account"] = translator.account(os.environ)
    if translator.runs_in_its_terminal():
        origin |= terminal_fields()

    if not job and event and event == translator.status_event:
        from gateway.hook import status_line

        status_line.keep(client.home, agent, translator, payload)

    def stop_if_asked() -> Json | None:
        if job or not (reply := translator.stop_reply(event, payload)):
            return None
        from gateway.agents import stop_requests

        pids = {None, origin.get("agent_pid")}
        return reply if any(stop_requests.take(client.home, agent, names["session"], pid) for pid in pids) else None

    if stop := stop_if_asked():
        return stop
    if isinstance(meaning, Ask):
        job_hold_s = os.environ.get("ANDON_JOB_HOLD_S") if job else None
        hold_s = float(job_hold_s) if job_hold_s else _hold_s(client, *translator.hold_setting(agent, payload))
        if not job and translator.is_asked_elsewhere(client.home, payload):
            hold_s = 0
        if job:
            meaning.rules = {}  # a job's permissions are its submitter's to give
        if hold_s > 0 and not (job and meaning.request.kind != "permission"):
            from gateway.hook.hold import hold

            ended = hold(client, origin | {"call_transcript": call_transcript}, meaning, hold_s) or {}
            if ended.get("state") in DECIDED:
                return translator.reply(Decision(meaning, ended), payload)
            if ended.get("state") == "withdrawn":
                return stop_if_asked()  # the agent may have moved on, so there is no wait to report
        meaning = meaning.unheld()
    if not meaning or (job and meaning.state not in STATES_IN_A_JOB):
        return None

    if not job and translator.takes_context and meaning.state == "working" and "prompt" in payload:
        from gateway.agents import carried_on

        if notice := carried_on.reply_to_prompt(client.home, agent, translator, payload):
            say(notice)
            if "decision" in notice:
                return None  # no turn begins

    if meaning.prompt and _is_made_up(meaning.prompt, translator):
        meaning.prompt = None

    def report(state: Report) -> None:
        client.report(origin | vars(state) | {"event": event[:MAX_NAME_CHARS]}, REPORT_TIMEOUT_S)

    # A job shares its folder with the owner's own session, whose messages it must leave alone.
    if not job and (moment := mail.moment(client.home, origin, meaning, payload)):
        from gateway.hook.turns import TeamHook

        TeamHook(client.home, agent, translator, payload).meet(moment, meaning, report)
    else:
        report(meaning)
    return None


def _is_made_up(prompt: str, translator: Translator) -> bool:
    """By the CLI, or by Andon to wake it. Either may get a line of introduction."""
    start = prompt[:INTRODUCTION_CHARS]
    return any(line.startswith((MARKER, *translator.automatic_prompts)) for line in start.splitlines())


def _read_payload(one_line: bool) -> Json:
    if sys.stdin.isatty():
        return {}
    if one_line:
        return dict(quick_json.loads(sys.stdin.buffer.readline(MAX_PAYLOAD_BYTES)))
    content = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    while sys.stdin.buffer.read(65536):  # to the end even past the limit, so that the agent never sees a broken pipe
        pass
    return quick_json.loads(content) if len(content) <= MAX_PAYLOAD_BYTES else {}


def _hold_s(client: HookClient, setting: str, default_s: float) -> float:
    try:
        overrides: dict[str, float] = client.runtime().get("hold_s", {})
    except GatewayUnreachable:
        return 0
    return min(overrides[setting], MAX_HOLD_S) if setting in overrides else default_s
