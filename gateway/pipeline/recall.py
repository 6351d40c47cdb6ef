"""Summaries in memory: how they are stored, and what a planner makes of those about the same folder.

A summary is reused only while every text in the folder is as it was, so a changed folder gives what an empty memory
would give.
"""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gateway.pipeline.folder import FolderTexts
from gateway.pipeline.language import forms_without_ending, is_chinese, is_light, key_words, names, one_line
from gateway.pipeline.work import ExecutorFinding, Passage, SearchPlan, Summary
from host.base import projects
from host.base.escaping import visible
from memory import Entry, Filter, Memory, NewEntry

TAG = "pipeline"
MAX_RECALLED = 10
MAX_NAMES = 3
MAX_LEADS = 3
# Of an earlier question's words, the share that makes it a part of the new one, and the share that makes it related.
CONTAINED, RELATED = 0.75, 0.3
_ASKS_FOR_A_THING = re.compile(r"\b(?:who|which|what|where)\b|[谁哪]|什么", re.I)
_REF = re.compile(r"pipeline:(?P<state>\w+):(?P<cast>\w+):(?P<line>\d+):(?P<path>.+)")


@dataclass(frozen=True)
class Reuse:
    """What a planner made of an earlier summary.

    `answer`: it is the same question. `name`: it names what this one describes. `lead`: its file is tried first.
    `shown`: an agent planned with it. `stale`: the folder has changed since, so it was not used.
    """

    entry: str
    how: Literal["answer", "name", "lead", "shown", "stale"]
    question: str
    source: str


class Recall:
    """`cast` tells which roles are agents: an answer is repeated only for those who gave it."""

    def __init__(self, memory: Memory, root: Path, cast: str) -> None:
        self._memory, self._root = memory, root
        self._topic = _label(visible(str(root)))
        self._cast = hashlib.sha256(cast.encode()).hexdigest()[:8]

    def store(self, summary: Summary) -> Entry:
        """As a fact about the folder and the question, so that a newer answer supersedes it for every reader."""
        finding = summary.finding
        source = finding.sources[0] if finding.answer else None
        entry = NewEntry(
            text=f"Asked of {visible(str(self._root))}: {finding.question}\n{summary.text}",
            author=TAG,
            **projects.of(str(self._root)).fields(),
            topic=self._topic,
            tags=(TAG,),
            subject=self._topic,
            predicate=_label(finding.question),
            object=(finding.answer or "no answer")[:2000],
            evidence=source.text if source else None,
            ref=f"pipeline:{finding.state}:{self._cast}:{source.line}:{source.path}"[:2000] if source else None,
            untrusted=True,  # anyone may have written the folder's files
        )
        return self._memory.add(entry)

    def related(self, question: str) -> list[Entry]:
        hits = self._memory.search(question, Filter(topic=self._topic, tag=TAG), limit=MAX_RECALLED)
        return [hit.entry for hit in hits if _shared(hit.entry.predicate or "", question) >= RELATED]

    def plan(
        self, question: str, entries: list[Entry], folder: FolderTexts
    ) -> tuple[SearchPlan | Summary, list[Reuse]]:
        searches: list[str] = []
        leads: list[str] = []
        reused = []
        for entry in entries:
            ref = _REF.fullmatch(entry.ref or "")
            if not (ref and entry.predicate and entry.object and entry.evidence):
                continue
            earlier, place = entry.predicate, f"{ref['path']}:{ref['line']}"
            if ref["state"] != folder.state:
                reused.append(Reuse(entry.id, "stale", earlier, place))
                continue
            # Memory redacts secrets, and any agent can write to it, so the quote must still be the file's own.
            if entry.evidence not in folder.texts.get(ref["path"], "") or "[redacted]" in entry.text:
                continue
            if _plain(earlier) == _plain(_label(question)) and ref["cast"] == self._cast:
                source = Passage(ref["path"], int(ref["line"]), "", entry.evidence)
                finding = ExecutorFinding(question, folder.state, entry.object, (source,))
                return Summary(entry.text.partition("\n")[2], finding), [Reuse(entry.id, "answer", earlier, place)]
            if not searches and (searches := _with_names(question, earlier, entry.object)):
                reused.append(Reuse(entry.id, "name", earlier, place))
            elif ref["path"] not in leads and len(leads) < MAX_LEADS:
                leads.append(ref["path"])
                reused.append(Reuse(entry.id, "lead", earlier, place))
        if searches:  # the rest of the question is about another thing, which a lead would hide
            return SearchPlan(question, tuple(searches)), [each for each in reused if each.how != "lead"]
        return SearchPlan(question, leads=tuple(leads)), reused


def _with_names(question: str, earlier: str, answer: str) -> list[str]:
    """If the question describes a thing that an earlier one asked for, ask again by each name that the answer gave."""
    if _shared(earlier, question) < CONTAINED or not _ASKS_FOR_A_THING.search(earlier):
        return []
    known = _stems(earlier)
    rest = [word for word in key_words(question) if not _stems(word) & known]
    if is_chinese(earlier):
        for word in filter(is_chinese, key_words(earlier)):
            answer = answer.replace(word, f" {word} ")
        answer = re.sub("|".join(re.escape(char) for char in earlier if is_chinese(char)), " ", answer)
        rest = [word for word in rest if not (is_chinese(word) and set(word) & set(earlier))]
    if not rest:
        return []
    new = [name for name in names(answer) if not _stems(name) <= _stems(question) | known]
    return [" ".join([*rest, name]) for name in new[:MAX_NAMES]]


def _stems(text: str) -> set[str]:
    return {form for word in key_words(text) for form in (word, *forms_without_ending(word))}


def _shared(earlier: str, question: str) -> float:
    asked, stems = key_words(earlier), _stems(question)
    telling = [word for word in asked if not is_light(word)] or asked
    return sum(bool(_stems(word) & stems) for word in telling) / max(len(telling), 1)


def _plain(question: str) -> str:
    return one_line(question).casefold().rstrip("?？.。 ")


def _label(text: str) -> str:
    """Within memory's limit, and still distinct."""
    return text if len(text) <= 200 else f"{text[:187]} {hashlib.sha256(text.encode()).hexdigest()[:12]}"
