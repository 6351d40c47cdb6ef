"""Asking the owner a question. No tool can answer one."""

import secrets
from contextlib import suppress
from typing import Annotated

import psutil
from pydantic import Field
from typing_extensions import TypedDict

from gateway.client import Client
from gateway.mcp.caller import McpCaller
from gateway.mcp.tool import RESTART_PATIENCE_S, Arguments, Json, Tool, ToolCall, ToolError
from host.base.errors import AndonError
from host.base.limits import MAX_OPTIONS, MAX_WAIT_S
from host.replies.desk import Ask

DEFAULT_TIMEOUT_S = 600
Label = Annotated[str, Field(max_length=200, pattern=r"\S")]
NO_ANSWER = {
    "denied": "the owner declined to answer",
    "withdrawn": "the question was handed back; ask it in your own conversation",
}


class AskArguments(Arguments):
    question: Annotated[str, Field(min_length=1, max_length=4000, pattern=r"\S")]
    options: Annotated[
        tuple[Label, ...], Field(max_length=MAX_OPTIONS, description="The owner may also write an answer")
    ] = ()
    multiple: Annotated[bool, Field(description="Whether several options may be chosen")] = False
    timeout_seconds: Annotated[float, Field(gt=0, le=MAX_WAIT_S - RESTART_PATIENCE_S)] = DEFAULT_TIMEOUT_S


class AskResult(TypedDict):
    ask_id: str
    state: str
    answer: str | None


def ask_owner(call: ToolCall, given: AskArguments) -> AskResult:
    """Ask your owner a question wherever they are, and wait for the answer. Make it short and complete in itself.
    Silence is no answer, and an answer grants no tool permission."""
    caller, ref = call.caller, secrets.token_hex(8)
    with caller.gateway() as gateway:
        known = _known_session(caller, gateway)
        session = known or {"agent": caller.name, "session": f"mcp-{ref}"}
        place: Json = {} if known else {"cwd": caller.cwd, "pid": caller.pid}
        waiter = {"attended": True, "reporter_pid": caller.pid} if caller.pid else {}
        fields: Json = session | place | waiter | {"kind": "question", "timeout_s": given.timeout_seconds, "ref": ref}
        if options := [{"label": label} for label in given.options]:
            fields["questions"] = [{"question": given.question, "multiple": given.multiple, "options": options}]
        ask = gateway.ask(tool="question", text=given.question, **fields)
    call.progress = f"waiting for the owner to answer ask {ask['id']}"

    def poll(gateway: Client, wait_s: float) -> Ask:
        return gateway.get_ask(ask["id"], wait_s)

    try:
        ask = call.wait(poll, lambda latest: latest["state"] != "open", ask, given.timeout_seconds + RESTART_PATIENCE_S)
    finally:
        # An unanswered ask leaves its light amber, as if the agent now showed a prompt of its own. Here it does not.
        if not known or ask["state"] not in ("answered", "denied"):
            state = "offline" if not known else "stale" if call.cancelled.is_set() else "working"
            with suppress(AndonError), caller.gateway() as gateway:
                if not known or ask["state"] != "withdrawn" or ask["who"]:  # else the session has moved on by itself
                    gateway.report(**session, state=state, settles=ref, event="the end of its question")
    answer = AskResult(ask_id=ask["id"], state=ask["state"], answer=ask["answer"])
    if ask["state"] != "answered":
        raise ToolError(NO_ANSWER.get(ask["state"], "nobody answered in time, which decides nothing"), answer)
    return answer


def _known_session(caller: McpCaller, gateway: Client) -> Json | None:
    """The session whose light should turn amber: the job's, or that of the nearest ancestor that has one."""
    if not caller.pid:
        return None
    host = caller.home.read_runtime()["host"]
    live = [session for session in gateway.sessions() if session["state"] != "offline" and session["host"] == host]
    job = caller.job_session()
    found = [session for session in live if f"{session['agent']}/{session['session']}" == job]
    for parent in psutil.Process().parents():
        found += [
            session for session in live if session["pid"] == parent.pid and caller.cli in (None, session["agent"])
        ]
    return {name: found[0][name] for name in ("agent", "session")} if found else None


TOOLS = (Tool(ask_owner, "adds"),)
