"""Turns the library's errors into the chat layer's. The token is part of every URL, so any text may hold it."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from telegram import error
from telegram.warnings import PTBDeprecationWarning, PTBUserWarning

from host.chat.channel import ChannelError, Refused, RetryAfter, SignedOut, WaitingForUser

MAX_REASON_CHARS = 200
BAD_TOKEN = "Telegram does not know this token; get a new one from @BotFather with /token and set it in [chat.telegram]"


class UpdatesConflict(ChannelError):
    """Another program reads this bot's updates."""


def quieten_libraries() -> None:
    """They log URLs and whole replies, and every failure that they log is raised as well."""
    logging.getLogger("telegram").setLevel(logging.CRITICAL + 1)
    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*`retry_after`", PTBDeprecationWarning)  # both of its types are handled
    warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'", PTBUserWarning)  # one bad update would fail it


@contextmanager
def translated(token: str, *, to_person: bool = False) -> Iterator[None]:
    """No cause is chained, since a traceback would print it."""
    try:
        yield
    except error.TelegramError as failure:
        reason = failure.message.replace(token.partition(":")[2], "...")[:MAX_REASON_CHARS]
        raise _translate(failure, reason, to_person) from None
    except (AttributeError, KeyError, TypeError, ValueError):  # the library does not check a reply's shape
        raise ChannelError("the reply was not the Bot API's; check chat.telegram.api_url and any proxy") from None


def _translate(failure: error.TelegramError, reason: str, to_person: bool) -> ChannelError:
    said = reason.lower()
    match failure:
        case error.InvalidToken() | error.EndPointNotFound():  # the library's two words for a 401
            return SignedOut(BAD_TOKEN)
        case error.RetryAfter(retry_after=wait):
            seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
            return RetryAfter(f"Telegram asks for a pause of {seconds:g} s", seconds)
        case error.Conflict() if "webhook" in said:
            return ChannelError(
                "this bot has a webhook, so Telegram refuses polling (409); "
                "call the Bot API's deleteWebhook, or give Andon a bot of its own"
            )
        case error.Conflict():
            return UpdatesConflict(
                "another program polls this bot (409 Conflict); stop it, or give Andon a bot of its own"
            )
        case error.ChatMigrated(new_chat_id=group):
            return Refused(f"the group has a new id; set chat.telegram.group = {group}")
        case error.Forbidden() | error.BadRequest() if to_person and any(
            sign in said for sign in ("blocked by the user", "initiate conversation", "chat not found")
        ):
            return WaitingForUser("this person has not started the bot, or has blocked it; they need to send /start")
        case error.Forbidden() | error.BadRequest():
            return Refused(f"Telegram refused: {reason}")
    return ChannelError(f"cannot reach Telegram ({reason}); check the network, and HTTPS_PROXY if you need a proxy")
