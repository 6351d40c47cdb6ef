"""What happens in the demo. Each step counts only once it is seen on a node's pixels or screen."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from firmware.lib import wire
from gateway.demo.agents import ScriptedAgent
from gateway.nodes.colours import light_of
from gateway.nodes.emulator.board import TAP_MS, EmulatedBoard
from host.base.errors import Unavailable
from host.desk.asks import questions

T = TypeVar("T")
PATIENCE_S = 30
READING_S = wire.READING_MS / 1000 + 0.4
PACE_S = 2
DECISIONS = {"approve": "allow", "deny": "deny"}
QUESTION = {
    "question": "Which database?",
    "options": [{"label": "Postgres", "description": "many writers"}, {"label": "SQLite", "description": "one file"}],
}


class DemoQuit(Exception):
    """The person quit."""


@dataclass
class Story:
    console: EmulatedBoard
    sentry: EmulatedBoard
    shop: ScriptedAgent
    docs: ScriptedAgent
    api: ScriptedAgent
    say: Callable[[str], None]
    by_hand: bool
    stop: threading.Event = field(default_factory=threading.Event)

    def play(self) -> None:
        self.say("Two scripted agents start work: no model runs, but the hook is the real one.")
        for agent, prompt in ((self.shop, "Ship the cart"), (self.docs, "Translate the guide")):
            agent.tell("UserPromptSubmit", prompt=prompt)
            self._see_light(agent, "working", f"{agent.project.name} is working: blue")

        five_hours = {"used_percentage": 42, "resets_at": time.time() + 3600}
        self.shop.draw_status_line(rate_limits={"five_hour": five_hours}, context_window={"used_percentage": 18})
        self._see(lambda: any("42%" in line for line in self.console.screen), "42% of their five-hour quota is used")

        self.docs.ask("Write", file_path=str(self.docs.project / "说明.md"), content="# 你好\n")
        self._decide(self.docs, "说明.md", "press a to allow it, or d to deny it", "approve")
        self.docs.tell("Stop", last_assistant_message="The page is ready.")
        self._see_light(self.docs, "done", "docs is done: green")
        self._tell_last_message(self.docs)

        self.shop.ask("Bash", command="git push --force")
        advice = "press d to deny it. It is L4, so only a hold (A) allows it"
        self._decide(self.shop, "git push --force", advice, "deny")
        self.shop.tell("StopFailure", error="server_error")
        self._see_light(self.shop, "error", "shop has failed: red")
        self._see(lambda: light_of(self.sentry.pixels[0]) == "error", "node02 shows the most urgent state: red")

        self.api.tell("UserPromptSubmit", prompt="Store the orders")
        self.api.ask("AskUserQuestion", questions=[QUESTION])
        [ask] = self._wait(self.api.gateway.client.asks, "the question", PATIENCE_S)
        self.say(f"A third agent, api, wants an answer to {questions.describe(ask['questions'][0])}.")

    def end_on_answer(self) -> None:
        """The question is the person's to answer or to leave."""
        decision = self._wait(self.api.decision, "the hook's reply", float("inf"))
        self.api.tell("Stop", last_assistant_message="The orders are stored." if decision == "allow" else "I stopped.")
        self._tell_last_message(self.api)

    def _tell_last_message(self, agent: ScriptedAgent) -> None:
        self._wait(lambda: agent.listed["last_message"], "its last message", PATIENCE_S)
        session = agent.listed
        self.say(f'{agent.project.name}, on "{session["title"]}", said: {session["last_message"]}')

    def _decide(self, agent: ScriptedAgent, text: str, advice: str, button: str) -> None:
        self._see(lambda: any(text in line for line in self.console.screen), f"its screen shows {text}")
        self._see_light(agent, "waiting", f"{agent.project.name} waits for you: amber")
        if self.by_hand:
            self.say(f"Your turn: {advice}.")
        else:
            self._pause(READING_S)
            self.say(f"Pressing {button}.")
            self.console.hold(button, TAP_MS)
        decision = self._wait(agent.decision, "the hook's reply", float("inf") if self.by_hand else PATIENCE_S)
        if not self.by_hand and decision != DECISIONS[button]:
            raise Unavailable(f"the demo failed: after {button}, the hook replied {decision}")
        self.say(f"The hook told {agent.project.name}: {decision}.")

    def _see_light(self, agent: ScriptedAgent, light: str, what: str) -> None:
        slot = (self.shop, self.docs).index(agent)
        self._see(lambda: light_of(self.console.pixels[slot]) == light, what)
        if self.by_hand and light != "waiting":
            self._pause(PACE_S)

    def _see(self, condition: Callable[[], bool], what: str) -> None:
        self._wait(condition, what, PATIENCE_S)
        self.say(f"Seen on the node: {what}.")

    def _wait(self, condition: Callable[[], T | None], what: str, timeout_s: float) -> T:
        deadline = time.monotonic() + timeout_s
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise Unavailable(f"the demo failed: never saw {what!r}; the screen shows {self.console.screen}")
            self._pause(0.02)
        return value

    def _pause(self, seconds: float) -> None:
        if self.stop.wait(seconds):
            raise DemoQuit
