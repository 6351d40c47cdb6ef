"""What a CLI's arguments say about its process: whether it runs a session, or only does a chore."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

NO_SESSION_FLAGS = "--version -v -V --help -h"


class Grammar(NamedTuple):
    """Each field is a list with spaces between its words.

    An option that is not listed is taken to have a value. So a new one may hide a chore, but never a session.
    """

    chores: str  # subcommands that run no session; a slash joins one to its own subcommand
    chore_flags: str = ""
    switches: str = ""  # options with no value
    lists: str = ""  # options that take every word up to the next option
    prompt_flags: str = ""  # with these, any word is a prompt
    options_may_lead: bool = True  # whether a subcommand still is one after an option

    def runs_a_session(self, arguments: Sequence[str]) -> bool:
        arguments = list(takewhile(lambda word: word != "--", arguments))
        flags = {word.partition("=")[0] for word in arguments}
        if flags.intersection(f"{NO_SESSION_FLAGS} {self.chore_flags}".split()):
            return False
        if flags.intersection(self.prompt_flags.split()):
            return True
        words = self._words(arguments) if self.options_may_lead else arguments
        return not any(words[: chore.count("/") + 1] == chore.split("/") for chore in self.chores.split())

    def _words(self, arguments: list[str]) -> list[str]:
        """Those that are neither an option nor an option's value."""
        words, option = [], ""
        for word in arguments:
            if word.startswith("-"):
                has_its_value = "=" in word or word.startswith("--no-") or word in self.switches.split()
                option = "" if has_its_value else word
            elif not option:
                words.append(word)
            elif option not in self.lists.split():
                option = ""
        return words
