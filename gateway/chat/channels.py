"""Builds the adapters that gateway.toml switches on, and imports no other."""

from gateway.home import Home
from host.chat.channel import Channel
from host.chat.settings import ChatSettings


def build_channels(settings: ChatSettings, home: Home) -> dict[str, Channel]:
    channels: dict[str, Channel] = {}
    if settings.telegram.enabled:
        from gateway.chat.telegram.channel import TelegramChannel

        channels["telegram"] = TelegramChannel(settings.telegram)
    if settings.wechat.enabled:
        from gateway.chat.wechat.channel import WeChatChannel

        channels["wechat"] = WeChatChannel(home.wechat_login)
    return channels
