"""Cuts entries and queries into the same terms, where FTS5's own tokenizer falls short.

It would take a whole Chinese sentence, or `parseHttpHeader`, for one word.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

from memory.stop_words import CHINESE_GRAMMAR, GRAMMAR

MAX_QUERY_CHARS = 20_000
MAX_QUERY_TERMS = 256

# Han, kana and Hangul: scripts in which spaces do not set words apart.
_UNSPACED = "\u3005-\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = re.compile(f"[{_UNSPACED}]+")
_RUN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|[^\W{_UNSPACED}]+")
_JOINT = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=[0-9]+$)")
_STOP_WORD = re.compile("|".join([*GRAMMAR.split(), CHINESE_GRAMMAR, ".的|的.|关于|有关|我们"]))


def terms(text: str) -> Iterator[str]:
    """Each word with its parts, and each character and pair of characters of an unspaced script."""
    for run in _RUN.finditer(unicodedata.normalize("NFKC", text)):
        if run["unspaced"]:
            yield from run[0]
            yield from map("".join, pairwise(run[0]))
        else:
            parts = [part.casefold() for part in _JOINT.split(run[0]) if part]
            yield from parts
            if len(parts) > 1:
                yield "".join(parts)


def telling_terms(query: str) -> list[str]:
    """The distinct terms of a query, but for stop words."""
    return [term for term in dict.fromkeys(terms(query)) if not _STOP_WORD.fullmatch(term)][:MAX_QUERY_TERMS]


def query_terms(query: str) -> list[str]:
    """Stop words count in a query that has nothing else, or is too short to have a grammar."""
    telling = telling_terms(query) if len(query.strip()) > 2 else []
    return telling or list(dict.fromkeys(terms(query)))[:MAX_QUERY_TERMS]


def count_words(terms: Iterable[str], unspaced: re.Pattern[str] = UNSPACED) -> float:
    """Pairs of characters overlap, so an unspaced script counts one word for every two distinct characters."""
    spaced, characters = 0, set[str]()
    for term in terms:
        if unspaced.match(term):
            characters.update(term)
        else:
            spaced += 1
    return spaced + len(characters) / 2
