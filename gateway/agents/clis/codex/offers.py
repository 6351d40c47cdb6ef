"""Words the daemon's requests as asks, and a person's decisions as its replies. No I/O.

Whatever cannot be shown exactly gets no offer, and is left to the keyboard.
"""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gateway.agents import wording
from gateway.agents.clis.codex.protocol import FileChange, Message
from gateway.agents.transcripts import UNREADABLE
from gateway.agents.translator import Ask, Decision, Json, digest

FILE_CHANGE = "item/fileChange/requestApproval"
# Tells the link's asks from a hook's.
REF_PREFIX = "daemon:"
# The model may name a shell, so one from anywhere else stays part of the command that is shown.
SHELL_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/run/current-system/sw/bin")
SHELLS = ("sh", "bash", "zsh")
# Fields that do not widen what a request allows, or are shown in their own place. Any other is shown as it came.
PLAIN = (
    *("threadId", "turnId", "itemId", "approvalId", "startedAtMs", "reason", "cwd", "kind", "command"),
    *("commandActions", "availableDecisions", "networkApprovalContext"),
    *("proposedExecpolicyAmendment", "proposedNetworkPolicyAmendments"),
)
UNTIL_IT_ENDS = "until this session ends"


@dataclass(frozen=True)
class Offer:
    ask: Ask
    result: Callable[[Decision], Json]


def ref_of(request: Message) -> str:
    """The same when a request is replayed. Its id would not do: a daemon that restarts counts from 0 again."""
    return REF_PREFIX + digest(request.method, request.params, request.id)


def offer_for(request: Message, cwd: str, changes: Any = None) -> Offer | None:
    """`cwd` is the session's own folder, and `changes` are those of the item that a file change names."""
    params, ref = request.params or {}, ref_of(request)
    try:
        match request.method:
            case "item/commandExecution/requestApproval":
                return _command(params, ref, cwd)
            case "item/fileChange/requestApproval" if changes:
                return _file_change(params, ref, cwd, [FileChange.model_validate(each) for each in changes])
            case "item/permissions/requestApproval":
                return _permissions(params, ref)
            case "item/tool/requestUserInput":
                return _questions(params, ref)
            case "mcpServer/elicitation/request":
                return _mcp_tool(params, ref)
    except UNREADABLE:
        pass
    return None


def _command(params: Json, ref: str, cwd: str) -> Offer | None:
    kind, listed = params.get("kind", "command"), params.get("availableDecisions") or ["accept"]
    network, widened = params.get("networkApprovalContext"), _unplain(params)
    command = params.get("command") or ""
    if kind not in ("command", "writeStdin") or "accept" not in listed or not (command or network):
        return None
    warnings = [f"network-access {network['protocol']}://{network['host']}"] if network else []
    warnings += ["input for a command that is running"] if kind == "writeStdin" else []
    warnings += [wording.compact(widened)] if widened else []
    request = wording.shell_in(
        params.get("cwd") or cwd, cwd, _script(command), params.get("reason") or "", " ".join(warnings)
    )

    rules: dict[str, str] = {}
    decisions: dict[str | None, object] = {None: "accept", "session": "acceptForSession"}
    # Its dialog leaves this choice out for a plain command, but the daemon keeps it all the same.
    if "acceptForSession" in listed or (kind == "command" and not network and not widened):
        what = f"connections to {network['host']}" if network else "this exact command, in this folder"
        rules["session"] = f"{what}, {UNTIL_IT_ENDS}"
    for decision in listed:
        match decision:
            case {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": [*words]}} if words:
                what = f"every command that starts with `{shlex.join(words)}`, outside the sandbox"
            case {"applyNetworkPolicyAmendment": {"network_policy_amendment": {"action": "allow", "host": host}}}:
                what = f"connections to {host}"
            case _:
                continue
        rules["always"], decisions["always"] = f"{what}, in every project (saved in Codex's rules)", decision
    return Offer(
        Ask("Bash", request, ref, rules=rules),
        lambda said: {"decision": decisions[said.remember] if said.allowed else "decline"},
    )


def _script(command: str) -> str:
    """Without the shell that Codex wraps around it, as its own dialog shows it."""
    try:
        shell, flag, script = shlex.split(command)
    except ValueError:
        return command
    folder, name = os.path.split(shell)
    return script if folder in SHELL_FOLDERS and name in SHELLS and flag in ("-c", "-lc") else command


def _unplain(params: Json) -> Json:
    given = {name: value for name, value in params.items() if value and name not in PLAIN}
    return {name: value for name, value in given.items() if (name, value) != ("environmentId", "local")}


def _file_change(params: Json, ref: str, cwd: str, changes: list[FileChange]) -> Offer:
    steps, parts = [], []
    for change in changes:
        verb, sign = {"add": ("write", "+"), "delete": ("delete", "-"), "update": ("edit", "")}[change.kind.type]
        own = [(verb, change.path), *([("move to", change.kind.move_path)] if change.kind.move_path else [])]
        steps += own
        if len(changes) > 1:
            parts.append(f"@@ {', '.join(f'{verb} {wording.shorten(path, cwd)}' for verb, path in own)}")
        # A file that is added or deleted comes as its content, not as a diff.
        parts += [sign + line for line in change.diff.removesuffix("\n").split("\n")]
    request = wording.changes(steps, cwd, "\n".join(parts))
    rules = {"session": f"any change to {', '.join(path for _, path in steps)}, {UNTIL_IT_ENDS}"}
    if widened := _unplain(params):
        request.text, request.action, rules = f"{request.text} {wording.compact(widened)}", "other", {}
    accepted = {None: "accept", "session": "acceptForSession"}
    return Offer(
        Ask("apply_patch", request, ref, rules=rules),
        lambda said: {"decision": accepted[said.remember] if said.allowed else "decline"},
    )


def _permissions(params: Json, ref: str) -> Offer:
    asked = {name: value for name, value in params["permissions"].items() if value}
    request = wording.other(
        "for the rest of this turn, widen its sandbox by", _unplain(params | {"permissions": asked})
    )
    request.detail, request.folder = params.get("reason") or "", params["cwd"]
    return Offer(
        Ask("request_permissions", request, ref, rules={"session": f"{wording.compact(asked)}, {UNTIL_IT_ENDS}"}),
        lambda said: {"permissions": asked if said.allowed else {}, "scope": said.remember or "turn"},
    )


def _questions(params: Json, ref: str) -> Offer | None:
    asked = params["questions"]
    ids = [each["id"] for each in asked]
    request = wording.questions(asked, free_text="isOther")
    # An answer is stored and shown, which a secret must not be.
    if not request or any(each.get("isSecret") for each in asked) or len(set(ids)) < len(ids):
        return None
    return Offer(
        Ask("request_user_input", request, ref),
        lambda said: {"answers": {name: {"answers": chosen} for name, chosen in zip(ids, said.answers, strict=False)}},
    )


def _mcp_tool(params: Json, ref: str) -> Offer | None:
    """Codex asks for a tool's approval as an MCP form without fields. A server's own form is left to the keyboard."""
    meta = params["_meta"]
    if params["mode"] != "form" or meta["codex_approval_kind"] != "mcp_tool_call":
        return None
    if params["requestedSchema"].get("properties"):
        return None
    server, name, persist = params["serverName"], meta["tool_name"], meta.get("persist") or []
    tool, calls = f"mcp__{server}__{name}", f"every call of the tool {name} of the MCP server {server}"
    request = wording.other(tool, meta.get("tool_params"))
    request.detail = params["message"]
    lasting = {"session": f"{calls}, {UNTIL_IT_ENDS}", "always": f"{calls} (saved in Codex's config.toml)"}
    offered = [persist] if isinstance(persist, str) else persist

    def result(said: Decision) -> Json:
        remembered = {"_meta": {"persist": said.remember}} if said.remember else {}
        return {"action": "accept" if said.allowed else "decline", "content": None, **remembered}

    return Offer(Ask(tool, request, ref, rules={k: rule for k, rule in lasting.items() if k in offered}), result)
