from gateway.agents.declaration import CALL_TIMEOUT_S, Dialect, Folder, Program, ServerList


class Hermes(Program):
    title = "Hermes"
    home = Folder("HERMES_HOME", ".hermes")
    servers = ServerList("config.yaml", "mcp_servers", {"timeout": CALL_TIMEOUT_S}, Dialect(stray_bytes=False))


CLI = Hermes()
