"""The four roles. Each is built in, unless an agent plays it."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from gateway.pipeline import answering, retrieval
from gateway.pipeline.agents import AgentRole
from gateway.pipeline.folder import FolderTexts, read_folder
from gateway.pipeline.language import one_line
from gateway.pipeline.matching import unmatched
from gateway.pipeline.recall import Recall
from gateway.pipeline.settings import PipelineSettings
from gateway.pipeline.work import Evidence, ExecutorFinding, Passage, PipelineTask, SearchPlan, Summary, Work
from host.base.errors import Invalid
from memory import Memory

MAX_SKIPPED_IN_AN_ERROR = 3


class RolePlayer:
    """`note` takes facts for the coordinator, as keywords."""

    def __init__(self, settings: PipelineSettings, agent: AgentRole | None, note: Callable[..., None]) -> None:
        self._root, self._reuse = Path(settings.folder), settings.reuse
        self._agent, self._note = agent, note
        self._recall = Recall(Memory(settings.memory_db), self._root, json.dumps(settings.agents, sort_keys=True))

    def play(self, work: Work) -> Work:
        match work:
            case PipelineTask():
                return self._plan(work)
            case SearchPlan():
                return self._retrieve(work)
            case Evidence():
                return self._agent.answer(work) if self._agent else answering.answer(work)
            case ExecutorFinding():
                return self._summarise(work)
        raise TypeError(f"no role takes {work!r}")

    def _plan(self, task: PipelineTask) -> SearchPlan | Summary:
        earlier = self._recall.related(task.question) if self._reuse else []
        if not (earlier or self._agent):
            return SearchPlan(task.question)
        folder = self._read_folder()
        plan, reused = self._recall.plan(task.question, earlier, folder)
        if self._agent and isinstance(plan, SearchPlan):
            current = {each.entry for each in reused if each.how != "stale"}
            plan = self._agent.plan(task, [entry.text for entry in earlier if entry.id in current], folder)
            reused = [replace(each, how="shown") if each.entry in current else each for each in reused]
        self._note(reused=[asdict(each) for each in reused])
        if isinstance(plan, Summary):
            self._note(entry=reused[0].entry)
        return plan

    def _retrieve(self, plan: SearchPlan) -> Evidence:
        folder = self._read_folder()
        if self._agent:
            self._note(files_searched=None)
            return self._agent.retrieve(plan, folder)
        return retrieval.retrieve(plan, folder, lambda count: self._note(files_searched=count))

    def _summarise(self, finding: ExecutorFinding) -> Summary:
        summary = Summary(self._agent.summarise(finding) if self._agent else summarise(finding), finding)
        self._note(entry=self._recall.store(summary).id)
        return summary

    def _read_folder(self) -> FolderTexts:
        folder = read_folder(self._root)
        if not any(text.strip() for text in folder.texts.values()):
            reasons = [f"{path}: {why}" for path, why in folder.skipped.items()][:MAX_SKIPPED_IN_AN_ERROR]
            left_out = f" (left out {'; '.join(reasons)})" if reasons else ""
            raise Invalid(f"{self._root} has no text to read{left_out}; name a folder of UTF-8 text files")
        self._note(files=len(folder.texts), skipped=folder.skipped)
        return folder


def summarise(finding: ExecutorFinding) -> str:
    if finding.answer is None:
        closest = (f"Closest: {_cited(source)}" for source in finding.sources)
        return "\n".join(["Found no answer in the folder.", *closest])
    first, *others = finding.sources
    lines = [finding.answer, f"Source: {_place(first)}"]
    if lacking := unmatched(finding.question, first):  # it may be about something else, which only a reader can tell
        lines.append(f"It does not mention: {', '.join(lacking)}")
    return "\n".join([*lines, *(f"Also: {_cited(other)}" for other in others)])


def _place(source: Passage) -> str:
    return f"{source.path}:{source.line}" + (f" ({source.section})" if source.section else "")


def _cited(source: Passage) -> str:
    return f"{source.path}:{source.line}: {one_line(source.text)}"
