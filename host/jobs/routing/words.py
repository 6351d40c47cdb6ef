"""Finding whole words in a prompt, in scripts with spaces and without."""

import re
import unicodedata

END_CHARS = 4000
# Han, kana and Thai leave no space between words, and Korean none before a particle.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
LETTER = f"[^\\W{UNSPACED}]"
# Matches everywhere but between two letters of one word.
EDGE = f"(?!(?<={LETTER}){LETTER})"
_EDGE = re.compile(EDGE)


def fold(text: str) -> str:
    """Capitals, full-width forms and runs of spaces make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def gist(prompt: str) -> str:
    """Both ends, folded. The middle of a long prompt is pasted material, whose words say nothing of the task."""
    if len(prompt) <= 2 * END_CHARS:
        return fold(prompt)
    # The underscores keep the piece of a word that was cut from passing for a whole one.
    return fold(f"{prompt[:END_CHARS]}_ _{prompt[-END_CHARS:]}")


def has_phrase(text: str, phrase: str) -> bool:
    """Both are folded. A phrase that ends in `*` may go on, as `test*` does in "testing"."""
    stem = phrase.removesuffix("*")
    start = text.find(stem)
    while start >= 0:
        if _EDGE.match(text, start) and (stem != phrase or _EDGE.match(text, start + len(stem))):
            return True
        start = text.find(stem, start + 1)
    return False
