"""One request of each kind that Codex's daemon makes. tests/real_agents holds them to the real one's schema."""

THREAD, CWD = "0198c0de-0000-7000-8000-000000000001", "/home/user/project"
IN_TURN = {"threadId": THREAD, "turnId": "turn-1", "itemId": "call-1"}
TIMED = IN_TURN | {"startedAtMs": 1}
HOST_RULE = {"applyNetworkPolicyAmendment": {"network_policy_amendment": {"action": "allow", "host": "example.org"}}}
HOST_BAN = {"applyNetworkPolicyAmendment": {"network_policy_amendment": {"action": "deny", "host": "example.org"}}}
CHANGES = [
    {"path": f"{CWD}/a.py", "kind": {"type": "update", "move_path": "/etc/b.py"}, "diff": "@@ -1 +1 @@\n-x\n+y\n"},
    {"path": f"{CWD}/old.txt", "kind": {"type": "delete"}, "diff": "one\ntwo\n"},
]


def command(script="touch made.txt", **changes):
    prefix = {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": script.split()[:1]}}
    params = {"kind": "command", "command": f"/bin/bash -lc '{script}'", "cwd": CWD, "environmentId": "local"}
    params |= {"availableDecisions": ["accept", prefix, "cancel"]}
    return "item/commandExecution/requestApproval", TIMED | params | changes


def network():
    return command(
        "curl example.org",
        networkApprovalContext={"host": "example.org", "protocol": "https"},
        availableDecisions=["accept", "acceptForSession", HOST_RULE, HOST_BAN, "cancel"],
    )


def file_change(**changes):
    return "item/fileChange/requestApproval", TIMED | changes


def permissions():
    asked = {"network": {"enabled": True}, "fileSystem": None}
    return "item/permissions/requestApproval", TIMED | {"cwd": CWD, "permissions": asked, "reason": "to fetch"}


def question(**changes):
    options = [{"label": "Postgres", "description": "big"}, {"label": "SQLite", "description": "small"}]
    asked = {"id": "db", "header": "DB", "question": "Which?", "isOther": True, "options": options} | changes
    return "item/tool/requestUserInput", IN_TURN | {"isBlocking": True, "questions": [asked]}


def mcp_tool(**changes):
    meta = {"codex_approval_kind": "mcp_tool_call", "persist": ["session", "always"], "tool_name": "ring"}
    form = {"mode": "form", "message": "Allow?", "requestedSchema": {"type": "object", "properties": {}}}
    params = {"threadId": THREAD, "turnId": "turn-1", "serverName": "bell", "_meta": meta, **form}
    return "mcpServer/elicitation/request", params | changes
