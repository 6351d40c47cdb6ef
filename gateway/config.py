"""gateway.toml: its keys, their limits, and errors that say what to change."""

import difflib
import socket
from collections.abc import Mapping
from importlib.resources import files
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, ValidationError, field_validator

from gateway.system.logs import LogSettings
from host.base.errors import Invalid
from host.base.files import write_private
from host.base.inputs import Input, Name, Slug, describe
from host.base.user_files import read_text, read_toml, save_edit
from host.chat.settings import ChatSettings
from host.chat.voice.settings import VoiceSettings
from host.desk.ask_service import AskSettings
from host.desk.sessions.states import SessionSettings
from host.desk.usage.settings import QuotaSettings
from host.housekeeping import Retention
from host.jobs.agents import AgentSettings
from host.jobs.delegation import DelegationSettings
from host.jobs.routing.settings import RoutingSettings
from host.jobs.settings import JobSettings
from host.knowledge.settings import MemorySettings, RefinementSettings, SkillSettings
from host.routes.settings import RouteSettings
from host.team.settings import TeamSettings
from host.watchdog.settings import WatchdogSettings
from host.workers.settings import WorkerSettings

MAX_CONFIG_BYTES = 1024 * 1024
LOOPBACK = IPv4Address("127.0.0.1")
Port = Annotated[int, Field(ge=0, le=65535)]


def check_broker_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname or parts.port == 0:
        raise ValueError("write it as mqtt://HOST:1883 or mqtts://HOST:8883")
    return url


class ApiSettings(Input):
    bind: IPv4Address = LOOPBACK
    port: Port = 9500


class WebhookSettings(ApiSettings):
    port: Port = 9501


class MqttSettings(ApiSettings):
    port: Port = 1883
    tls_port: Port | None = None
    tls_bind: IPv4Address | None = None
    url: str | None = None
    ca_file: Path | None = None
    events: bool | None = None

    _check_url = field_validator("url")(check_broker_url)

    @property
    def mirrors_events(self) -> bool:
        """Events tell what agents ask, and who may read them on the owner's own broker is not known."""
        return not self.url if self.events is None else self.events


class DeskSettings(Input):
    notifications: bool = True


def _bare(host: str) -> str:
    if not host.isascii() or not host.replace(".", "").replace("-", "").replace("_", "").isalnum():
        raise ValueError("give the name alone, as in desk.example.org, with no scheme, port or *")
    return host.lower()


class DashboardSettings(Input):
    hosts: Annotated[tuple[Annotated[Name, AfterValidator(_bare)], ...], Field(max_length=100)] = ()
    sign_in_days: Annotated[float, Field(gt=0, le=365)] = 30
    wall: bool = False
    wall_bind: IPv4Address = LOOPBACK
    wall_port: Port = 8787
    wall_texts: bool = False


class HomeAssistantSettings(Input):
    enabled: bool = False
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")] = "homeassistant"


class Config(Input):
    host: Name = Field(default_factory=socket.gethostname)
    api: ApiSettings = Field(default_factory=ApiSettings)
    webhooks: WebhookSettings = Field(default_factory=WebhookSettings)
    mqtt: MqttSettings = Field(default_factory=MqttSettings)
    sessions: SessionSettings = Field(default_factory=SessionSettings)
    asks: AskSettings = Field(default_factory=AskSettings)
    quota: QuotaSettings = Field(default_factory=QuotaSettings)
    risk: dict[Literal["L1", "L2", "L3", "L4"], list[Name]] = Field(default_factory=dict)
    agents: dict[Slug, AgentSettings] = Field(default_factory=dict)
    jobs: JobSettings = Field(default_factory=JobSettings)
    delegation: DelegationSettings = Field(default_factory=DelegationSettings)
    routing: RoutingSettings = Field(default_factory=RoutingSettings)
    memory: MemorySettings = Field(default_factory=MemorySettings)
    skills: SkillSettings = Field(default_factory=SkillSettings)
    refinement: RefinementSettings = Field(default_factory=RefinementSettings)
    team: TeamSettings = Field(default_factory=TeamSettings)
    routes: dict[Slug, RouteSettings] = Field(default_factory=dict)
    chat: ChatSettings = Field(default_factory=ChatSettings)
    voice: VoiceSettings = Field(default_factory=VoiceSettings)
    desk: DeskSettings = Field(default_factory=DeskSettings)
    home_assistant: HomeAssistantSettings = Field(default_factory=HomeAssistantSettings)
    worker: WorkerSettings = Field(default_factory=WorkerSettings)
    dashboard: DashboardSettings = Field(default_factory=DashboardSettings)
    watchdog: WatchdogSettings = Field(default_factory=WatchdogSettings)
    logs: LogSettings = Field(default_factory=LogSettings)
    retention: Retention = Field(default_factory=Retention)

    def with_ports(self, ports: Mapping[str, int]) -> Self:
        """`ports` are by the name of their table."""
        changed = {table: getattr(self, table).model_copy(update={"port": port}) for table, port in ports.items()}
        return self.model_copy(update=changed)


def load(path: Path) -> Config:
    """Read the file, first writing the commented default if there is none."""
    if not path.exists():
        write_private(path, files("gateway").joinpath("default.toml").read_bytes())
    return read(path)


def read_if_present(path: Path) -> Config:
    return read(path) if path.exists() else Config()


def read(path: Path) -> Config:
    try:
        return Config.model_validate(read_toml(path, MAX_CONFIG_BYTES))
    except ValidationError as error:
        errors = [_with_advice(dict(item)) for item in error.errors()]
        raise Invalid(f"{path}: {describe(errors)}") from None


def save_setting(path: Path, dotted_key: str, value: str | int | list[str]) -> None:
    import tomlkit  # keeps the owner's comments, and is too slow an import for every start

    document = tomlkit.parse(read_text(path, MAX_CONFIG_BYTES))
    *tables, key = dotted_key.split(".")
    table = document
    for name in tables:
        table = table.setdefault(name, {})
    table[key] = value
    save_edit(path, tomlkit.dumps(document), MAX_CONFIG_BYTES)


def _with_advice(error: dict[str, Any]) -> dict[str, Any]:
    if error["type"] != "extra_forbidden":
        return error
    *table, key = error["loc"]
    known = _keys_of(table)
    close = difflib.get_close_matches(str(key), known, n=1)
    advice = f"did you mean {close[0]}?" if close else f"remove it, or use one of {', '.join(known)}"
    return error | {"msg": f"unknown key; {advice}"}


def _keys_of(table: list[str]) -> list[str]:
    shape: Any = Config
    for part in table:
        shape = get_args(shape)[1] if get_origin(shape) is dict else shape.model_fields[part].annotation
    return list(shape.model_fields) if issubclass(shape, BaseModel) else []
