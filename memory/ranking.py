"""How well each entry answers a query, as a sum of named signals. Arithmetic only: no I/O and no clock."""

import numpy as np

from memory.catalog import Catalog, Mask, Scores
from memory.keywords import Term
from memory.periods import Period

# The signals of content are on the scale of a cosine.
KEYWORDS, TAGS = 0.12, 0.15
# A stray shared word, which is common in code, should hardly outweigh meaning, while a whole name or error message
# should. So the share of the query that an entry holds counts again, but only as it nears all of it.
WHOLE_QUERY, WHOLE_QUERY_POWER = 0.3, 6
# The turns of one conversation are all alike in meaning, so their words count for more.
TURN_KEYWORDS = 0.6
# Below this cosine, an entry that shares no word with the query is no hit.
MIN_MEANING = 0.25
# A turn of a conversation leans on its neighbours: how much a term counts one and two turns after and before its own.
AFTER, BEFORE = (0.8, 0.6), (0.6, 0.4)
EPISODE = 0.5
ANSWER = 0.3

# These adjust content that is scaled to a best of 1.
SPEAKER, AUTHOR = 0.25, 0.1
DATE = 0.45
BREVITY, FULL_TURN_TERMS = 0.1, 40


def rank(
    catalog: Catalog, terms: list[Term], meaning: Scores | None, authors: list[int], dates: list[Period], allowed: Mask
) -> tuple[dict[str, Scores], Mask]:
    """Return each signal's part of every entry's score, and which entries are hits.

    `meaning` is each entry's cosine, and `authors` has the catalog's codes of those whom the query names.
    """
    in_thread = catalog.episode > 0
    signals = _by_words(catalog, terms, in_thread)
    found = signals["keywords"] + signals["tags"] + signals["thread"] > 0
    if meaning is not None:
        signals["meaning"] = np.maximum(meaning, 0)
        if catalog.has_threads:
            signals["thread"] += _lent_meaning(catalog, signals["meaning"], in_thread)
        found |= signals["meaning"] + signals["thread"] >= MIN_MEANING
    found &= allowed
    best = np.max(sum(signals.values()) * found) or 1
    for name in signals:
        signals[name] /= best

    if dates:
        dated = np.zeros(catalog.size, np.bool_)
        for start, end in dates:
            dated |= (catalog.time >= int(start.timestamp())) & (catalog.time < int(end.timestamp()))
        signals["date"] = dated * np.float32(DATE)
        found |= dated & allowed
    if authors:
        named = np.logical_or.reduce([catalog.author == code for code in authors])
        signals["author"] = named * (np.float32(AUTHOR) + np.float32(SPEAKER - AUTHOR) * in_thread)
        if not found.any():
            found = named & allowed
    if catalog.has_threads:
        # "Thanks!" is close to whatever it follows, and says nothing.
        fullness = np.clip(catalog.length / FULL_TURN_TERMS, 0.05, 1)
        signals["brevity"] = np.float32(BREVITY) * np.log(fullness, dtype=np.float32) * in_thread
    return signals, found


def _by_words(catalog: Catalog, terms: list[Term], in_thread: Mask) -> dict[str, Scores]:
    own, held, nearby, tags, scratch = (catalog.zeros() for _ in range(5))
    whole = sum(term.weight for term in terms)
    for term in terms:
        share = term.weight / whole
        own[term.holders] += share * term.strength
        held[term.holders] += share
        tags[term.labelled] += share
        if catalog.has_threads:
            _spread(catalog, term, share, nearby, scratch)
    keywords = KEYWORDS * own
    most = np.flatnonzero(held > 0.3)  # a power is slow, and the rest would add nothing
    keywords[most] += WHOLE_QUERY * held[most] ** WHOLE_QUERY_POWER
    keywords = np.maximum(keywords, TURN_KEYWORDS * own**2 * in_thread)
    thread = np.maximum(TURN_KEYWORDS * nearby**2 * in_thread - keywords, 0)
    return {"keywords": keywords, "tags": TAGS * tags, "thread": thread}


def _spread(catalog: Catalog, term: Term, share: float, nearby: Scores, scratch: Scores) -> None:
    """Add to each turn the strongest use of the term around it. `scratch` is all zero, before and after."""
    scratch[term.holders] = term.strength
    reached = [term.holders]
    for links, factors in ((catalog.following, AFTER), (catalog.previous, BEFORE)):
        turns = term.holders
        for factor in factors:
            turns = links[turns]
            scratch[turns] = np.maximum(scratch[turns], factor * term.strength)
            reached.append(turns)
    everywhere = np.concatenate(reached)
    nearby[everywhere] += share * scratch[everywhere]  # a number that is listed twice is added to once
    scratch[everywhere] = 0


def _lent_meaning(catalog: Catalog, meaning: Scores, in_thread: Mask) -> Scores:
    """A turn moves towards the best of its episode, and gains from a close question that it answers."""
    peaks = catalog.zeros()
    np.maximum.at(peaks, catalog.episode, meaning)
    above_average = np.maximum(meaning - meaning.sum() / catalog.count, 0)
    lent: Scores = EPISODE * (peaks[catalog.episode] - meaning) * in_thread
    lent += ANSWER * (above_average * catalog.asks)[catalog.previous]
    return lent
