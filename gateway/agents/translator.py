"""What a hook event can mean, and the interface through which each CLI says which it is."""

import os
import sys
import time
from _blake2 import blake2s  # hashlib would load OpenSSL

from host.base import quick_json
from host.base.limits import CUT_MARGIN_CHARS, MAX_LINE_SENT_CHARS, MAX_MESSAGE_CHARS, MAX_RULE_CHARS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from gateway.agents.wording import Request

Json = dict[str, "Any"]
EVERYTHING = "*"
MAX_DETAIL_CHARS = 500
MAX_PATH_CHARS = 2000
DECIDED = ("allowed", "denied", "answered")
AT_THE_KEYBOARD = {"question": "has a question", "plan": "has a plan to review"}
DENIED = "The user denied this request."


class Report:
    """The session is in this state now."""

    def __init__(
        self,
        state: str,
        detail: str = "",
        *,
        ref: str | None = None,
        settles: str | None = None,
        resets_at: float | None = None,
        replaces: str | None = None,
        background: bool = False,
        only_commands: bool = False,
        title: str | None = None,
        activity: str | None = None,
        prompt: str | None = None,
        message: str | None = None,
        usage: Json | None = None,
    ) -> None:
        self.state = state
        self.detail = " ".join(detail[: 4 * MAX_DETAIL_CHARS].split())[:MAX_DETAIL_CHARS]
        self.ref = ref
        self.settles = settles
        self.resets_at = resets_at
        self.replaces = replaces  # the session that its terminal showed until now, or EVERYTHING for its process's
        self.background = background
        self.only_commands = only_commands
        self.usage = usage  # a `Reading` of host/desk/usage/readings.py
        # Unlike the detail, these are for the owner's eyes alone.
        self.title, self.activity = (_part(text, slice(MAX_LINE_SENT_CHARS)) for text in (title, activity))
        self.prompt = _part(prompt, slice(MAX_MESSAGE_CHARS + CUT_MARGIN_CHARS))
        self.message = _part(message, slice(-MAX_MESSAGE_CHARS - CUT_MARGIN_CHARS, None))

    def adding(self, **fields: "Any") -> "Report":
        return Report(**vars(self) | fields)


def _part(text: object, part: slice) -> str | None:
    """More than is kept, since the gateway masks before it cuts. A text in an unknown form must not cost the light."""
    return text[part] if isinstance(text, str) else None


class Ask:
    """The agent has put a request to a person, and would take the hook's answer."""

    def __init__(
        self,
        tool: str,
        request: "Request",
        ref: str,
        *,
        before_rules: bool = False,
        rules: dict[str, str] | None = None,
    ) -> None:
        self.tool = tool
        self.request = request
        self.ref = ref
        self.before_rules = before_rules  # the agent's own rules may yet allow it without asking anyone
        # By "session" and "always": exactly what the agent would allow from then on. One that the gateway would refuse
        # must not cost the ask.
        self.rules = {scope: rule for scope, rule in (rules or {}).items() if len(rule) <= MAX_RULE_CHARS}

    def unheld(self) -> Report | None:
        """The same request when only the keyboard can answer it."""
        if self.request.kind != "permission":
            return Report("waiting", AT_THE_KEYBOARD[self.request.kind], ref=self.ref)
        return None if self.before_rules else Report("waiting", self.request.text, ref=self.ref)


class Decision:
    """A person's answer to an ask, from the ask as the gateway gives it once it has ended."""

    def __init__(self, ask: Ask, ended: Json) -> None:
        self.allowed: bool = ended["state"] != "denied"
        self.reason: str = ended.get("answer") or DENIED  # for a denial
        self.remember: str | None = ended.get("remembered")
        # For each question, the chosen labels as the agent wrote them, or the person's own words.
        self.answers: list[list[str]] = []
        if ended["state"] == "answered":
            for written, shown in zip(ask.request.questions, ended["questions"], strict=True):
                pairs = zip(shown["options"], written["options"], strict=True)
                labels = {masked["label"]: option["label"] for masked, option in pairs}
                self.answers.append([labels.get(text, text) for text in ended["answers"][shown["question"]]])


class Translator:
    session_field = "session_id"
    # How often in a row its stop hook can continue a turn. Past that, a CLI drops the hook's text unseen.
    max_continuations = 50
    # Whether its prompt hook can add text to the prompt.
    takes_context = False
    # Whether a plugin of ours runs the hook, and hands messages to the CLI itself.
    has_plugin = False
    # Signs of the prompts that it makes up for itself. Any other that lacks Andon's marker is taken for a person's.
    automatic_prompts: tuple[str, ...] = ()
    # How those of them begin that no sender stands behind, and the one with which it goes on when a limit has reset.
    unasked_prompts: tuple[str, ...] = ()
    own_resume = ""
    # In which it tells its hooks its own pid, if it does.
    pid_variable = ""
    # The hook event whose payload `status_figures` is given too, ahead of any from the status line.
    status_event = ""
    # The variable that gives it another folder, and so another login, and that variable's default below the home.
    account_variable, usual_folder = "", ""

    def account(self, environment: "Mapping[str, str]") -> str | None:
        """The folder that tells its account from others. None for the usual one."""
        if not (moved := environment.get(self.account_variable)):
            return None
        home = environment.get("HOME") or os.path.expanduser("~")
        folder = os.path.realpath(moved)
        return None if folder == os.path.realpath(os.path.join(home, self.usual_folder)) else path_or_none(folder)

    def hold_setting(self, agent: str, payload: Json) -> tuple[str, float]:
        """The key in `[asks.hold_s]` that governs this request, and its default: 0 if holding locks the keyboard."""
        return agent, 0

    def is_asked_elsewhere(self, gateway_home: str, payload: Json) -> bool:
        """Whether the gateway gets this request from the CLI itself, so that a hold would make a second ask."""
        return False

    def runs_in_its_terminal(self) -> bool:
        """Whether the hook's environment is that of the terminal where the person sits."""
        return True

    def transcripts(self, payload: Json) -> tuple[str | None, str | None]:
        """The session's transcript and the one that will hold this call's result, if the gateway can read them."""
        return None, None

    def stop_reply(self, event: str, payload: Json) -> Json | None:
        """What to print so that the turn ends here, without this call, if that can be done at this event."""
        return None

    def status_figures(self, payload: Json, before: Json) -> Json:
        """A `Reading` from its status line's payload, with whatever else it wants back as `before` the next time."""
        return before

    def event_of(self, payload: Json) -> str:
        event: str = payload["hook_event_name"]
        return event

    def translate(self, event: str, payload: Json) -> Report | Ask | None:
        """Return None for an event that says nothing about the light."""
        raise NotImplementedError

    def reply(self, decision: Decision, payload: Json) -> Json:
        """What to print so that the CLI takes a person's decision on the request in this payload."""
        return {"behavior": "allow"} if decision.allowed else {"behavior": "deny", "message": decision.reason}


class WrappedReply(Translator):
    """The reply of the CLIs whose event for a request is named PermissionRequest."""

    def reply(self, decision: Decision, payload: Json) -> Json:
        said = super().reply(decision, payload) | (self.with_allow(decision, payload) if decision.allowed else {})
        return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": said}}

    def with_allow(self, decision: Decision, payload: Json) -> Json:
        """The fields that carry answers, or a rule to remember."""
        return {}


def failure(message: str, *, is_limit: bool = False) -> Report:
    """For one that a CLI describes in prose."""
    from host.base.usage_limits import limit_in, reset_time

    if is_limit or limit_in(message):
        return Report("limited", message, resets_at=reset_time(message[:MAX_DETAIL_CHARS], time.time()))
    return Report("error", message)


def path_or_none(path: object) -> str | None:
    """One that the gateway would refuse must not cost the report."""
    return path if isinstance(path, str) and 0 < len(path) <= MAX_PATH_CHARS else None


def say(reply: Json) -> None:
    sys.stdout.write(quick_json.dumps(reply) + "\n")
    sys.stdout.flush()


def digest(*parts: object) -> str:
    return blake2s(quick_json.dumps(parts, sort_keys=True).encode(), digest_size=8).hexdigest()
