"""The folder that holds everything one gateway keeps."""

import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_data_path

from host.errors import Invalid, Unavailable

if TYPE_CHECKING:
    from memory import EmbeddingModel, Memory

MIN_TOKEN_CHARS = 16


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)  # each failed start on a full disk would leave one more
        raise


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls) -> "Home":
        folder = os.environ.get("GATEWAY_HOME") or user_data_path("andon", appauthor=False)
        return cls(Path(folder).expanduser().absolute())

    @property
    def config(self) -> Path:
        return self.root / "gateway.toml"

    @property
    def owner_token(self) -> Path:
        return self.root / "token"

    @property
    def agent_token(self) -> Path:
        return self.root / "agent-token"

    @property
    def callback_secret(self) -> Path:
        return self.root / "callback-secret"

    @property
    def wechat_login(self) -> Path:
        return self.root / "wechat.json"

    @property
    def wechat_poll(self) -> Path:
        """What WeChat has handed over, until it is in state.db."""
        return self.root / "wechat.poll"

    @property
    def state_db(self) -> Path:
        return self.root / "state.db"

    @property
    def commons(self) -> Path:
        return self.root / "commons"

    @property
    def memory_db(self) -> Path:
        return self.commons / "memory.db"

    @property
    def team_db(self) -> Path:
        return self.commons / "team.db"

    @property
    def keys(self) -> Path:
        """Outside `commons/`, so that no sandboxed agent signs as another."""
        return self.root / "keys"

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    @property
    def jobs(self) -> Path:
        """Each attempt's prompt, output and exit status."""
        return self.root / "jobs"

    @property
    def runtime(self) -> Path:
        """Where a running gateway tells hooks and commands its ports."""
        return self.root / "runtime.json"

    @property
    def lock(self) -> Path:
        """Held by a running gateway, and by a restore."""
        return self.root / "gateway.lock"

    @property
    def restoring(self) -> Path:
        """Exists while the home is part old and part restored."""
        return self.root / ".restoring"

    @property
    def replaced(self) -> Path:
        """What a restore or a new start has moved aside. Only the owner deletes it."""
        return self.root / "replaced"

    @property
    def spool(self) -> Path:
        """Reports that hooks could not deliver."""
        return self.root / "spool"

    @property
    def broker(self) -> Path:
        return self.root / "broker"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def incidents(self) -> Path:
        return self.root / "incidents"

    @property
    def worker_login(self) -> Path:
        """Where it exists, this home is a worker's, and `gateway serve` joins another machine's desk."""
        return self.root / "worker.json"

    def create(self) -> None:
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in (self.commons, self.spool, self.broker, self.jobs):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise Unavailable(
                f"cannot create {error.filename} ({error.strerror}); set GATEWAY_HOME to a folder that you can write"
            ) from error

    def memory(self, model: "EmbeddingModel | None" = None) -> "Memory":
        """The one place where the commands and the tools choose their back end."""
        if self.worker_login.exists():
            from gateway.remote_memory import RemoteMemory

            return RemoteMemory(self)
        from memory import Memory

        return Memory(self.memory_db, model)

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
