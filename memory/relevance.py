"""Which entries bear on a task.

A search always has a best hit, but most tasks have nothing to learn from memory. So this judges each entry on a fixed
scale, by the telling words that it shares with the task and by its meaning, and passes those that reach 1.
"""

import math
import re
import sqlite3
from collections import defaultdict

import numpy as np

from memory import rows
from memory.catalog import Mask, Numbers, Scores
from memory.entries import Entry
from memory.index import SearchIndex, best_first
from memory.scope import Scope
from memory.stop_words import CHINESE_TASK_WORDS, FILLER, TASK_WORDS
from memory.terms import UNSPACED, count_words, telling_terms

# A task is stated first, so its opening is also judged alone: a pasted log must not drown it.
OPENING_CHARS = 300
PASSAGE_CHARS, MAX_PASSAGES = 400, 4
SHORTLIST = 40
# The shared words that are enough by themselves. Texts of m and n words also share sqrt(m * n) / CHANCE by chance.
ENOUGH_WORDS, CHANCE = 2.0, 12
LABEL_WORDS = 1.5
# Events are many and alike, and matter less than what someone chose to write down.
MIN_EVENT_WORDS = 3.0
# Texts that have only their trade in common reach the first cosine. One below the second counts against an entry.
NEUTRAL_SIMILARITY, DOUBTFUL_SIMILARITY = 0.2, 0.1
# A word counts less once more than one entry in this many has it. A small memory cannot tell, hence the padding.
COMMON, PADDING = 20, 100
MAX_JUDGED_CHARS = 4000

# Words of nearly every lesson, which say nothing of its subject. A skill may well be about them.
_LESSON_WORDS = """
    always back bad better break call doesn don end ended even ever fail failure go got isn issue job last let never
    next nothing old problem put really remove result right say since start still think won wrong yes
"""
_GENERAL = (FILLER + TASK_WORDS + _LESSON_WORDS).split()
# Cut out before the text is split, or the pairs that straddle them would count as words.
_GENERAL_CHINESE = re.compile(
    f"{CHINESE_TASK_WORDS}|帮我|之前|之后|必须|不要|不能|否则|一定|已经|没有|现在|还是|总是|失败|更新|新增|看看|为什么"
    "|应该|因为|所以"
)


def relevant(database: sqlite3.Connection, index: SearchIndex, task: str, scope: Scope, limit: int) -> list[Entry]:
    """Best first, with events after all others."""
    allowed = np.zeros(index.catalog.size, np.bool_)
    allowed[[row[0] for row in database.execute(*scope.selection())]] = True
    meaning = _by_meaning(index, task, scope.min_similarity)
    entries: dict[int, Entry] = {}
    scores: dict[int, float] = {}
    for text in dict.fromkeys((task[:OPENING_CHARS], task)):
        stems = _telling_stems(index, text)
        shared, task_words = _shared_words(database, index, stems, allowed), count_words(stems)
        promise = shared / ENOUGH_WORDS + meaning
        for number in best_first(promise, allowed & (shared + meaning >= 1), SHORTLIST + limit).tolist():
            entry = entries[number] = entries.get(number) or rows.by_number(database, number)
            entry_words = count_words(telling_terms(entry.wording[:MAX_JUDGED_CHARS]))
            # A task of one word can share no more than that.
            enough = max(min(ENOUGH_WORDS, task_words), 1, math.sqrt(task_words * entry_words) / CHANCE)
            score = float(shared[number] / enough + meaning[number])
            if score >= 1 and (entry.kind != "event" or shared[number] >= max(enough, MIN_EVENT_WORDS)):
                scores[number] = max(score, scores.get(number, 0))
    order = sorted(scores, key=lambda number: (entries[number].kind == "event", -scores[number], -number))
    return [entries[number] for number in order[:limit]]


def _by_meaning(index: SearchIndex, task: str, min_similarity: float) -> Scores:
    """1 for a cosine that is enough, and 0 where no model has read the entry or the task."""
    if not index.encoder:
        return index.catalog.zeros()
    starts = range(0, min(len(task), PASSAGE_CHARS * MAX_PASSAGES) or 1, PASSAGE_CHARS)
    passages = np.stack([index.encoder.encode_query(task[start : start + PASSAGE_CHARS]) for start in starts])
    vectors = index.catalog.vectors
    read = np.outer(np.linalg.norm(passages, axis=1), vectors.lengths)
    cosines = np.stack([vectors.products(passage) for passage in passages])
    margins = cosines - np.clip(cosines, DOUBTFUL_SIMILARITY * read, NEUTRAL_SIMILARITY * read)
    scores: Scores = margins.max(axis=0) / (min_similarity - NEUTRAL_SIMILARITY)
    return scores


def _telling_stems(index: SearchIndex, text: str) -> dict[str, str]:
    general = index.keywords.stems(_GENERAL)
    words = [word for word in telling_terms(_GENERAL_CHINESE.sub(" ", text)) if len(word) > 1 and not word.isdigit()]
    return {stem: word for stem, word in index.keywords.stems(words).items() if stem not in general}


def _shared_words(database: sqlite3.Connection, index: SearchIndex, stems: dict[str, str], allowed: Mask) -> Scores:
    """How many of the task's words each entry has."""
    shared, crowd = index.catalog.zeros(), int(allowed.sum()) + PADDING
    by_character: dict[str, list[tuple[Numbers, float]]] = defaultdict(list)
    for term in index.keywords.look_up(database, index.catalog, stems):
        holders = max(int(allowed[term.holders].sum()), int(allowed[term.labelled].sum()), 1)
        rarity = min(math.log(crowd / holders, COMMON), 1)
        uses = [(term.holders, rarity), (term.labelled, rarity * LABEL_WORDS)]
        for unit in term.word if UNSPACED.match(term.word) else [term.word]:
            by_character[unit] += uses
    for unit, uses in by_character.items():
        best = index.catalog.zeros()
        for numbers, weight in uses:
            best[numbers] = np.maximum(best[numbers], weight)
        shared += best * count_words([unit])
    return shared
