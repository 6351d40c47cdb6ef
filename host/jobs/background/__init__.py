"""What an agent leaves running when it answers: work is awaited, and a server or a watcher is stopped.

A task is one shell command with all that it started. The CLIs give each a terminal session of its own, and keep
their helpers, such as MCP servers, in theirs.
"""
