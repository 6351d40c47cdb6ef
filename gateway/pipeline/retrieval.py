"""The built-in retriever: finds the passages that come closest to a plan's searches."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from gateway.pipeline import answering
from gateway.pipeline.folder import FolderTexts
from gateway.pipeline.language import all_forms, key_words
from gateway.pipeline.matching import SentenceIndex, candidate_words, columns, coverage, weigh
from gateway.pipeline.passages import cut
from gateway.pipeline.work import Evidence, Passage, SearchPlan

MAX_PASSAGES = 8
# An answer in a lead ends the search only if it leaves next to nothing of the question unmatched.
LEAD_SCORE = 0.9


def retrieve(plan: SearchPlan, folder: FolderTexts, searched: Callable[[int], None]) -> Evidence:
    """`searched` is told how many files that took."""
    if leads := [path for path in plan.leads if path in folder.texts]:
        evidence = rank(plan, folder.state, _passages(folder, leads))
        if any(score >= LEAD_SCORE for score, _ in answering.candidates(evidence)):
            searched(len(leads))
            return evidence
    searched(len(folder.texts))
    return rank(plan, folder.state, _passages(folder, folder.texts))


def _passages(folder: FolderTexts, paths: Iterable[str]) -> list[Passage]:
    return [passage for path in paths for passage in cut(path, folder.texts[path])]


def rank(plan: SearchPlan, state: str, passages: Sequence[Passage], *, keep_all: bool = False) -> Evidence:
    searches = [search for search in (plan.question, *plan.searches) if key_words(search)]
    wanted = candidate_words(searches)
    index = SentenceIndex(passages if keep_all else _plausible(passages, wanted))
    if not (index.sentences and wanted):
        return Evidence(plan.question, state, (), tuple(passages[:MAX_PASSAGES]) if keep_all else ())
    matches = index.matches(wanted)
    holders = {word: len(set(index.owner[matches[:, column] > 0])) for column, word in enumerate(wanted)}
    weights = tuple(weigh(search, holders, len(passages)) for search in searches)
    matches = matches[:, [wanted.index(word) for word in columns(weights)]]
    best = np.zeros(len(index.passages), np.float32)
    np.maximum.at(best, index.owner, coverage(matches, weights).max(axis=1))
    chosen = [number for number in np.argsort(-best, kind="stable")[:MAX_PASSAGES] if keep_all or best[number]]
    if not chosen:
        return Evidence(plan.question, state, (), ())
    rows = np.concatenate([np.flatnonzero(index.owner == number) for number in chosen])
    return Evidence(plan.question, state, weights, tuple(index.passages[each] for each in chosen), matches[rows])


def _plausible(passages: Sequence[Passage], wanted: Sequence[str]) -> list[Passage]:
    """Indexing is the slow part, and the forms of a word begin alike."""
    beginnings = {_folded(form)[: max(min(len(form) - 3, 4), 2)] for word in wanted for form in all_forms(word)}
    pattern = re.compile("|".join(map(re.escape, beginnings)))
    return [each for each in passages if pattern.search(_folded(f"{each.path} {each.section} {each.text}"))]


def _folded(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
