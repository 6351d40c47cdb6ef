"""Text that was typed and not sent, which is kept, and typing that missed its line, which must not act as shortcuts."""

import math
from collections import deque

MAX_KEPT = 20
# This many different characters in a row are words, and no slip of a finger.
WORD_CHARS = 3
HOW_TO_RECALL = "↑ in any line brings it back"


class Unsent:
    def __init__(self) -> None:
        self._texts: deque[str] = deque(maxlen=MAX_KEPT)

    def keep(self, text: str) -> None:
        if text in self._texts:
            self._texts.remove(text)
        self._texts.append(text)

    def exchange(self, present: str) -> str:
        """The newest for what a line holds, which goes to the back, so that going round loses nothing."""
        if not self._texts:
            return present
        newest = self._texts.pop()
        if present.strip() and present != newest:
            self._texts.appendleft(present)
        return newest


class StrayTyping:
    """Begins with a character that did nothing, as when the question that it was meant for has just expired."""

    def __init__(self) -> None:
        self._text = ""
        self._last_at = -math.inf

    @property
    def is_words(self) -> bool:
        return len(set(self._text)) >= WORD_CHARS

    def goes_on(self, at: float, pause_s: float) -> bool:
        """Someone who types words may stop to think, so no pause ends those."""
        return self.is_words or at < self._last_at + pause_s

    def add(self, character: str, at: float) -> None:
        self._text, self._last_at = self._text + character, at

    def end(self) -> str:
        """Return the text, if it is worth keeping."""
        text = self._text.strip() if self.is_words else ""
        self._text, self._last_at = "", -math.inf
        return text
