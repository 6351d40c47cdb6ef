"""Which skills a prompt calls for, by the telling words that it shares with their names and descriptions.

Memory's ranking does not fit here: it always has a best hit, and most prompts call for no skill at all.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from host.knowledge.skills.skill import Skill
from memory.stop_words import CHINESE_GRAMMAR, CHINESE_TASK_WORDS, FILLER, GRAMMAR, TASK_WORDS
from memory.terms import count_words

OPENING_CHARS = 300
READ_CHARS = 2000
NAME_WEIGHT = 1.5
WHOLE_NAME_BONUS = 1.0
MIN_EVIDENCE = 2.0
# Texts of m and n telling words share some by chance, so they must share sqrt(m * n) / CHANCE.
CHANCE = 10

_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_HAN}]{{2,}}")
_HAN_RUN = re.compile(rf"[{_HAN}]{{2,}}")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ments?|ings?|ers?|ies|ied|ate[sd]?|ating|ed|es|e|y|(?<!s)s)$")
_DOUBLED = re.compile(r"(?<=..)(.)\1$")
_MENTION = re.compile(r"(?<![\w/.])[$/]([\w-]+)(?![\w/-]|\.\w)|([a-z0-9-]+)`? ?(?:skill|技能)|(\w+(?:-\w+)+)", re.ASCII)
# Words of nearly every description. A lesson may well be about them.
_DESCRIPTION_WORDS = """
    agent another app ask based between build eg etc existing generate guide handle helper include mention multiple name
    per process provide related request skill specific support tool trigger used user using via whenever within
"""
_HAN_FILLER = re.compile(
    f"{CHINESE_TASK_WORDS}|用于|适用|用户|技能|工具|帮助|根据|支持|提供|包括|相关|内容|生成|要求|里面"
    f"|{CHINESE_GRAMMAR}|[与或及将被他它帮给从这那都也就]"
)


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))


_FILLER_STEMS = frozenset(map(_stem, (GRAMMAR + FILLER + TASK_WORDS + _DESCRIPTION_WORDS).split()))


def telling_terms(text: str) -> set[str]:
    """Stems of words, and pairs of neighbouring characters for Chinese, which has no spaces."""
    text = unicodedata.normalize("NFKC", text).casefold()
    terms = {_stem(word) for word in set(_WORD.findall(text)) if not word.isdigit()} - _FILLER_STEMS
    if not text.isascii():
        for run in _HAN_RUN.findall(_HAN_FILLER.sub(" ", text)):
            terms.update(run[start : start + 2] for start in range(len(run) - 1))
    return terms


def _count_words(terms: Iterable[str]) -> float:
    return count_words(terms, unspaced=_HAN_RUN)


class SkillIndex:
    def __init__(self, skills: Iterable[Skill]) -> None:
        self._skills = {skill.name: skill for skill in skills}
        self._name_terms = {name: telling_terms(name) for name in self._skills}
        self._sizes: dict[str, float] = {}
        self._holders: dict[str, list[str]] = defaultdict(list)
        for name, skill in self._skills.items():
            terms = self._name_terms[name] | telling_terms(skill.description)
            self._sizes[name] = _count_words(terms)
            for term in () if skill.on_request_only else terms:
                self._holders[term].append(name)
        # A word that a large part of the library uses tells its skills apart no better than "the" does.
        crowd = max(5, len(self._skills) // 5)
        self._holders = {term: names for term, names in self._holders.items() if len(names) <= crowd}

    def match(self, prompt: str) -> list[tuple[float, Skill]]:
        """The relevant skills, each with a score of 1 or more."""
        if not self._skills:
            return []
        text = prompt[:READ_CHARS]
        scores = self._scores(text)
        if len(text) > OPENING_CHARS:  # a task is stated first, and a pasted log must not drown it
            for name, score in self._scores(text[:OPENING_CHARS]).items():
                scores[name] = max(score, scores.get(name, 0))
        for mention in _MENTION.findall(text.lower()):
            if (name := "".join(mention)) in self._skills:
                scores[name] = math.inf
        return [(score, self._skills[name]) for name, score in scores.items() if score >= 1]

    def _scores(self, text: str) -> dict[str, float]:
        terms = telling_terms(text)
        shared: dict[str, set[str]] = defaultdict(set)
        for term in terms & self._holders.keys():
            for name in self._holders[term]:
                shared[name].add(term)
        size, scores = _count_words(terms), {}
        for name, common in shared.items():
            in_name = common & self._name_terms[name]
            if len(common) < 2 and not in_name:
                continue
            evidence = _count_words(common) + (NAME_WEIGHT - 1) * _count_words(in_name)
            if in_name and in_name == self._name_terms[name]:
                evidence += WHOLE_NAME_BONUS
            scores[name] = evidence / max(MIN_EVIDENCE, math.sqrt(size * self._sizes[name]) / CHANCE)
        return scores
