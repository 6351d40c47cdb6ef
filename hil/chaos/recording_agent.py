"""The agent of a run: a shell script that notes its own start and end, outside the gateway's home."""

from contextlib import suppress
from pathlib import Path

import psutil

MADE = "made.txt"
TURNS = "turns.txt"
# A prompt begins with its kind, and ends in the seconds that it takes, or in "held" if it runs until it is released.
# The result comes first, so that a killed run looks as if it had finished.
SCRIPT = f"""
read -r prompt
echo "start $prompt $$" >> "$0"
echo "$prompt"
case $prompt in
    *_held) until [ -e "$0.$prompt" ] || [ -e "$0.all" ] || [ ! -e "$0" ]; do sleep 0.1; done ;;
    *) sleep "${{prompt##*_}}" ;;
esac
case $prompt in
    worktree_*) echo "$prompt" > {MADE} ;;
    goal-stuck_*) ;;
    goal-*) echo turn >> {TURNS} ;;
esac
case $prompt in goal-claimed_*) [ "$(wc -l < {TURNS})" -lt 2 ] || echo "GOAL COMPLETE" ;; esac
echo "end $prompt $$" >> "$0"
case $prompt in failed_*) exit 3 ;; esac
"""


class RecordingAgent:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._notes = folder / "notes"
        self._notes.touch()
        self.command = ["sh", "-c", SCRIPT, str(self._notes)]

    def release(self, prompt: str = "all") -> None:
        self._notes.with_name(f"{self._notes.name}.{prompt}").touch()

    def noted(self, moment: str) -> list[str]:
        """The prompts that have had their `start`, or their `end`."""
        return [prompt for kind, prompt, _ in self._lines() if kind == moment]

    def running(self) -> dict[str, psutil.Process]:
        """By prompt, oldest first. A pid counts only while it runs this script with these notes."""
        ended, found = set(self.noted("end")), {}
        for _, prompt, pid in self._lines():
            with suppress(psutil.Error):
                if prompt not in ended and (process := psutil.Process(int(pid))).cmdline() == self.command:
                    found[prompt] = process
        return found

    def _lines(self) -> list[list[str]]:
        *whole, _ = self._notes.read_text().split("\n")
        return [line.split() for line in whole]
