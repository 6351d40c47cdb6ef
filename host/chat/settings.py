"""The `[chat]` tables. Folders and agents are fixed here, so no message can choose a folder."""

import os
from typing import Annotated, Self

from pydantic import Field, SecretStr, model_validator

from host.base.errors import Invalid
from host.base.inputs import MAX_DURATION_S, Folder, Input, Name, Url, Variable

Delay = Annotated[float, Field(ge=0, le=MAX_DURATION_S)]
TopicId = Annotated[str, Field(pattern=r"^[1-9][0-9]{0,18}$")]


class JobTarget(Input):
    """Where a chat's jobs run, and who gets them."""

    cwd: Folder | None = None
    agent: Name | None = None


class Topic(JobTarget):
    team: Name | None = None  # its messages are mirrored here


class ChannelSettings(JobTarget):
    def place(self, chat: str, topic: str) -> JobTarget | None:
        """The place of a group's topic, or None for a group that is not ours."""
        return None


class TelegramSettings(ChannelSettings):
    token: SecretStr | None = None
    token_env: Variable | None = None
    api_url: Url = "https://api.telegram.org"
    owner: Annotated[int, Field(gt=0)] | None = None
    group: Annotated[int, Field(lt=0)] | None = None
    topics: dict[TopicId, Topic] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.model_fields_set and bool(self.token) == bool(self.token_env):
            raise ValueError("Telegram needs the token that @BotFather gave you; set either `token` or `token_env`")
        if self.topics and not self.group:
            raise ValueError("topics belong to a group; set `group` to the id that /where shows there")
        return self

    @property
    def enabled(self) -> bool:
        return bool(self.token or self.token_env)

    def read_token(self) -> str:
        if token := self.token.get_secret_value() if self.token else os.environ.get(self.token_env or ""):
            return token.strip()
        raise Invalid(f"chat.telegram.token_env: {self.token_env} is not set; set it where `gateway serve` runs")

    def place(self, chat: str, topic: str) -> JobTarget | None:
        return self.topics.get(topic, self) if chat == str(self.group) else None


class WeChatSettings(ChannelSettings):
    enabled: bool = False
    api_url: Url = "https://ilinkai.weixin.qq.com"  # for the login, which may name another


class ChatSettings(Input):
    ask_after_s: Delay = 120
    away_after_s: Delay = 30
    digest_s: Delay = 60
    telegram: TelegramSettings = Field(default_factory=TelegramSettings)
    wechat: WeChatSettings = Field(default_factory=WeChatSettings)

    def channels(self) -> dict[str, ChannelSettings]:
        """Those that are switched on."""
        known: dict[str, TelegramSettings | WeChatSettings] = {"telegram": self.telegram, "wechat": self.wechat}
        return {name: settings for name, settings in known.items() if settings.enabled}

    def mirrors(self) -> list[tuple[str, tuple[str, str, str]]]:
        """Each mirrored team, with its channel, chat and topic."""
        group, topics = str(self.telegram.group), self.telegram.topics
        return [(topic.team, ("telegram", group, number)) for number, topic in topics.items() if topic.team]
