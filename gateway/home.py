"""The folder that holds everything one gateway keeps."""

import json
import os
import secrets
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from host.base.errors import Invalid, Unavailable
from host.base.files import write_private

MIN_TOKEN_CHARS = 16


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.config = root / "gateway.toml"
        self.owner_token = root / "token"
        self.agent_token = root / "agent-token"
        self.callback_secret = root / "callback-secret"
        self.wechat_login = root / "wechat.json"
        # What WeChat has handed over, until it is in state.db.
        self.wechat_poll = root / "wechat.poll"
        self.state_db = root / "state.db"
        self.commons = root / "commons"
        self.memory_db = self.commons / "memory.db"
        self.team_db = self.commons / "team.db"
        # Outside `commons/`, so that no sandboxed agent signs as another.
        self.keys = root / "keys"
        self.skills = root / "skills"
        # Each attempt's prompt, output and exit status.
        self.jobs = root / "jobs"
        # Where a running gateway tells hooks and commands its ports.
        self.runtime = root / "runtime.json"
        # Its date is when a gateway was last known to run.
        self.heartbeat = root / "heartbeat"
        # Held by a running gateway, and by a restore.
        self.lock = root / "gateway.lock"
        # Exists while the home is part old and part restored.
        self.restoring = root / ".restoring"
        # What a restore or a new start has moved aside. Only the owner deletes it.
        self.replaced = root / "replaced"
        # Reports that hooks could not deliver.
        self.spool = root / "spool"
        # Where plugins take the owner's prompts from.
        self.inboxes = root / "inboxes"
        # The figures that the CLIs last gave their status lines.
        self.status_lines = root / "status-lines"
        self.broker = root / "broker"
        self.logs = root / "logs"
        self.incidents = root / "incidents"
        self.watchdog_lock = root / "watchdog.lock"
        # The runtime.json of a gateway that failed, until one is up again. A start that fails removes the original.
        self.fallen = root / "fallen.json"
        self.stacks = root / "stacks.txt"
        # What the gateway that the watchdog last started has printed.
        self.revived_output = self.logs / "revived.txt"
        # Where it exists, this home is a worker's, and `gateway serve` joins another machine's desk.
        self.worker_login = root / "worker.json"

    @classmethod
    def locate(cls) -> "Home":
        folder = os.environ.get("GATEWAY_HOME") or user_data_path("andon", appauthor=False)
        return cls(Path(folder).expanduser().absolute())

    def create(self) -> "Home":
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in (self.commons, self.spool, self.inboxes, self.broker, self.jobs):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise Unavailable(
                f"cannot create {error.filename} ({error.strerror}); set GATEWAY_HOME to a folder that you can write"
            ) from error
        return self

    def refuse_worker(self, what: str) -> None:
        if self.worker_login.exists():
            raise Invalid(f"this machine is a worker; {what} on the gateway's machine")

    def secret(self, path: Path) -> str:
        """Read a secret, making one first if the file is missing."""
        if not path.exists():
            write_private(path, new_secret() + "\n")
        return read_secret(path)

    def token_for_call(self, path: Path) -> str:
        """With nothing running, that is the error: it says more than a missing token would."""
        self.read_runtime()
        return read_secret(path)

    def read_runtime(self) -> dict[str, Any]:
        try:
            runtime: dict[str, Any] = json.loads(self.runtime.read_bytes())
        except FileNotFoundError:
            role = "worker" if self.worker_login.exists() else "gateway"
            raise Unavailable(f"no {role} is running in {self.root}; start one with `gateway serve`") from None
        return runtime


def new_secret() -> str:
    return secrets.token_hex(24)


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise Invalid(f"cannot read {path} ({error.strerror}); `gateway serve` makes a new one if it is gone") from None
    if len(secret) < MIN_TOKEN_CHARS or not (secret.isascii() and secret.isprintable()):
        raise Invalid(
            f"{path} must hold one line of {MIN_TOKEN_CHARS} or more ASCII characters; delete it to get a new one"
        )
    return secret
