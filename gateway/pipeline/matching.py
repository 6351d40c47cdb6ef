"""How near each word of a question stands to each sentence, and how much each word weighs."""

import math
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from gateway.pipeline.language import is_chinese, is_light, key_words, words
from gateway.pipeline.passages import sentences
from gateway.pipeline.work import Passage, Weights
from host.team.handoff.segments import Vectors

TOKENIZER = "porter unicode61 remove_diacritics 2"
IN_SENTENCE, IN_HEADING, JUST_BEFORE, IN_PASSAGE = 1.0, 0.85, 0.7, 0.5
LIGHT_SHARE = 0.35
# A name or a number that the folder lacks rules an answer out, whereas another word may only be put differently.
MISSING_NAME_SHARE = 3.0


class SentenceIndex:
    """The sentences of some passages, in SQLite's full-text index for the sake of its stemmer."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        split = [sentences(passage) for passage in passages]
        self.sentences = [sentence for each in split for sentence in each]
        self.owner: NDArray[np.intp] = np.repeat(np.arange(len(passages)), [len(each) for each in split])
        self._asks = np.array([each.text.rstrip("*").endswith(("?", "？")) for each in self.sentences], bool)

    def matches(self, wanted: Sequence[str]) -> Vectors:
        """A row for each sentence and a column for each word."""
        headings = (f"{PurePosixPath(each.path).with_suffix('')} {each.section}" for each in self.passages)
        own = _holding([sentence.text for sentence in self.sentences], wanted)
        headed = _holding(list(headings), wanted)[self.owner]
        in_passage = np.zeros((len(self.passages), len(wanted)), bool)
        np.logical_or.at(in_passage, self.owner, own)
        before = np.roll(own, 1, axis=0) & (np.diff(self.owner, prepend=-1) == 0)[:, None]
        asked = before & np.roll(self._asks, 1)[:, None]
        places = (own, headed | asked, before, in_passage[self.owner])
        return np.select(places, (IN_SENTENCE, IN_HEADING, JUST_BEFORE, IN_PASSAGE)).astype(np.float32)


def _holding(texts: Sequence[str], wanted: Sequence[str]) -> NDArray[np.bool_]:
    distinct = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    found = np.zeros((len(distinct), len(wanted)), bool)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE texts USING fts5(words, content = '', tokenize = '{TOKENIZER}')")
        rows = ((number, " ".join(words(text))) for text, number in distinct.items())
        database.executemany("INSERT INTO texts (rowid, words) VALUES (?, ?)", rows)
        for column, word in enumerate(wanted):  # a word has no quote in it, so none is syntax
            holders = database.execute("SELECT rowid FROM texts WHERE texts MATCH ?", (f'"{word}"',))
            found[[number for (number,) in holders], column] = True
    return found[[distinct[text] for text in texts]]


def unmatched(question: str, source: Passage) -> list[str]:
    """The telling words of a question that a source lacks. Chinese has no set-off words to list."""
    wanted = [word for word in key_words(question) if not (is_light(word) or is_chinese(word))]
    (held,) = _holding([f"{source.path} {source.section} {source.text}"], wanted)
    return [word for word, is_held in zip(wanted, held, strict=True) if not is_held]


def candidate_words(searches: Sequence[str]) -> list[str]:
    """Every word that `weigh` may choose."""
    found = [word for search in searches for word in key_words(search)]
    return list(dict.fromkeys(found + [char for word in found if is_chinese(word) for char in word]))


def weigh(search: str, holders: dict[str, int], passage_count: int) -> Weights:
    """A word weighs more the fewer passages hold it."""

    def rarity(word: str) -> float:
        return math.log(1 + (passage_count + 1) / max(holders[word], 1))

    weights: Weights = {}
    chosen = key_words(search)
    # A pair of characters that the folder lacks mostly straddles two words, so its characters count by themselves.
    pairs = [word for word in chosen if is_chinese(word) and len(word) == 2 and holders[word]]
    paired = "".join(pairs)
    named = {word for name in re.findall(r"(?<=[^.!?] )[A-Z]\w+|\w*\d\w*", search, re.ASCII) for word in words(name)}
    for word in chosen:
        if word in pairs:
            weights[word] = rarity(word) * sum(1 / paired.count(char) for char in word) / 2
        elif is_chinese(word):
            weights |= {char: rarity(char) * LIGHT_SHARE for char in word if char not in paired}
        elif word in named and not holders[word]:
            weights[word] = rarity(word) * MISSING_NAME_SHARE
        else:
            weights[word] = rarity(word) * (LIGHT_SHARE if is_light(word) and word not in named else 1)
    total = sum(weights.values())
    return {word: round(weight / total, 2) for word, weight in weights.items()}


def columns(weights: Sequence[Weights]) -> list[str]:
    return list(dict.fromkeys(word for each in weights for word in each))


def coverage(matches: Vectors, weights: Sequence[Weights]) -> Vectors:
    """For each sentence and each search, the share of the search's weight that is near the sentence."""
    table = np.array([[each.get(word, 0) for each in weights] for word in columns(weights)], np.float32)
    return matches @ table
