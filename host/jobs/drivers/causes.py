"""Names the cause of a failure that a program describes in prose."""

import re

from host.base.usage_limits import limit_in, names_status

WORDING = {
    "unknown_session": r"no (?:previous )?(?:conversation|session|rollout)s?\b[\w ,]{0,20} (?:found|matched)"
    r"|(?:session|thread)(?: \S+)? not found|invalid session identifier|error resuming session",
    "untrusted_folder": r"not (?:running in|inside) a trusted directory",
    "truncated": r"max(?:imum)?.(?:output.)?tokens?(?:.exceeded| limit|\W*$)|output token (?:limit|maximum)"
    r"|truncated because|finish.?reason\W+length",
    "context_full": r"prompt is too long|context.(?:length|window)",
    "auth": r"unauthori[sz]ed|authentication|not (?:logged in|authenticated)|/login|auth method"
    r"|(?:invalid|incorrect|missing|no|expired)[ _](?:x-)?api.key|api.key (?:not valid|is missing|expired)"
    r"|missing environment variable\W+\w*key|token (?:has )?(?:expired|been revoked)",
    "bad_arguments": r"(?:unknown|unexpected|unrecognized) (?:option|argument)|cannot be used (?:with|multiple)",
    "unavailable": r"overloaded|service unavailable|bad gateway|internal server error|stream disconnected"
    r"|connection (?:error|refused|reset)|unable to connect|fetch failed|econnrefused|enotfound|request timed out",
}
FIXES = {
    "auth": "sign in to the CLI, or put its key in the agent's `env`",
    "unknown_session": "start a new job",
    "untrusted_folder": "trust the folder in the CLI first",
    "truncated": "ask for less at once",
    "context_full": "start a new job, with less to read",
    "unavailable": "check the network and the provider, then retry",
    "bad_arguments": "check the agent's `command`, and that the CLI is up to date",
}


def cause_of(message: str) -> str | None:
    # A limit comes first, because its message may go on to suggest signing in another way.
    if limit := limit_in(message):
        return limit
    text = message.lower()
    worded = next((reason for reason, wording in WORDING.items() if re.search(wording, text)), None)
    return worded or ("auth" if names_status(text, 401) else None)
