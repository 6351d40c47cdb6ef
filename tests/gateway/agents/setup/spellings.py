"""Ways to spell each CLI's settings file, by whether that CLI loads it. tests/real_agents asks the CLIs themselves."""

CLAUDE, STATE = ".claude/settings.json", ".claude.json"
CODEX, CODEX_HOOKS = ".codex/config.toml", ".codex/hooks.json"
GEMINI, OPENCODE = ".gemini/settings.json", ".config/opencode/opencode.json"
COPILOT, PI, HERMES = ".copilot/mcp-config.json", ".pi/agent/mcp.json", ".hermes/config.yaml"
CLI_OF = {
    CLAUDE: "claude",
    STATE: "claude",
    CODEX: "codex",
    CODEX_HOOKS: "codex",
    GEMINI: "gemini",
    OPENCODE: "opencode",
    f"{OPENCODE}c": "opencode",
    COPILOT: "copilot",
    PI: "pi",
    HERMES: "hermes",
}
# Each file has a hook or a server called `mine`, by which a CLI shows that it has loaded the file.
HOOK = '"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch mine"}]}]}'
SERVER = '"mcpServers": {"mine": {"command": "café"}}'
MEMBERS = {
    CLAUDE: f'"env": {{"A": "café"}}, {HOOK}',
    STATE: SERVER,
    CODEX_HOOKS: f'"description": "café", {HOOK}',
    GEMINI: SERVER,
    OPENCODE: '"mcp": {"mine": {"type": "local", "command": ["café"]}}',
    COPILOT: '"mcpServers": {"mine": {"type": "local", "command": "café", "args": [], "tools": ["*"]}}',
    PI: SERVER,
}
TOML = '[mcp_servers.mine]\ncommand = "café"\n'
REMOVE, RESAVE = "remove it", "save it as UTF-8"
# The spelling, its encoding, the line and the fix where it is refused, and the files in which it is taken.
JSON_SPELLINGS = [
    ("{\n// Mine.\n@ /* too */\n}", "utf-8", 2, REMOVE, (GEMINI, OPENCODE, COPILOT)),
    ("{\n@,\n}", "utf-8", 2, REMOVE, (OPENCODE, COPILOT)),
    ("{\n\u00a0@\n}", "utf-8", 2, "type a plain space", (COPILOT,)),
    ("{\n@,\n@\n}", "utf-8", 3, "merge the two", (CLAUDE, STATE, GEMINI, OPENCODE, COPILOT, PI)),
    ("{\n@\n}", "latin-1", 2, RESAVE, (CLAUDE, STATE, GEMINI, OPENCODE, COPILOT, PI)),
]
# With a byte order mark, and the files in which that is taken. Setup saves the others as plain UTF-8.
ENCODINGS = {"utf-8-sig": (CLAUDE, STATE, OPENCODE, COPILOT, PI), "utf-16": (CLAUDE,)}
RECODED = [
    *(
        (name, f"{{\n{members}\n}}".encode(encoding))
        for encoding, names in ENCODINGS.items()
        for name, members in MEMBERS.items()
        if name not in names
    ),
    (CODEX, TOML.encode("utf-16")),
]
ACCEPTED = [
    *(
        (name, spelling.replace("@", MEMBERS[name]).encode(encoding))
        for spelling, encoding, _, _, names in JSON_SPELLINGS
        for name in names
    ),
    *((name, f"{{\n{MEMBERS[name]}\n}}".encode(encoding)) for encoding, names in ENCODINGS.items() for name in names),
    (OPENCODE, f'{{"snapshot": {{env:SNAPSHOT}}, {MEMBERS[OPENCODE]}}}'.encode()),
    (CODEX, TOML.replace("\n", "\r\n").encode("utf-8-sig")),
    (CODEX, b'mcp_servers = {\n  mine = { command = "caf\\xe9" },  # TOML 1.1\n}\n'),
]
REFUSED = [
    *(
        (name, spelling.replace("@", members).encode(encoding), line, fix)
        for spelling, encoding, line, fix, names in JSON_SPELLINGS
        for name, members in MEMBERS.items()
        if name not in names
    ),
    (CODEX_HOOKS, f'{{{HOOK},\n"$schema": "hooks.schema.json"}}'.encode(), 2, REMOVE),
    (CODEX_HOOKS, f'{{{HOOK[:-1]},\n"PreCompact": null}}}}'.encode(), 2, REMOVE),
    (CODEX, TOML.encode("latin-1"), 2, RESAVE),
]
