"""The built-in executor: quotes the sentence that answers best, or says that none does."""

import re
from dataclasses import replace
from itertools import pairwise

from gateway.pipeline.language import EMPTY, EXPECTATIONS, one_line, words
from gateway.pipeline.matching import IN_SENTENCE, SentenceIndex, columns, coverage
from gateway.pipeline.work import Evidence, ExecutorFinding, Passage

ANSWER_SCORE = 0.62
RIVAL_MARGIN = 0.02
MAX_SOURCES = 3
EXPECTED_BONUS = 0.05
PHRASE_BONUS = 0.08
# Below this share of the question in the sentence itself, its heading is what matched, so the passage is the answer.
OWN_SHARE = 0.2


def answer(evidence: Evidence) -> ExecutorFinding:
    ranked = candidates(evidence)
    if not ranked:
        return ExecutorFinding(evidence.question, evidence.state, None, ())
    best_score, best = ranked[0]
    sources = {one_line(best.text): best}
    for score, rival in ranked:
        if score >= best_score - RIVAL_MARGIN and rival.text not in best.text:
            sources.setdefault(one_line(rival.text), rival)
    quoted = one_line(best.text) if best_score >= ANSWER_SCORE else None
    return ExecutorFinding(evidence.question, evidence.state, quoted, tuple(sources.values())[:MAX_SOURCES])


def candidates(evidence: Evidence) -> list[tuple[float, Passage]]:
    """Each sentence that could answer, with its score, best first."""
    if not evidence.weights:
        return []
    index = SentenceIndex(evidence.passages)
    matches = index.matches(columns(evidence.weights)) if evidence.matches is None else evidence.matches
    near = coverage(matches, evidence.weights).max(axis=1)
    own = coverage((matches == IN_SENTENCE).astype("f4"), evidence.weights).max(axis=1)
    found = []
    for row, sentence in enumerate(index.sentences):
        quote = _quote(sentence, evidence.passages[index.owner[row]], by_heading=own[row] < OWN_SHARE)
        if _tells_something(sentence, quote, evidence.question):
            found.append((round(_adjusted(float(near[row]), quote, evidence.question), 3), quote))
    return sorted(found, key=lambda each: -each[0])


def _quote(sentence: Passage, passage: Passage, *, by_heading: bool) -> Passage:
    """The sentence, with the rest of its passage if it only leads in to that."""
    if by_heading and sentence.line == passage.line and passage.text.lstrip().startswith(sentence.text):
        return replace(sentence, text=passage.text.strip())
    if sentence.text.endswith((":", "：")):
        return replace(sentence, text=passage.text[passage.text.index(sentence.text) :])
    return sentence


def _tells_something(sentence: Passage, quote: Passage, question: str) -> bool:
    if sentence.text.rstrip("*").endswith(("?", "？")):
        return False
    is_statement = quote.text.endswith((".", "。"))  # which can confirm a question in the question's own words
    return is_statement or bool(set(words(quote.text)) - set(words(question)) - EMPTY)


def _adjusted(score: float, quote: Passage, question: str) -> float:
    for asks, holds, share_without in EXPECTATIONS:
        if asks.search(question):
            fits = any(
                each.casefold() not in EMPTY and not re.search(rf"\b{re.escape(each)}\b", question, re.I)
                for each in holds.findall(quote.text)
            )
            score = score + EXPECTED_BONUS if fits else score * share_without
            break
    asked, said = (set(pairwise(w for w in words(text) if w not in EMPTY)) for text in (question, quote.text))
    return score + PHRASE_BONUS * len(asked & said) / max(len(asked), 1)
