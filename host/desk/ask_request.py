"""What an agent sends to open an ask."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from host.base.inputs import FilePath, Input, Name, Seconds
from host.base.limits import MAX_ASK_DETAIL_CHARS, MAX_OPTIONS, MAX_QUESTIONS, MAX_RULE_CHARS
from host.desk.asks.answers import Text
from host.desk.sessions.reports import SessionOrigin
from host.replies.desk import AskKind, DetailKind, Question, Remember
from memory.redaction import redact

Rules = dict[Remember, Annotated[str, Field(min_length=1, max_length=MAX_RULE_CHARS)]]


class AskedOption(Input):
    label: Annotated[str, Field(pattern=r"\S", max_length=1000)]
    description: Annotated[str, Field(max_length=4096)] = ""


class AskedQuestion(Input):
    question: Annotated[str, Field(pattern=r"\S", max_length=8192)]
    multiple: bool = False
    options: Annotated[list[AskedOption], Field(max_length=MAX_OPTIONS)] = Field(default_factory=list)
    free_text: bool = Field(True, description="Whether it takes an answer that is none of its options")

    def masked(self) -> Question:
        return {
            "question": redact(self.question),
            "multiple": self.multiple,
            "options": [{"label": redact(o.label), "description": redact(o.description)} for o in self.options],
            "free_text": self.free_text or not self.options,
        }


class AskRequest(SessionOrigin):
    tool: Name
    text: Text = Field(description="All that a person must read to decide")
    timeout_s: Seconds | None = None
    kind: AskKind = "permission"
    detail: Annotated[str, Field(max_length=MAX_ASK_DETAIL_CHARS)] | None = Field(None, description="A plan's text")
    detail_kind: DetailKind | None = Field(None, description="Without it, the detail and the action decide")
    questions: Annotated[list[AskedQuestion], Field(max_length=MAX_QUESTIONS)] = Field(default_factory=list)
    rules: Rules = Field(default_factory=dict, description="What the agent would remember, if an allow says so")
    folder: FilePath | None = Field(None, description="Where the request acts, if not in the session's `cwd`")
    action: Literal["shell", "read", "edit", "other"] | None = None
    paths: Annotated[list[FilePath], Field(max_length=1000)] = Field(default_factory=list)
    ref: Name | None = Field(None, description="A later report that `settles` this withdraws the ask")
    call_transcript: FilePath | None = Field(None, description="Withdraw the ask when this holds the call's result")
    attended: bool = Field(False, description="Withdraw the ask when the process `reporter_pid` ends")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.questions and self.kind != "question":
            raise ValueError('questions go with the kind "question"')
        if self.rules and self.kind != "permission":
            raise ValueError('rules go with the kind "permission"')
        shown = [question.masked() for question in self.questions]
        names = [[each["question"] for each in shown], *([o["label"] for o in each["options"]] for each in shown)]
        if any(len(set(group)) < len(group) for group in names):
            raise ValueError("two questions, or two options of one, read the same; an answer could not tell them apart")
        return self
