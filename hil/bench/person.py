"""A board whose buttons a person presses and whose lights they report. Only this proves the wiring."""

from collections.abc import Callable

from hil.bench.node import TAP_MS, BenchNode, Log

LOOKS = {
    "working": "blue",
    "waiting": "amber",
    "done": "green",
    "error": "red",
    "limited": "cyan",
    "no link": "violet",
    "refused": "flashing pink",
    "identify": "blinking lime",
}


class PersonNode(BenchNode):
    capabilities = frozenset(("lights", "screen", "press", "presence", "reset"))

    def __init__(self, port: str, log: Log, prompt: Callable[[str], str] = input) -> None:
        self._port, self._log, self._prompt = port, log, prompt

    def cable(self) -> str:
        return self._port

    def reset(self) -> None:
        self._ask("Press RESET, then Enter.")

    def set_presence(self, present: bool) -> None:
        self._ask("Wave at the sensor, then press Enter." if present else "Cover the sensor, then press Enter.")

    def press(self, name: str, duration_ms: int = TAP_MS) -> None:
        how = f"Hold {name} for over {duration_ms / 1000:g} s" if duration_ms > TAP_MS else f"Tap {name}"
        self._ask(f"{how}, then press Enter.")

    def expect_light(self, pixel: int, light: str, timeout_s: float = 30) -> None:
        self._confirm(f"Is pixel {pixel + 1} {LOOKS.get(light, light)} within {timeout_s:g} s?")

    def expect_text(self, text: str, timeout_s: float = 30) -> None:
        self._confirm(f"Does the screen show {text!r} within {timeout_s:g} s?")

    def expect_no_text(self, text: str, timeout_s: float = 30) -> None:
        self._confirm(f"Does {text!r} leave the screen within {timeout_s:g} s?")

    def expect_refusal(self, name: str, duration_ms: int = TAP_MS) -> None:
        self.press(name, duration_ms)
        self._confirm("Did the lights flash pink?")

    def _confirm(self, question: str) -> None:
        if not self._ask(f"{question} [y/n]").strip().lower().startswith("y"):
            raise AssertionError(f"the person at the bench said no to: {question}")

    def _ask(self, text: str) -> str:
        answer = self._prompt(f"\n{self._port}: {text} ")
        self._log(f"{text} {answer}\n")
        return answer
